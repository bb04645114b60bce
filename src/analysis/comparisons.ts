// Makes the comparisons, for the panel and for each judge alone.

import type { Design } from "../format/design.ts";
import { levelAt } from "../format/looks.ts";
import { format1Interval } from "../legacy/grading/intervals.ts";
import type { Outcome } from "../measures/outcome.ts";
import type { Columns } from "./columns.ts";
import { decideMargin } from "./margin.ts";
import { exploratoryQuestions, primaryQuestions, type Question, type QuestionInputs } from "./questions.ts";
import type { Sample } from "./sample.ts";
import { buildStrata, isBalanced, testComparison } from "./tested.ts";
import type { ComparisonResult, DecidedComparison, Margin } from "./types.ts";
import { type ComparisonEvidence, decideVerdicts } from "./verdicts.ts";

type Answer = ComparisonEvidence & { question: Question };

/** `judges` are the judges whose results are also reported separately, because grading is not independent. */
export function makeComparisons(
  design: Design,
  lock: { format: number },
  sample: Sample,
  columns: Pick<Columns, "measures" | "groups">,
  judges: string[],
): DecidedComparison[] {
  const inputs = { design, lock, sample, columns };
  return answerQuestions(inputs, [...primaryQuestions(inputs), ...exploratoryQuestions(inputs)], judges);
}

export function answerQuestions(inputs: QuestionInputs, asked: Question[], separate: string[]): DecidedComparison[] {
  const { design, lock, sample } = inputs;
  const { primary, looks } = design.analysis;
  const { stoppedAt } = sample;
  // A stop depends on the data, and so on every measure. All comparisons therefore get the look's level.
  const alpha = levelAt(design.analysis, stoppedAt);
  const confidence = looks || primary?.margin !== undefined ? Number((1 - alpha).toPrecision(12)) : 0.95;
  const questions = asked.map((question) => ({ ...question, method: { ...question.method, confidence } }));
  const answers = questions.map((question) => answer(question, question.column.outcomes));
  const decisionsByJudge = separate.map((judge) => {
    const judged = answers.map((panel) => {
      const outcomes = panel.question.column.byJudge.get(judge);
      return outcomes ? answer(panel.question, outcomes) : panel;
    });
    return { judge, decisions: decideVerdicts(judged, alpha) };
  });
  return decideVerdicts(answers, alpha).map((decided, index) => {
    const { question, sides, difference, range, tasks, missing, p, resamples, smallestP } = decided;
    const { adjustedP, adjustedFor, dependsOnUnresolved, dependsOnRetries } = decided;
    const { about, column, retries } = question;
    const alone = decisionsByJudge.flatMap(({ judge, decisions }) => {
      const own = column.byJudge.has(judge) && decisions[index];
      return own ? { ...own, judge } : [];
    });
    const isOpen = p === null || decided.verdict === "interim";
    const isShared = isOpen || alone.every(({ verdict }) => verdict === decided.verdict);
    const result: ComparisonResult = {
      ...about,
      ...{ sides, difference, range, missing, p, resamples, smallestP, adjustedP, adjustedFor },
      interval: format1Interval(lock, { ...about, difference, sides }) ?? decided.interval,
      tasks: about.unit === "task" ? tasks : null,
      alpha,
      confidence,
      verdict: isShared ? decided.verdict : "inconclusive",
      margin: about.role === "primary" ? testMargin(inputs, decided, alone) : null,
      stoppedAt,
      dependsOnUnresolved,
      unevenRetries: retries?.runs ?? null,
      dependsOnRetries,
      judges: alone.map(({ judge, difference, p, verdict }) => ({ judge, difference, p, verdict })),
    };
    const { omitted, reachable, withheld, unpooled, isConfounded } = decided;
    const hasTasks = sample.tasks.length > 0;
    return { result, context: { omitted, reachable, withheld, unpooled, isConfounded, isShared, hasTasks } };
  });
}

function answer(question: Question, outcomes: Outcome[]): Answer {
  const { about, method, levels, strata, matched, waiting, isGradable, retries, column } = question;
  const result = testComparison(method, levels, strata, outcomes);
  // A comparison of groups has two outcomes for each run.
  const perRun = about.groups ? 2 : 1;
  return {
    ...result,
    question,
    role: about.role,
    omitted: result.omitted / perRun,
    unpooled: isBalanced(strata, matched, outcomes) ? null : testComparison(method, levels, matched, outcomes),
    withoutRetries: retries && testComparison(method, levels, strata, retries.unresolve(outcomes, column.bounds)),
    missing: isGradable ? { runs: waiting, grades: result.ungraded / perRun } : { runs: 0, grades: 0 },
  };
}

function testMargin({ design, sample }: QuestionInputs, panel: Answer, judges: Answer[]): Margin | null {
  const { primary } = design.analysis;
  if (primary?.margin === undefined) return null;
  const { method, levels, column } = panel.question;
  const { outcomes, bounds } = column;
  // A test can leave out a run that failed before the subject acted, but "no worse" must not gain from a failure.
  const strata = buildStrata([...sample.runs, ...sample.failed], primary);
  const unresolved = sample.failed.map((): Outcome => bounds ?? "unknown");
  const withFailedRuns =
    unresolved.length > 0 ? testComparison(method, levels, strata, [...outcomes, ...unresolved]) : null;
  const margin = { size: primary.margin, better: primary.better ?? "higher" };
  return decideMargin(margin, { panel, judges, withFailedRuns, bounds });
}
