// Decides which tries of a check count, when other work on the machine may have kept it from passing.
import type { CheckOutcome, CheckTry } from "../format/check.ts";
import { errorOutcome } from "../judging/check-verdict.ts";
import { SandboxLostError } from "../sandbox/types.ts";

/** A smaller delay, in seconds or as a share of a check's time, is within the noise of a machine with one job. */
const NOTABLE_DELAY = { seconds: 0.5, share: 0.1 };
/** A repeat that lost a smaller share of its time had the machine to itself. */
const QUIET_SHARE = 0.05;
/** A failure is the subject's own once it has happened this many times more often than not. */
const FAILURE_LEAD = 4;
/** The passing tries that outweigh failures. Work that passes only half of the time rarely gets this many. */
const PASSES = { perFailure: 2, further: 4 };
export const MAX_TRIES = 30;

/** A check's own timeouts do not allow for lost time, and even a short delay can decide a race in one of its tests. */
export function mayLackRoom(settled: PromiseSettledResult<CheckOutcome>): boolean {
  if (settled.status === "rejected") return settled.reason instanceof SandboxLostError && settled.reason.crowded;
  const { stopped, result, notPassed, seconds, delay = 0 } = settled.value;
  if (stopped !== undefined) return true;
  if (result === "pass") return false;
  return notPassed ? delay > 0 : delay >= Math.max(NOTABLE_DELAY.seconds, NOTABLE_DELAY.share * seconds);
}

/**
 * Repeats a check until its tries decide it, and returns the outcome to store. `first` is the try beside other checks,
 * or null if it lost its sandbox. Other programs may still load the machine, so one repeat is not always enough.
 */
export async function repeatUntilDecided(
  first: CheckOutcome | null,
  repeat: () => Promise<CheckOutcome>,
): Promise<CheckOutcome> {
  const earlierTries = first ? [toTry(first)] : [];
  while (earlierTries.length < MAX_TRIES) {
    const outcome = await repeat();
    if (isDecisive(outcome, earlierTries)) return { ...outcome, ...(earlierTries.length > 0 && { earlierTries }) };
    earlierTries.push(toTry(outcome));
  }
  const failures = earlierTries.filter(({ result }) => result === "fail").length;
  const detail = `it failed ${failures} of ${MAX_TRIES} tries while other work loaded the machine, so the cause is unknown`;
  return { ...errorOutcome(detail), earlierTries };
}

function isDecisive(latest: CheckOutcome, earlier: CheckTry[]): boolean {
  // A stop is the subject's own, because the time limit allows for lost time and a full machine loses the sandbox.
  if (latest.result === "error" || latest.stopped) return true;
  const tries = [...earlier.filter(({ stopped }) => !stopped), toTry(latest)];
  if (latest.result === "fail") {
    const wasQuiet = (latest.delay ?? 0) <= QUIET_SHARE * latest.seconds;
    const times = countCommonestFailure(tries);
    return wasQuiet || times - (tries.length - times) >= FAILURE_LEAD;
  }
  const failures = tries.filter(({ result }) => result === "fail").length;
  return failures === 0 || tries.length - failures >= PASSES.perFailure * failures + PASSES.further;
}

/** How often the same test failed, or without `junit`, how often the command failed. */
function countCommonestFailure(tries: CheckTry[]): number {
  const counts = new Map<string | null, number>();
  let most = 0;
  for (const { result, failedTests } of tries) {
    if (result !== "fail") continue;
    for (const test of failedTests ?? [null]) {
      const times = (counts.get(test) ?? 0) + 1;
      counts.set(test, times);
      most = Math.max(most, times);
    }
  }
  return most;
}

function toTry({ result, stopped, notPassed = [], seconds, delay }: CheckOutcome): CheckTry {
  const failedTests = notPassed.map(({ test }) => test);
  const facts = { ...(stopped && { stopped }), ...(failedTests.length > 0 && { failedTests }) };
  return { result, ...facts, seconds, ...(delay !== undefined && { delay }) };
}
