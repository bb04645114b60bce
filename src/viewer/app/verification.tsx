// Shows the result of `verify` for the current state of the record.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { applyPackCheck } from "./checker/answers.ts";
import { PackCard } from "./checker/pack-card.tsx";
import { usePackChecker } from "./checker/use-pack-checker.ts";
import { useLoad } from "./data.ts";
import type { PollState } from "./polling.ts";
import { href } from "./route.ts";
import type { DataSource } from "./source.ts";
import { VerificationDetails } from "./verification-details.tsx";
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
  const status = checked ?? { ...unchecked(), withheld: withheld.current };
  const pack = usePackChecker(!source.live);
  return source.live ? status : { ...applyPackCheck(status, pack.comparison), pack };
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
  status: { sentence, verification, withheld, pack },
}: {
  status: VerificationStatus;
}): VNode {
  return (
    <>
      <p class="eyebrow">Verification</p>
      <h1>{sentence}</h1>
      {withheld && <p class="lead">Runs and results are hidden, because they cannot be trusted.</p>}
      {pack && <PackCard pack={pack} />}
      {verification && <VerificationDetails verification={verification} />}
      {!pack && (
        <p class="hint">
          To check the record against what its author published, run <code>pinspect verify</code> on it with the
          published fingerprint and seal.
        </p>
      )}
    </>
  );
}
