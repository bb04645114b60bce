// The outcomes of all runs on each measure and group, which is what rates and tests are computed from.
import { groupBy } from "../base/values.ts";
import type { Design } from "../format/design.ts";
import { votingJudges } from "../judging/panel.ts";
import { hasValue, type Outcome, readOutcome } from "../measures/outcome.ts";
import type { Bounds, Measure } from "../measures/types.ts";
import type { RunState } from "../record/runs.ts";

/** Each list has one outcome for each run of the sample, in the sample's order. */
export interface OutcomeColumn {
  outcomes: Outcome[];
  /** The values that an unresolved outcome could have, or null if it could have any value. */
  bounds: Bounds | null;
  /** The outcomes by each judge's votes alone. It is empty unless the measure is judged and grading is not independent. */
  byJudge: Map<string, Outcome[]>;
}

export interface MeasureColumn<Kind extends string = string> extends OutcomeColumn {
  measure: Measure<Kind>;
}

/** The number of a group's items that each run reached. */
export interface GroupColumn extends OutcomeColumn {
  id: string;
  items: string[];
}

export interface Columns<Kind extends string = string> {
  measures: MeasureColumn<Kind>[];
  groups: GroupColumn[];
  /** False when a judge of a subject's or partner's family votes. */
  independent: boolean;
  /** The judges whose results are also reported separately, because grading is not independent. */
  separateJudges: string[];
}

export function readColumns<Kind extends string>(
  design: Design,
  allMeasures: Measure<Kind>[],
  runs: RunState[],
): Columns<Kind> {
  const voting = votingJudges(design.measures);
  const independent = allMeasures.every(({ isJudged }) => !isJudged) || voting.every(({ related }) => !related);
  const separateJudges = independent ? [] : voting.map(({ model }) => model.name);
  const measures = allMeasures.map((measure) => readColumn(measure, runs, separateJudges));
  return { measures, groups: sumGroups(measures, runs, separateJudges), independent, separateJudges };
}

/** `judges` are those whose results are also reported separately. */
export function readColumn<Kind extends string>(
  measure: Measure<Kind>,
  runs: RunState[],
  judges: string[] = [],
): MeasureColumn<Kind> {
  const read = (judge?: string): Outcome[] => runs.map((run) => readOutcome(measure, run, judge));
  return {
    measure,
    outcomes: read(),
    bounds: measure.scale.bounds,
    byJudge: new Map(measure.isJudged ? judges.map((judge) => [judge, read(judge)]) : []),
  };
}

export function sumGroups(columns: MeasureColumn[], runs: RunState[], judges: string[]): GroupColumn[] {
  return [...groupBy(columns, ({ measure }) => measure.group)].flatMap(([id, members]) => {
    if (id === null) return [];
    const total = (judge = ""): Outcome[] => {
      const lists = members.map(({ outcomes, byJudge }) => byJudge.get(judge) ?? outcomes);
      return runs.map((_, run) => sumOutcomes(lists.map((outcomes) => outcomes[run] ?? "missing")));
    };
    const items = members.map(({ measure }) => measure.id);
    const bounds = { least: 0, most: items.length };
    return { id, items, bounds, outcomes: total(), byJudge: new Map(judges.map((judge) => [judge, total(judge)])) };
  });
}

/** A run has no count unless it has a result for every item. */
function sumOutcomes(outcomes: Outcome[]): Outcome {
  if (outcomes.includes("not-observable")) return "not-observable";
  if (!outcomes.every(hasValue)) return "missing";
  return outcomes.reduce((total, { least, most }) => ({ least: total.least + least, most: total.most + most }));
}
