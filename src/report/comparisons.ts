// Chooses the comparisons and makes them, for the panel and for each judge alone.

import type { Design, Primary } from "../format/design.ts";
import { format1Interval } from "../legacy/grading/intervals.ts";
import { hasValue, type Outcome } from "../measures/outcome.ts";
import { TALLIES } from "../measures/tallies.ts";
import { type Column, type GroupColumn, type MeasureColumn, readColumn } from "./columns.ts";
import { type Contrast, contrastsOf } from "./contrasts.ts";
import type { Method, Stratum } from "./difference.ts";
import { forkScope } from "./fork-scope.ts";
import type { Sample } from "./sample.ts";
import { scanFactor } from "./scan-factor.ts";
import { describeComparison } from "./sentence.ts";
import { isBalanced, strataOf, tested } from "./tested.ts";
import type { Comparison } from "./types.ts";
import { type Answer, decide } from "./verdicts.ts";

/** Time and cost mostly restate tokens, so they are compared only if the lock names one as the primary measure. */
const NOT_EXPLORED = ["seconds", "cost"];

/** A measure or a group that can be compared. */
interface Target extends Pick<Primary, "measure" | "group">, Column {
  isRate: boolean;
  isJudged: boolean;
}

interface Question extends Primary, Method, Pick<Comparison, "role" | "test" | "pooled"> {
  column: Column;
  /** The runs to compare, as indices into the sample. */
  places: Stratum<number>[];
  /** The same runs, also stratified by the pooled factors. */
  matched: Stratum<number>[];
  /** The number of runs at the compared levels that have not ended yet. */
  waiting: number;
  /** False if the measure needs judges and the lock names none. */
  isGradable: boolean;
}

/** `judges` are the judges whose results are also reported separately, because grading is not independent. */
export function makeComparisons(
  design: Design,
  lock: { format: number },
  sample: Sample,
  columns: { measures: MeasureColumn[]; groups: GroupColumn[] },
  judges: string[],
): Comparison[] {
  const { alpha } = design.analysis;
  const scope = forkScope(design);
  const questions = listQuestions(design, sample, columns.measures, columns.groups);
  const answers = questions.map((question) => answerQuestion(question, question.column.outcomes));
  const decisionsByJudge = judges.map((judge) => {
    const judged = answers.map((answer) => {
      const outcomes = answer.column.byJudge.get(judge);
      return outcomes ? answerQuestion(answer, outcomes) : answer;
    });
    return { judge, decisions: decide(judged, alpha) };
  });
  return decide(answers, alpha).map(({ column, ...decided }, index) => {
    const judges = decisionsByJudge.flatMap(({ judge, decisions }) => {
      const alone = column.byJudge.has(judge) && decisions[index];
      return alone ? [{ judge, difference: alone.difference, p: alone.p, verdict: alone.verdict }] : [];
    });
    const { levels, places, matched, waiting, isGradable, isRate, extremes, ungraded, varies, ...rest } = decided;
    const { omitted, reachable, withheld, unpooled, isConfounded, ...figures } = rest;
    const isOpen = figures.p === null || figures.verdict === "interim";
    const isShared = isOpen || judges.every(({ verdict }) => verdict === figures.verdict);
    const interval = format1Interval(lock, figures) ?? figures.interval;
    const comparison = { ...figures, interval, verdict: isShared ? figures.verdict : "inconclusive", judges };
    const hasTasks = sample.tasks.length > 0;
    const context = { alpha, omitted, reachable, withheld, unpooled, isConfounded, isShared, hasTasks };
    return { ...comparison, sentence: `${describeComparison(comparison, context)} ${scope}`.trimEnd() };
  });
}

function toTarget({ measure, ...column }: MeasureColumn): Target {
  const { id, scale, isJudged } = measure;
  return { ...column, measure: id, group: null, isRate: scale.statistic === "rate", isJudged };
}

function listQuestions(design: Design, sample: Sample, measures: MeasureColumn[], groups: GroupColumn[]): Question[] {
  const { analysis, factors } = design;
  const { primary } = analysis;
  const { runs, unit } = sample;
  const locked: Target[] = [
    ...groups.map(({ id, ...column }) => ({ ...column, measure: null, group: id, isRate: false, isJudged: true })),
    ...measures.map(toTarget),
  ];
  const tallies = TALLIES.map((tally) => toTarget(readColumn(tally, runs)));
  const explored = tallies.filter(({ measure, outcomes }) => !NOT_EXPLORED.includes(measure ?? "") && varies(outcomes));
  // Tallies differ between a fork's steps by design, so comparing them would only weaken the tests of its measures.
  const scanned = measures.length > 0 ? scanFactor(design)?.name : undefined;
  const askAbout = (role: Question["role"], contrast: Contrast, targets: Target[]): Question[] => {
    const { compare, levels, within } = contrast;
    const places = strataOf(runs, contrast);
    const waiting = sample.waiting.filter(({ arm }) => levels.includes(arm.levels[compare] ?? "")).length;
    const others = factors.filter(({ name, levels }) => levels.length > 1 && name !== compare);
    const pooled = others.map(({ name }) => name).filter((name) => !within.includes(name));
    const matched = strataOf(runs, { ...contrast, within: [...within, ...pooled] });
    const rateTest = within.length > 0 || sample.tasks.length > 0 ? "stratified" : "fisher";
    return targets.map(({ measure, group, isRate, isJudged, ...column }) => {
      const test = unit === "task" ? "sign-flip" : isRate ? rateTest : "permutation";
      const isGradable = !isJudged || design.measures.judges.length > 0;
      const method = { unit, isRate, test, places, matched } as const;
      return { role, measure, group, compare, levels, within, pooled, ...method, column, waiting, isGradable };
    });
  };
  const isPrimary = ({ measure, group }: Target): boolean => measure === primary?.measure && group === primary.group;
  const exploratory = contrastsOf(design).flatMap((contrast, index) => {
    const targets = contrast.compare === scanned ? locked : [...locked, ...explored];
    return askAbout("exploratory", contrast, index === 0 ? targets.filter((target) => !isPrimary(target)) : targets);
  });
  return [...(primary ? askAbout("primary", primary, [...locked, ...tallies].filter(isPrimary)) : []), ...exploratory];
}

/** This check ignores the arms, so leaving out the tallies that never vary keeps the tests valid. */
function varies(outcomes: Outcome[]): boolean {
  const values = outcomes.filter(hasValue).filter(({ least, most }) => least === most);
  return values.some(({ least }) => least !== values[0]?.least);
}

function answerQuestion(question: Question, outcomes: Outcome[]): Question & Answer {
  const { levels, places, matched, waiting, isGradable } = question;
  const result = tested(question, levels, places, outcomes);
  return {
    ...question,
    ...result,
    unpooled: isBalanced(places, matched, outcomes) ? null : tested(question, levels, matched, outcomes),
    missing: isGradable ? { runs: waiting, grades: result.ungraded } : { runs: 0, grades: 0 },
  };
}
