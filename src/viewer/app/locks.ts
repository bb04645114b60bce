// The choice between the original lock and its amendments, which several pages take from `amendment=N` in the URL.
import type { Results } from "../../report/types.ts";
import type { StudyResults } from "../resources.ts";

/** Returns 0 for the original lock, which is also the default, or the number of an amendment. */
export function selectLock(query: URLSearchParams, lockCount: number): number {
  const lock = Number(query.get("amendment"));
  return Number.isInteger(lock) && lock > 0 && lock < lockCount ? lock : 0;
}

export function resultsUnder({ report }: StudyResults, lock: number): Results {
  return report.amendments[lock - 1] ?? report;
}
