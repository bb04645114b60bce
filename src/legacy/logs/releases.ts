import { FORMAT, type Format } from "../../format/versions.ts";

/** Whether an earlier release made both the lock and the run. Such a release stored no votes and no known answers. */
export function isGradedByEarlierRelease(lock: { format: number }, attempt: { format: Format }): boolean {
  return lock.format < FORMAT.number && attempt.format.number < FORMAT.number;
}
