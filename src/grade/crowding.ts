// Decides whether other work on the machine may have kept a check from passing.
import type { CheckOutcome } from "../format/check.ts";
import { SandboxLostError } from "../sandbox/types.ts";

/** A smaller delay, in seconds or as a share of a check's time, is within the noise of a machine with one job. */
const NOTABLE_DELAY = { seconds: 0.5, share: 0.1 };

/** A check's own timeouts do not allow for lost time, and even a short delay can decide a race in one of its tests. */
export function mayLackRoom(settled: PromiseSettledResult<CheckOutcome>): boolean {
  if (settled.status === "rejected") return settled.reason instanceof SandboxLostError && settled.reason.crowded;
  const { stopped, result, notPassed, seconds, delay = 0 } = settled.value;
  if (stopped !== undefined) return true;
  if (result === "pass") return false;
  return notPassed ? delay > 0 : delay >= Math.max(NOTABLE_DELAY.seconds, NOTABLE_DELAY.share * seconds);
}
