import type { CheckOutcome } from "../format/check.ts";

export interface CheckResult extends Pick<CheckOutcome, "noAnswer" | "stopped" | "omittedFiles" | "absentPaths"> {
  check: string;
  result: "pass" | "fail" | "number" | "error" | "ungraded";
  /** A number check's value, or its `on_fail` if it printed no number. Null if there is no value. */
  value: number | null;
  output: string;
  detail: string;
}

/** The stored outcome of a check as readers get it. Without an outcome, the check is ungraded. */
export function checkResult(check: string, outcome: CheckOutcome | undefined): CheckResult {
  const {
    result = "ungraded",
    value = null,
    output = "",
    detail = "",
    noAnswer,
    stopped,
    omittedFiles,
    absentPaths,
  } = outcome ?? {};
  const notes = { ...(noAnswer && { noAnswer }), ...(stopped && { stopped }), ...(omittedFiles && { omittedFiles }) };
  return { check, result, value, output, detail, ...notes, ...(absentPaths && { absentPaths }) };
}
