// Chooses the comparisons that a lock asks for, and the runs that each of them compares.

import type { Design, Primary } from "../format/design.ts";
import { ignoresRetries } from "../legacy/grading/retries.ts";
import { hasValue, type Outcome } from "../measures/outcome.ts";
import { TALLIES } from "../measures/tallies.ts";
import type { Bounds } from "../measures/types.ts";
import { countRetries } from "../record/retries.ts";
import { type Columns, type GroupColumn, type MeasureColumn, type OutcomeColumn, readColumn } from "./columns.ts";
import { type Contrast, listContrasts } from "./contrasts.ts";
import type { Method, Stratum } from "./difference.ts";
import { findUnevenRetries, type UnevenRetries } from "./retries.ts";
import { type Sample, taskIdOf } from "./sample.ts";
import { findScanFactor } from "./scan-factor.ts";
import { buildStrata } from "./tested.ts";
import type { ComparisonResult } from "./types.ts";

/** Time and cost mostly restate tokens, so they are compared only if the lock names one as the primary measure. */
const NOT_EXPLORED = ["seconds", "cost"];

/** A measure or a group that can be compared. */
interface ComparisonTarget extends Pick<Primary, "measure" | "group">, OutcomeColumn {
  isRate: boolean;
  isJudged: boolean;
}

export interface Question {
  /** These fields go into the result unchanged. */
  about: Pick<
    ComparisonResult,
    "role" | "measure" | "group" | "groups" | "compare" | "within" | "pooled" | "unit" | "test"
  >;
  levels: Contrast["levels"];
  method: Method;
  column: OutcomeColumn;
  /** The outcomes to compare, as indices into the column. */
  strata: Stratum<number>[];
  /** The same outcomes, also stratified by the pooled factors. */
  matched: Stratum<number>[];
  /** The number of runs at the compared levels that have not ended yet. */
  waiting: number;
  /** False if the measure needs judges and the lock names none. */
  isGradable: boolean;
  retries: UnevenRetries | null;
}

export interface QuestionInputs {
  design: Design;
  lock: { format: number };
  sample: Sample;
  columns: Pick<Columns, "measures" | "groups">;
}

/** Returns the primary comparison, or nothing if the lock names none. */
export function primaryQuestions(inputs: QuestionInputs): Question[] {
  const { primary, groups } = inputs.design.analysis;
  if (groups) return askAboutGroups(inputs, groups);
  if (!primary) return [];
  const targets = [...lockedTargets(inputs), ...tallyTargets(inputs)];
  const [question] = askAbout(inputs, "primary", primary, targets.filter(matches(primary)));
  if (!question) return [];
  // A margin is decided by the interval, which must then allow for rare extreme values that the sample lacks.
  const bounds = primary.margin === undefined ? null : (question.column.bounds ?? observedBounds(question));
  return [{ ...question, method: { ...question.method, bounds } }];
}

/** Stands in for a range that the lock does not give. A tally, such as a cost, can be as low as 0. */
function observedBounds({ about, column, strata }: Question): Bounds | null {
  const seen = strata.flatMap(({ a, b }) => [...a, ...b].map((run) => column.outcomes[run])).filter(hasValue);
  const values = [...seen.map(({ least }) => least), ...(TALLIES.some(({ id }) => id === about.measure) ? [0] : [])];
  const [least = 0, most = 0] = [values.sort((a, b) => a - b).at(0), values.at(-1)];
  return least < most ? { least, most } : null;
}

export function exploratoryQuestions(inputs: QuestionInputs): Question[] {
  const { design, columns } = inputs;
  const locked = lockedTargets(inputs);
  const tallies = tallyTargets(inputs).filter(
    ({ measure, outcomes }) => !NOT_EXPLORED.includes(measure ?? "") && varies(outcomes),
  );
  // Tallies differ between a fork's steps by design, so comparing them would only weaken the tests of its measures.
  const scanned = columns.measures.length > 0 ? findScanFactor(design)?.name : undefined;
  const isPrimary = matches(design.analysis.primary);
  return listContrasts(design).flatMap((contrast, index) => {
    const targets = contrast.compare === scanned ? locked : [...locked, ...tallies];
    return askAbout(inputs, "exploratory", contrast, index === 0 ? targets.filter((one) => !isPrimary(one)) : targets);
  });
}

function matches(primary: Primary | null): (target: ComparisonTarget) => boolean {
  return ({ measure, group }) => measure === primary?.measure && group === primary.group;
}

function lockedTargets({ columns: { measures, groups } }: QuestionInputs): ComparisonTarget[] {
  return [
    ...groups.map(({ id, ...column }) => ({ ...column, measure: null, group: id, isRate: false, isJudged: true })),
    ...measures.map(toTarget),
  ];
}

function tallyTargets({ sample }: QuestionInputs): ComparisonTarget[] {
  return TALLIES.map((tally) => toTarget(readColumn(tally, sample.runs)));
}

function toTarget({ measure, ...column }: MeasureColumn): ComparisonTarget {
  const { id, scale, isJudged } = measure;
  return { ...column, measure: id, group: null, isRate: scale.statistic === "rate", isJudged };
}

function askAbout(
  { design, lock, sample }: QuestionInputs,
  role: ComparisonResult["role"],
  contrast: Contrast,
  targets: ComparisonTarget[],
): Question[] {
  const { runs, unit } = sample;
  const { compare, levels, within } = contrast;
  const strata = buildStrata(runs, contrast);
  const waiting = sample.waiting.filter(({ arm }) => levels.includes(arm.levels[compare] ?? "")).length;
  const others = design.factors.filter(({ name, levels }) => levels.length > 1 && name !== compare);
  const pooled = others.map(({ name }) => name).filter((name) => !within.includes(name));
  const matched = buildStrata(runs, { ...contrast, within: [...within, ...pooled] });
  const wasRetried = runs.map((run) => !ignoresRetries(lock) && countRetries([run]).runs > 0);
  const retries = findUnevenRetries(strata, wasRetried, design.analysis.alpha);
  const rateTest = within.length > 0 || sample.tasks.length > 0 ? "stratified" : "fisher";
  return targets.map(({ measure, group, isRate, isJudged, ...column }) => {
    const test = unit === "task" ? "sign-flip" : isRate ? rateTest : "permutation";
    const about = { role, measure, group, groups: null, compare, within, pooled, unit, test } as const;
    const isGradable = !isJudged || design.measures.judges.length > 0;
    return { about, levels, method: { unit, isRate }, column, strata, matched, waiting, isGradable, retries };
  });
}

/**
 * Each run gives a pair: the share of the first group's items that it reached, and the share of the second's. The
 * pairs are tested as tasks are, so without tasks each run stands in for one.
 */
function askAboutGroups({ design, sample, columns }: QuestionInputs, groups: [string, string]): Question[] {
  const [first, second] = groups.map((id) => columns.groups.find((group) => group.id === id));
  if (!first || !second) return [];
  const { runs, unit } = sample;
  const pairUp = (judge = ""): Outcome[] => {
    const [a, b] = [toShares(first, judge), toShares(second, judge)];
    return runs.flatMap((_, run) => {
      const pair = [a[run] ?? "missing", b[run] ?? "missing"];
      const absence = pair.find((one) => one === "not-observable") ?? pair.find((one) => !hasValue(one));
      return absence ? [absence, absence] : pair;
    });
  };
  const bounds = { least: 0, most: 1 };
  const byJudge = new Map([...first.byJudge.keys()].map((judge) => [judge, pairUp(judge)]));
  const strata = runs.map((run, at) => ({
    task: unit === "task" ? taskIdOf(run) : run.id,
    a: [2 * at],
    b: [2 * at + 1],
  }));
  const names = { measure: null, group: null, groups, compare: "group", within: [], pooled: [] };
  return [
    {
      about: { role: "primary", ...names, unit, test: "sign-flip" },
      levels: groups,
      method: { unit: "task", isRate: false, bounds, isSkewed: true },
      column: { outcomes: pairUp(), bounds, byJudge },
      strata,
      matched: strata,
      waiting: sample.waiting.length,
      isGradable: design.measures.judges.length > 0,
      retries: null,
    },
  ];
}

function toShares({ outcomes, byJudge, items }: GroupColumn, judge: string): Outcome[] {
  return (byJudge.get(judge) ?? outcomes).map((outcome) =>
    hasValue(outcome) ? { least: outcome.least / items.length, most: outcome.most / items.length } : outcome,
  );
}

/** This check ignores the arms, so leaving out the tallies that never vary keeps the tests valid. */
function varies(outcomes: Outcome[]): boolean {
  const values = outcomes.filter(hasValue).filter(({ least, most }) => least === most);
  return values.some(({ least }) => least !== values[0]?.least);
}
