// Shows what `verify` found, and what the record does and does not prove.
import type { VNode } from "preact";
import { count } from "../../base/text.ts";
import type { Verification } from "../../verify/findings.ts";
import { Facts } from "./components/facts.tsx";
import { LongList } from "./components/long-list.tsx";

function Claims({ heading, claims }: { heading: string; claims: Verification["proved"] }): VNode | null {
  if (claims.length === 0) return null;
  return (
    <section class="card">
      <h2>{heading}</h2>
      {claims.map(({ message }) => (
        <p class="sentence">{message}</p>
      ))}
    </section>
  );
}

export function VerificationDetails({ verification }: { verification: Verification }): VNode {
  const { findings, fingerprint, seal, checked, violations, deviations, proved, notProved } = verification;
  const counts = [
    count(checked.attempts, "attempt"),
    count(checked.events, "event"),
    count(checked.blobs, "stored file"),
  ];
  return (
    <>
      <LongList items={findings} height={50}>
        {({ code, message }) => (
          <p class="warning finding">
            <code>{code}</code> {message}
          </p>
        )}
      </LongList>
      <Facts
        facts={{
          Fingerprint: <code>{fingerprint ?? "unreadable"}</code>,
          Seal: seal === null ? "none" : <code>{seal}</code>,
          Checked: counts.join(", "),
          Violations: violations.join(", "),
          Deviations: deviations.join("; "),
        }}
      />
      <p class="hint">
        The fingerprint is the hash of the lock, which fixed the experiment before the first run. The seal is the hash
        of the whole record.
      </p>
      <Claims heading="What this proves" claims={proved} />
      <Claims heading="What it does not prove" claims={notProved} />
    </>
  );
}
