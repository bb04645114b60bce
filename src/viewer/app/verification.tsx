// Shows the result of `verify` for the current state of the record.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { count } from "../../base/text.ts";
import type { Verification } from "../../verify/findings.ts";
import { Facts } from "./components/facts.tsx";
import { LongList } from "./components/long-list.tsx";
import { useLoad } from "./data.ts";
import type { PollState } from "./polling.ts";
import { href } from "./route.ts";
import type { DataSource } from "./source.ts";
import { createStatus, describeVerification, type VerificationStatus } from "./verification-status.ts";

export type { VerificationStatus };

export function useVerificationStatus(
  source: DataSource,
  { version, isChanging, isDisconnected }: PollState,
): VerificationStatus {
  const { value, error } = useLoad(source, isChanging || isDisconnected ? null : version, "verification");
  const checked = !isDisconnected && value?.version === version ? describeVerification(value, source.live) : null;
  // Once results are hidden, they stay hidden until a later verification finds no alteration.
  const withheld = useRef(false);
  if (checked) withheld.current = checked.withheld;
  const unchecked = (): VerificationStatus => {
    if (isDisconnected) return createStatus("bad", "Disconnected", DISCONNECTED_MESSAGE);
    if (isChanging)
      return createStatus("plain", "Live", "The record is still being written, so these results are not verified yet.");
    if (error !== undefined) return createStatus("bad", "Not verified", `The record could not be verified. ${error}`);
    if (source.live || !value) return createStatus("plain", "Verifying…", "The record is being verified.", false);
    return createStatus(
      "plain",
      "Not verified",
      "The record was not verified, because it was still changing when this file was written.",
    );
  };
  return checked ?? { ...unchecked(), withheld: withheld.current };
}

const DISCONNECTED_MESSAGE =
  "The viewer has stopped or the record was removed, so this page may be out of date. Run “pinspect view” again and open the new address.";

const TONE_ICONS = { good: "✓", bad: "✕", plain: "○" };

export function Badge({ status: { tone, label, sentence } }: { status: VerificationStatus }): VNode {
  return (
    <a class={`badge ${tone}`} href={href(["verification"])} title={sentence} aria-live="polite">
      <span aria-hidden="true">{TONE_ICONS[tone]}</span> {label}
    </a>
  );
}

export function VerificationPage({
  status: { sentence, verification, withheld },
}: {
  status: VerificationStatus;
}): VNode {
  return (
    <>
      <p class="eyebrow">Verification</p>
      <h1>{sentence}</h1>
      {withheld && <p class="lead">Runs and results are hidden, because they cannot be trusted.</p>}
      {verification && <VerificationDetails verification={verification} />}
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

function VerificationDetails({ verification }: { verification: Verification }): VNode {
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
