// Reads what each run, and each judge's grading of it, has cost so far. It reads no result.
import { groupBy, sum } from "../base/values.ts";
import { participantsOf } from "../format/design.ts";
import type { Judge } from "../format/measures.ts";
import type { Model } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { estimateQuestions } from "../judging/cost-estimate.ts";
import { graderOf, type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { type Section, sectionsOf } from "../judging/sections.ts";
import { ballotKey } from "../judging/stored-grades.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { Decisions } from "../results/decisions.ts";
import { FEWEST_COSTS } from "../stats/predict-total.ts";
import { isInRates } from "./sample.ts";

/** What one kind of work costs in one arm: its runs, or one judge's grading of them. Amounts are in US dollars. */
export interface CostSeries {
  /** Everything that is known to have been spent, including failed tries and attempts. */
  spent: number;
  /** The runs whose cost is known or estimated. */
  costs: Map<RunState, number>;
  /** The runs on which the work has yet to be done. */
  pending: RunState[];
  /** The models whose cost is unknown. If there are any, the amounts mean nothing. */
  unpriced: string[];
}

export interface JudgeSeries extends CostSeries {
  /** Too few runs are graded, so `costs` are estimates from the length of the judge's questions. */
  isEstimated: boolean;
  /** The mean of those estimates, which is what a budget reserves for. */
  meanEstimate: number;
}

/** Building a run's questions means reading its log, so only this many runs of an arm are estimated. */
const MOST_ESTIMATES = 10;

export function readRunCosts(runs: RunState[]): CostSeries {
  const talliesOf = ({ attempts }: RunState): Tally[] => attempts.flatMap(({ tallies }) => tallies);
  const byParticipant = groupBy(runs.flatMap(talliesOf), ({ participant }) => participant);
  const participants = runs[0] ? participantsOf(runs[0].arm) : [];
  return {
    spent: knownCostOf(runs.flatMap(talliesOf)),
    // A run that failed before the model answered says nothing about what a run costs.
    costs: new Map(runs.filter(isInRates).map((run) => [run, knownCostOf(talliesOf(run))])),
    pending: runs.filter(({ end }) => end === null),
    unpriced: participants.flatMap(({ name, model }) => unlessPriced(model, byParticipant.get(name) ?? [])),
  };
}

/** Returns a reader of one arm's series, with one series for each judge. Locks that share their votes share a series. */
export function judgeCostReader(record: StoredRecord): (runs: RunState[]) => JudgeSeries[] {
  const rubrics = rubricsOf(record);
  const gradables = gradableRuns(record);
  const assignments = rubrics.flatMap((rubric) =>
    rubric.items.length > 0 ? rubric.judges.map((judge) => ({ rubric, judge })) : [],
  );
  // An amendment never removes runs, so the last lock with a key has the runs of all of them.
  const byKey = new Map(assignments.map((one) => [ballotKey(one.rubric, one.judge), one]));
  const decisionsOf = remembering((gradable: GradableRun) => new Decisions(record, gradable, rubrics));
  const sectionReader = remembering((rubric: Rubric) =>
    remembering((gradable: GradableRun): Section[] => sectionsOf(gradable, rubric)),
  );

  const readSeries = (key: string, rubric: Rubric, judge: Judge, runs: RunState[]): JudgeSeries => {
    const talliesOf = ({ logs }: GradableRun): Tally[] =>
      logs.flatMap(({ work, close }) => {
        const grader = graderOf(work, rubrics);
        const isOwn = grader.rubric && grader.judge && ballotKey(grader.rubric, grader.judge) === key;
        return isOwn ? (close?.tallies ?? []) : [];
      });
    const ended = runs.flatMap(({ id }) => gradables.get(id) ?? []);
    const graded = new Set(ended.filter((gradable) => decisionsOf(gradable).hasVoted(rubric, judge)));
    const ungraded = ended.filter((gradable) => !graded.has(gradable));
    const { price } = judge.model;
    const estimates = new Map(
      ended.slice(0, MOST_ESTIMATES).flatMap((gradable) => {
        if (price === null) return [];
        return [[gradable.run, estimateQuestions(rubric, judge, price, sectionReader(rubric)(gradable))] as const];
      }),
    );
    const isEstimated = price !== null && graded.size < FEWEST_COSTS && ungraded.length > 0;
    const tallies = ended.flatMap(talliesOf);
    return {
      spent: knownCostOf(tallies),
      costs: isEstimated ? estimates : new Map([...graded].map((one) => [one.run, knownCostOf(talliesOf(one))])),
      pending: [...ungraded.map(({ run }) => run), ...runs.filter(({ end }) => end === null)],
      unpriced: unlessPriced(judge.model, tallies),
      isEstimated,
      meanEstimate: sum(estimates.values()) / Math.max(1, estimates.size),
    };
  };
  return (runs) =>
    [...byKey].map(([key, { rubric, judge }]) => {
      const planned = runs.filter(({ id }) => rubric.runIds.has(id));
      return readSeries(key, rubric, judge, planned);
    });
}

function knownCostOf(tallies: Tally[]): number {
  return sum(tallies.map(({ knownCost }) => knownCost));
}

/**
 * Returns the model's name unless its cost is known. A model without a price has a known cost if its server reports
 * one, and a model with a price has none if its server reports no token counts.
 */
function unlessPriced({ name, price }: Model, tallies: Tally[]): string[] {
  const isUnknown = tallies.some(({ cost, knownCost, uncounted, tokens }) => {
    return cost === null && knownCost === 0 && uncounted + tokens.input > 0;
  });
  const isReported = tallies.some(({ cost, knownCost, steps }) => knownCost > 0 || (cost !== null && steps > 0));
  return isUnknown || (price === null && !isReported) ? [name] : [];
}

function remembering<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
