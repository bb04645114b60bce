// Turns the result of `verify` into the status that the pages show. The pages never claim more than `verify` does.
import { count } from "../../base/text.ts";
import type { Verification } from "../../verify/findings.ts";
import { listAlterations, type VerificationResult } from "../resources.ts";
import type { PackChecker } from "./checker/use-pack-checker.ts";

export interface VerificationStatus {
  tone: "good" | "bad" | "plain";
  label: string;
  sentence: string;
  /** Null unless the verification applies to the current files. */
  verification: Verification | null;
  /** Whether runs and results must be hidden. */
  withheld: boolean;
  /** Whether the sentence is shown as a banner on every page. */
  warns: boolean;
  /** The reader's own check of a pack. Only the HTML report offers one. */
  pack?: PackChecker;
}

export function createStatus(
  tone: VerificationStatus["tone"],
  label: string,
  sentence: string,
  warns = true,
): VerificationStatus {
  return { tone, label, sentence, verification: null, withheld: false, warns };
}

/** Returns null if the files changed during verification. `live` is false in the HTML report. */
export function describeVerification(
  { verification, failure }: VerificationResult,
  live: boolean,
): VerificationStatus | null {
  if (failure !== undefined) {
    return { ...createStatus("bad", "Damaged", `The record cannot be verified. ${failure}`), withheld: true };
  }
  if (verification === null) return null;
  if (verification.ok) {
    const sentence = live
      ? "The record passed verification."
      : "The record passed verification when this file was written. You can check it yourself.";
    return { ...createStatus("good", "Verified", sentence, false), verification };
  }
  const found = listAlterations(verification);
  if (found.length === 0) {
    const sentence =
      "The record has no seal (the final hash that covers all of it), so it does not verify. These results are unverified.";
    return { ...createStatus("plain", "Not sealed", sentence), verification };
  }
  const label = found.every(({ code }) => code === "torn") ? "Damaged" : "Altered";
  const sentence = `The record does not verify: ${count(verification.findings.length, "problem")} found.`;
  return { ...createStatus("bad", label, sentence), verification, withheld: true };
}
