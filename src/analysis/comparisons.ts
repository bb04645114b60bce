// Chooses the comparisons and makes them, for the panel and for each judge alone.

import type { Design, Primary } from "../format/design.ts";
import { format1Interval } from "../legacy/grading/intervals.ts";
import { ignoresRetries } from "../legacy/grading/retries.ts";
import { hasValue, type Outcome } from "../measures/outcome.ts";
import { TALLIES } from "../measures/tallies.ts";
import { countRetries } from "../record/retries.ts";
import { type GroupColumn, type MeasureColumn, type OutcomeColumn, readColumn } from "./columns.ts";
import { type Contrast, listContrasts } from "./contrasts.ts";
import type { Method, Stratum } from "./difference.ts";
import { findUnevenRetries, type UnevenRetries } from "./retries.ts";
import type { Sample } from "./sample.ts";
import { findScanFactor } from "./scan-factor.ts";
import { buildStrata, isBalanced, testComparison } from "./tested.ts";
import type { ComparisonResult, DecidedComparison } from "./types.ts";
import { type ComparisonEvidence, decideVerdicts } from "./verdicts.ts";

/** Time and cost mostly restate tokens, so they are compared only if the lock names one as the primary measure. */
const NOT_EXPLORED = ["seconds", "cost"];

/** A measure or a group that can be compared. */
interface ComparisonTarget extends Pick<Primary, "measure" | "group">, OutcomeColumn {
  isRate: boolean;
  isJudged: boolean;
}

interface PlannedComparison extends Primary, Method, Pick<ComparisonResult, "role" | "test" | "pooled"> {
  column: OutcomeColumn;
  /** The runs to compare, as indices into the sample. */
  strata: Stratum<number>[];
  /** The same runs, also stratified by the pooled factors. */
  matched: Stratum<number>[];
  /** The number of runs at the compared levels that have not ended yet. */
  waiting: number;
  /** False if the measure needs judges and the lock names none. */
  isGradable: boolean;
  retries: UnevenRetries | null;
}

/** `judges` are the judges whose results are also reported separately, because grading is not independent. */
export function makeComparisons(
  design: Design,
  lock: { format: number },
  sample: Sample,
  columns: { measures: MeasureColumn[]; groups: GroupColumn[] },
  judges: string[],
): DecidedComparison[] {
  const { alpha } = design.analysis;
  const wasRetried = sample.runs.map((run) => !ignoresRetries(lock) && countRetries([run]).runs > 0);
  const questions = planComparisons(design, sample, columns, wasRetried);
  const answers = questions.map((question) => runComparison(question, question.column.outcomes));
  const decisionsByJudge = judges.map((judge) => {
    const judged = answers.map((answer) => {
      const outcomes = answer.column.byJudge.get(judge);
      return outcomes ? runComparison(answer, outcomes) : answer;
    });
    return { judge, decisions: decideVerdicts(judged, alpha) };
  });
  return decideVerdicts(answers, alpha).map(({ column, ...decided }, index) => {
    const judges = decisionsByJudge.flatMap(({ judge, decisions }) => {
      const alone = column.byJudge.has(judge) && decisions[index];
      return alone ? [{ judge, difference: alone.difference, p: alone.p, verdict: alone.verdict }] : [];
    });
    const { levels, strata, matched, waiting, isGradable, isRate, extremes, ungraded, varies, ...rest } = decided;
    const { omitted, reachable, withheld, unpooled, isConfounded, retries, withoutRetries, ...figures } = rest;
    const isOpen = figures.p === null || figures.verdict === "interim";
    const isShared = isOpen || judges.every(({ verdict }) => verdict === figures.verdict);
    const interval = format1Interval(lock, figures) ?? figures.interval;
    const verdict = isShared ? figures.verdict : "inconclusive";
    const result = { ...figures, interval, verdict, unevenRetries: retries?.runs ?? null, judges };
    const hasTasks = sample.tasks.length > 0;
    const context = { alpha, omitted, reachable, withheld, unpooled, isConfounded, isShared, hasTasks };
    return { result, context };
  });
}

function toTarget({ measure, ...column }: MeasureColumn): ComparisonTarget {
  const { id, scale, isJudged } = measure;
  return { ...column, measure: id, group: null, isRate: scale.statistic === "rate", isJudged };
}

function planComparisons(
  design: Design,
  sample: Sample,
  { measures, groups }: { measures: MeasureColumn[]; groups: GroupColumn[] },
  wasRetried: boolean[],
): PlannedComparison[] {
  const { analysis, factors } = design;
  const { primary } = analysis;
  const { runs, unit } = sample;
  const locked: ComparisonTarget[] = [
    ...groups.map(({ id, ...column }) => ({ ...column, measure: null, group: id, isRate: false, isJudged: true })),
    ...measures.map(toTarget),
  ];
  const tallies = TALLIES.map((tally) => toTarget(readColumn(tally, runs)));
  const explored = tallies.filter(({ measure, outcomes }) => !NOT_EXPLORED.includes(measure ?? "") && varies(outcomes));
  // Tallies differ between a fork's steps by design, so comparing them would only weaken the tests of its measures.
  const scanned = measures.length > 0 ? findScanFactor(design)?.name : undefined;
  const askAbout = (
    role: PlannedComparison["role"],
    contrast: Contrast,
    targets: ComparisonTarget[],
  ): PlannedComparison[] => {
    const { compare, levels, within } = contrast;
    const strata = buildStrata(runs, contrast);
    const waiting = sample.waiting.filter(({ arm }) => levels.includes(arm.levels[compare] ?? "")).length;
    const others = factors.filter(({ name, levels }) => levels.length > 1 && name !== compare);
    const pooled = others.map(({ name }) => name).filter((name) => !within.includes(name));
    const matched = buildStrata(runs, { ...contrast, within: [...within, ...pooled] });
    const retries = findUnevenRetries(strata, wasRetried, analysis.alpha);
    const rateTest = within.length > 0 || sample.tasks.length > 0 ? "stratified" : "fisher";
    return targets.map(({ measure, group, isRate, isJudged, ...column }) => {
      const test = unit === "task" ? "sign-flip" : isRate ? rateTest : "permutation";
      const isGradable = !isJudged || design.measures.judges.length > 0;
      const method = { unit, isRate, test, strata, matched } as const;
      return { role, measure, group, compare, levels, within, pooled, ...method, column, waiting, isGradable, retries };
    });
  };
  const isPrimary = ({ measure, group }: ComparisonTarget): boolean =>
    measure === primary?.measure && group === primary.group;
  const exploratory = listContrasts(design).flatMap((contrast, index) => {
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

function runComparison(question: PlannedComparison, outcomes: Outcome[]): PlannedComparison & ComparisonEvidence {
  const { levels, strata, matched, waiting, isGradable, retries, column } = question;
  const result = testComparison(question, levels, strata, outcomes);
  return {
    ...question,
    ...result,
    unpooled: isBalanced(strata, matched, outcomes) ? null : testComparison(question, levels, matched, outcomes),
    withoutRetries: retries && testComparison(question, levels, strata, retries.unresolve(outcomes, column.bounds)),
    missing: isGradable ? { runs: waiting, grades: result.ungraded } : { runs: 0, grades: 0 },
  };
}
