import { countsInRates } from "../format/ends.ts";
import type { EntryOf } from "../format/entries.ts";
import { entriesOf, type LogState } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";
import type { AttemptState, RunState } from "../record/runs.ts";

/** A run that counts, its last attempt, and the logs of that attempt's judges and checks in starting order. */
export interface GradableRun {
  run: RunState;
  attempt: AttemptState;
  logs: LogState[];
  /** The outcomes of its checks with `expect`. */
  answers: EntryOf<"answer">[];
}

/** By run id, in the locked order. */
export function gradableRuns({ runs, ledger }: StoredRecord): Map<string, GradableRun> {
  const byId = new Map<string, GradableRun>();
  for (const run of runs) {
    const attempt = run.attempts.at(-1);
    if (attempt && countsInRates(run.end)) byId.set(run.id, { run, attempt, logs: [], answers: [] });
  }
  for (const log of ledger.logs.values()) {
    const gradable = byId.get(log.work.run);
    if (log.work.kind !== "attempt" && log.work.attempt === gradable?.attempt.number) gradable.logs.push(log);
  }
  for (const answer of entriesOf(ledger, "answer")) {
    const gradable = byId.get(answer.run);
    if (answer.attempt === gradable?.attempt.number) gradable.answers.push(answer);
  }
  return byId;
}
