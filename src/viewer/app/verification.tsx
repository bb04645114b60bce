// Shows the result of `verify` for the current state of the record.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { count } from "../../base/text.ts";
import type { Verification } from "../../verify/findings.ts";
import { useLoad } from "./data.ts";
import { Facts } from "./parts/facts.tsx";
import { LongList } from "./parts/long-list.tsx";
import type { Pulse } from "./pulse.ts";
import { href } from "./route.ts";
import type { DataSource } from "./source.ts";
import { type Standing, standingOf, standingThat } from "./standing.ts";

export type { Standing };

export function useStanding(source: DataSource, { version, moving, lost }: Pulse): Standing {
  const { value, error } = useLoad(source, moving || lost ? null : version, "verification");
  const checked = !lost && value?.version === version ? standingOf(value, source.live) : null;
  // Once results are hidden, they stay hidden until a later verification finds no alteration.
  const withheld = useRef(false);
  if (checked) withheld.current = checked.withheld;
  const unchecked = (): Standing => {
    if (lost) return standingThat("bad", "Disconnected", LOST);
    if (moving)
      return standingThat("plain", "Live", "The record is still being written, so these results are not verified yet.");
    if (error !== undefined) return standingThat("bad", "Not verified", `The record could not be verified. ${error}`);
    if (source.live || !value) return standingThat("plain", "Verifying…", "The record is being verified.", false);
    return standingThat(
      "plain",
      "Not verified",
      "The record was not verified, because it was still changing when this file was written.",
    );
  };
  return checked ?? { ...unchecked(), withheld: withheld.current };
}

const LOST =
  "The viewer has stopped or the record was removed, so this page may be out of date. Run “pinspect view” again and open the new address.";

const SIGNS = { good: "✓", bad: "✕", plain: "○" };

export function Badge({ standing: { tone, label, sentence } }: { standing: Standing }): VNode {
  return (
    <a class={`badge ${tone}`} href={href(["verification"])} title={sentence} aria-live="polite">
      <span aria-hidden="true">{SIGNS[tone]}</span> {label}
    </a>
  );
}

export function VerificationPage({ standing: { sentence, verification, withheld } }: { standing: Standing }): VNode {
  return (
    <>
      <p class="eyebrow">Verification</p>
      <h1>{sentence}</h1>
      {withheld && <p class="lead">Runs and results are hidden, because they cannot be trusted.</p>}
      {verification && <Details verification={verification} />}
    </>
  );
}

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

function Details({ verification }: { verification: Verification }): VNode {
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
      <p class="hint">
        Whoever made this page could have edited it. To check the record yourself, run <code>pinspect verify</code> on
        it with the published fingerprint and seal.
      </p>
    </>
  );
}
