// Runs a study up to each locked look, tests it there, and goes on only if the answer is not yet clear.
import { type LookOutcome, nextLook, testLook } from "../analysis/looks.ts";
import { count } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { lookUnit, runsAfter } from "../format/looks.ts";
import type { Graded } from "../grade/setup.ts";
import { addToRecord } from "../record/append.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import type { RecordWriter } from "../record/writer.ts";
import type { RunHalt } from "./progress.ts";

export interface Stages extends Pick<Watch, "onNote"> {
  out: string;
  /** The most runs to work on, in all stages together. */
  maxRuns: number;
  /** Without this, or without looks, all runs are one stage. */
  takesLooks: boolean;
  missing(record: StoredRecord): RunState[];
}

export interface StageResult {
  stopped: RunHalt | null;
  graded: Graded | null;
}

/** No run of a later look starts before the test, so a stop wastes nothing and never depends on which runs were fast. */
export async function runInStages(
  stages: Stages,
  work: (record: StoredRecord, writer: RecordWriter, runs: RunState[]) => Promise<StageResult>,
): Promise<StageResult> {
  let runsLeft = stages.maxRuns;
  let graded: Graded | null = null;
  for (;;) {
    const stage = await addToRecord(stages.out, async (record, writer) => {
      const look = stages.takesLooks ? nextLook(record) : null;
      const later = look === null ? null : runsAfter(record.allLocks[0].lock.resolved, look);
      const due = stages.missing(record).filter(({ id, addedBy }) => !later || (!later.has(id) && addedBy === null));
      const runs = due.slice(0, runsLeft);
      runsLeft -= runs.length;
      return { ...(await work(record, writer, runs)), look: runs.length === due.length ? look : null };
    });
    graded = stage.graded && { ...stage.graded, calls: stage.graded.calls + countCalls(graded) };
    const { stopped, look } = stage;
    if (look === null || stopped !== null) return { stopped, graded };
    const { outcome, hasMore } = await takeLook(stages, look);
    if (outcome === "unfinished") return { stopped: graded?.stopped ?? "ungraded", graded };
    if (graded?.stopped && hasMore) return { stopped: graded.stopped, graded };
    if (!hasMore || runsLeft === 0) return { stopped: null, graded };
  }
}

function countCalls(graded: Graded | null): number {
  return graded?.calls ?? 0;
}

function takeLook(
  { out, missing, onNote }: Stages,
  after: number,
): Promise<{ outcome: LookOutcome; hasMore: boolean }> {
  return addToRecord(out, async (record, writer) => {
    // Another command may have worked on the record since the stage ended.
    if (nextLook(record) !== after) return { outcome: "continue", hasMore: true };
    const outcome = testLook(record, after);
    if (outcome === "unfinished") return { outcome, hasMore: true };
    const stops = outcome === "stop";
    writer.note({ type: "look", after, stops });
    const look = `the look after ${count(after, lookUnit(record.design.analysis))}`;
    onNote?.(stops ? `The answer is clear at ${look}, so the study stops.` : `The answer is not yet clear at ${look}.`);
    return { outcome, hasMore: !stops || missing(record).some(({ addedBy }) => addedBy !== null) };
  });
}
