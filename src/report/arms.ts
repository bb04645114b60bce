// How each arm's runs ended, and their tallies.

import { type Sample, selectSlice, taskIdOf } from "../analysis/sample.ts";
import { groupBy } from "../base/values.ts";
import type { Design } from "../format/design.ts";
import { countsInRates, isNormalEnd } from "../format/ends.ts";
import { readOutcome } from "../measures/outcome.ts";
import { TALLIES } from "../measures/tallies.ts";
import { countFlawedReplies } from "../record/replies.ts";
import { countRetries } from "../record/retries.ts";
import type { RunState } from "../record/runs.ts";
import type { ArmStatus } from "../record/status.ts";
import { association } from "../stats/association.ts";
import { kaplanMeier } from "../stats/index.ts";
import { summariseMean, summariseRate } from "./summary.ts";
import type { ArmReport, TallyReport } from "./types.ts";

/** Rounding can put a product of fractions that is exactly one half slightly above 0.5. */
const HALF = 0.5 + 1e-9;

/** `statuses` are in the order of the design's arms. */
export function reportArms({ arms }: Design, statuses: ArmStatus[], sample: Sample): ArmReport[] {
  return arms.map(({ id, levels, subject }, index) => {
    const all = selectSlice(sample.arms.get(id) ?? [], sample.runs);
    const tasks = all.map((own) => own.filter(({ end }) => countsInRates(end)));
    const runs = tasks.flat();
    const curve = survivalCurve(runs);
    return {
      id,
      levels,
      rule: subject.ending.rule,
      planned: statuses[index]?.runs ?? 0,
      counted: runs.length,
      unresolved: all.flat().length - runs.length,
      ends: statuses[index]?.ends ?? {},
      flaws: statuses[index]?.flaws ?? countFlawedReplies([]),
      retries: countRetries(all.flat()),
      curve,
      medianEndTurn: curve.find(({ survival }) => survival <= HALF)?.turn ?? null,
      tallies: TALLIES.map((measure) => reportTally(tasks, measure, sample)),
    };
  });
}

/**
 * The p-value for the hypothesis that the arm has no effect on how runs end, on any task. All runs that ended as their
 * arm's ending rule intends count as having ended in the same way.
 */
export function endingsP(runs: RunState[]): number {
  const classifyEnd = (run: RunState): string | null =>
    isNormalEnd(run.end) || (run.arm.subject.ending.rule === "none" && run.end === "limit:turns") ? "by rule" : run.end;
  const ended = runs.filter(({ end }) => end !== null);
  const tasks = [...groupBy(ended, taskIdOf).values()];
  return association(tasks.map((own) => own.map((run) => ({ group: run.arm.id, kind: classifyEnd(run) ?? "" })))).p;
}

/** A run without a recorded turn is missing, not censored. */
function survivalCurve(runs: RunState[]): ArmReport["curve"] {
  const countTurns = ({ attempts }: RunState): number => attempts.at(-1)?.tallies[0]?.turns ?? 0;
  const known = runs.filter((run) => countTurns(run) > 0);
  return known.length === 0
    ? []
    : kaplanMeier({ turns: known.map(countTurns), ended: known.map(({ end }) => isNormalEnd(end)) }).curve;
}

function reportTally(tasks: RunState[][], measure: (typeof TALLIES)[number], { unit }: Sample): TallyReport {
  const { id, scale } = measure;
  const outcomes = tasks.map((runs) => runs.map((run) => readOutcome(measure, run)));
  const { n, unresolved, mean, median, min, max, ...ofMean } = summariseMean(outcomes, unit);
  const { low, high } = scale.statistic === "rate" && n > 0 ? summariseRate(outcomes, unit) : ofMean;
  return { id, n: n - unresolved, unknown: unresolved, mean, low: low && Math.max(0, low), high, median, min, max };
}
