// Decides the result of a `run` check from its evidence. Grading, the trials at lock time and `verify` share this rule.

import { count, excerpt, truncateList } from "../base/text.ts";
import type { Check, CheckEvidence, CheckOutcome } from "../format/check.ts";
import { parseLastLineNumber } from "./check-output.ts";
import { rewardIn } from "./reward.ts";

export type CheckVerdict = Pick<CheckOutcome, "result" | "value" | "noAnswer" | "detail">;

/** Never gives `error`: a command that ran has a result, whatever it printed. */
export function decideCheck(check: Check, evidence: CheckEvidence): CheckVerdict {
  const { code, stopped, output, stderrLength = 0, reward, notPassed } = evidence;
  const ending = describeEnding(check, evidence);
  if (check.verifier) {
    if (stopped) return withoutNumber(check, "fail", ending);
    const value = reward ? rewardIn(reward) : `it wrote no reward file (${ending})`;
    if (typeof value === "string") return withoutNumber(check, "fail", value);
    return { result: "number", value, detail: `${reward?.file} says ${value}` };
  }
  if (check.type === "number") {
    if (code !== 0) return withoutNumber(check, "fail", ending);
    const value = parseLastLineNumber(output.slice(stderrLength));
    if (value === null) return withoutNumber(check, "number", "the last line of its standard output is not a number");
    return { result: "number", value, detail: ending };
  }
  if (!check.junit) return { result: code === 0 ? "pass" : "fail", detail: ending };
  if (stopped || !notPassed) return { result: "fail", detail: ending };
  if (notPassed.length === 0) return { result: "pass", detail: "every required test passed" };
  const names = truncateList(notPassed, 3).map((one) =>
    typeof one === "string" ? one : `${excerpt(one.test, 120)} (${one.status})`,
  );
  return { result: "fail", detail: `${count(notPassed.length, "required test")} did not pass: ${names.join(", ")}` };
}

/** The outcome of a check that PInspect could not run. */
export function errorOutcome(detail: string): CheckOutcome {
  return { result: "error", code: null, output: "", detail, seconds: 0 };
}

/** Replaces an outcome that rests on not finding something in closing words that cannot be read in full. */
export function obscuredOutcome({ detail, output }: CheckOutcome): CheckOutcome {
  return { ...errorOutcome(`the provider may have hidden or summarised the closing words (${detail})`), output };
}

/** The outcome of a check for which the subject, by its own doing, left nothing to read. */
export function failedOutcome(check: Check, reason: string): CheckOutcome {
  const failed = { result: "fail" as const, detail: reason, ...(check.expect !== null && { noAnswer: true as const }) };
  const verdict = check.type === "number" ? withoutNumber(check, "fail", reason) : failed;
  return { ...verdict, code: null, output: "", seconds: 0 };
}

function withoutNumber({ onFail }: Check, result: "fail" | "number", reason: string): CheckVerdict {
  if (onFail === null) return { result, noAnswer: true, detail: `${reason}, so it has no value` };
  return { result, value: onFail, noAnswer: true, detail: `${reason}, so it counts as ${onFail}` };
}

function describeEnding({ minutes }: Check, { code, stopped }: CheckEvidence): string {
  if (stopped === "time") return `still running after ${count(minutes, "minute")}`;
  if (stopped === "resources") return "it exceeded the memory or disk limit of its sandbox";
  return code === null ? "it was killed" : `exit status ${code}`;
}
