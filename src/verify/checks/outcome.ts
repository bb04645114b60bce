// Checks that the stored outcome of a check agrees with its stored evidence.

import { type Check, type CheckOutcome, findProof } from "../../format/check.ts";
import type { Event } from "../../format/events.ts";
import { decideCheck } from "../../judging/check-verdict.ts";
import type { LogState } from "../../record/ledger.ts";
import type { RunState } from "../../record/runs.ts";
import type { Finding, Findings } from "../findings.ts";

function gradeFinding(message: string): Finding {
  return { code: "grade", message };
}

export function* checkOutcome(
  [event, ...more]: Event[],
  { check, run }: { check: Check; run: RunState | undefined; log: LogState },
): Findings {
  if (event === undefined) return;
  if (event.type !== "check" || more.length > 0) {
    yield gradeFinding("there are events other than the check's one outcome");
    return;
  }
  if (!fitsEvidence(event, check)) {
    yield gradeFinding(`the result ${event.result} does not fit the exit status ${event.code} and the output`);
  }
  const required = new Set(run && findProof(check, run)?.tests);
  if (event.notPassed?.some(({ test }) => !required.has(test))) {
    yield gradeFinding("the result depends on a test that the lock does not require");
  }
}

function fitsEvidence(outcome: CheckOutcome, check: Check): boolean {
  const { result, value, noAnswer, code, stopped, notPassed } = outcome;
  if (result === "error")
    return code === null && [value, noAnswer, stopped, notPassed].every((one) => one === undefined);
  if (stopped && code !== null) return false;
  const due = decideCheck(check, outcome);
  return result === due.result && value === due.value && noAnswer === due.noAnswer;
}
