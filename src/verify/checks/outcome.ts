// Checks that the stored outcome of a check agrees with its stored evidence.

import type { Check } from "../../format/check.ts";
import type { Event, EventOf } from "../../format/events.ts";
import { numberIn } from "../../judging/check-output.ts";
import { rewardIn } from "../../judging/reward.ts";
import type { LogState } from "../../record/ledger.ts";
import type { RunState } from "../../record/runs.ts";
import type { Finding, Findings } from "../findings.ts";

function grade(message: string): Finding {
  return { code: "grade", message };
}

type Kind = Pick<Check, "type" | "verifier">;

export function* checkOutcome(
  [event, ...more]: Event[],
  { check }: { check: Check; run: RunState | undefined; log: LogState },
): Findings {
  if (event === undefined) return;
  if (event.type !== "check" || more.length > 0) yield grade("there is more than the outcome of one check");
  else if (!fitsOutput(event, check))
    yield grade(`the result ${event.result} does not fit the exit status ${event.code} and the output`);
}

function fitsOutput({ result, value, code, output, reward }: EventOf<"check">, { type, verifier }: Kind): boolean {
  if (result === "error") return code === null && value === undefined;
  if (verifier) return result === "number" && reward !== undefined && value === rewardIn(reward);
  if (type === "number") return result === "number" && code === 0 && value === numberIn(output);
  return value === undefined && result === (code === 0 ? "pass" : "fail");
}
