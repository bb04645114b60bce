import type { CheckOutcome } from "../format/check.ts";

export interface CheckResult {
  check: string;
  result: "pass" | "fail" | "number" | "error" | "ungraded";
  /** Null unless the result is `number`. */
  value: number | null;
  output: string;
  detail: string;
}

/** The stored outcome of a check as readers get it. Without an outcome, the check is ungraded. */
export function checkResult(check: string, outcome: CheckOutcome | undefined): CheckResult {
  const { result = "ungraded", value = null, output = "", detail = "" } = outcome ?? {};
  return { check, result, value, output, detail };
}
