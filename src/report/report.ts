// The report, computed from the record alone.

import { readColumn, readColumns } from "../analysis/columns.ts";
import { makeComparisons } from "../analysis/comparisons.ts";
import { buildSample, type Sample } from "../analysis/sample.ts";
import { countsInRates } from "../format/ends.ts";
import type { End, Stop } from "../format/events.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { compareLabels } from "../grade/agreement.ts";
import { votingJudges } from "../judging/panel.ts";
import { listMeasures, type MeasureKind } from "../measures/kinds.ts";
import { TALLIES } from "../measures/tallies.ts";
import type { Measure } from "../measures/types.ts";
import { type HeldLock, type StoredRecord, underLock } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";
import { statusOf } from "../record/status.ts";
import { gradesOf } from "../results/grades.ts";
import type { Grades } from "../results/types.ts";
import { openIntactRecord } from "../verify/intact.ts";
import { measureAgreement } from "./agreement.ts";
import { endingsP, reportArms } from "./arms.ts";
import { correctRates } from "./corrections.ts";
import { costComparer } from "./cost-ratio.ts";
import { readRunCosts, reportCosts } from "./costs.ts";
import { describeForkScope } from "./fork-scope.ts";
import { testInteractions } from "./interactions.ts";
import { describeMethods } from "./methods/methods.ts";
import { traceOrigins } from "./origins.ts";
import { chooseQuotes } from "./quotes.ts";
import { reportGroup, reportMeasure } from "./rates.ts";
import { buildScans } from "./scans.ts";
import { estimateSelfPreferences } from "./self-preference.ts";
import { describeComparison } from "./sentence.ts";
import type { Report, Results, Runs } from "./types.ts";
import { countUptake } from "./uptake.ts";
import { checkWarnings } from "./warnings/checks.ts";
import { forkWarnings } from "./warnings/forks.ts";
import { gradeWarnings, reasoningWarnings } from "./warnings/grading.ts";
import { agreementWarnings, labelWarnings } from "./warnings/judges.ts";
import { labelBiasWarnings } from "./warnings/label-bias.ts";
import { amendmentWarnings, releaseWarnings } from "./warnings/locks.ts";
import { interactionWarnings, marginWarnings, unresolvedWarnings } from "./warnings/results.ts";
import { messageWarnings, replyWarnings, runWarnings } from "./warnings/runs.ts";
import type { Warning } from "./warnings/table.ts";

/** Computes the report of a record. The record may be unfinished or ungraded. */
export async function report(path: string): Promise<Report> {
  return buildReport(openIntactRecord(path));
}

/** `known` holds grades that the caller has already read, so that they are not read again. */
export function buildReport(record: StoredRecord, known: Grades[] = []): Report {
  const { design, locks } = record;
  const [first, ...later] = locks;
  const { seal, scripted, cost, knownCost, deviations, answeredBy } = statusOf(record);
  const reportUnderLock = (held: HeldLock): Results & Runs & { aboutRuns: Warning[] } => {
    const own = underLock(record, held);
    const sample = buildSample(own.design, own.runs);
    const grades = known.find((one) => one.fingerprint === held.fingerprint) ?? gradesOf(record, held.fingerprint);
    const measures = listMeasures(held.lock, grades);
    return { ...reportRuns(own, sample, measures), ...reportResults(own, held, sample, grades, measures) };
  };
  const { aboutRuns, ...original } = reportUnderLock(first);
  return {
    format: RESULT_FORMAT,
    name: design.name,
    question: design.question,
    hypothesis: design.hypothesis,
    scripted,
    cost,
    knownCost,
    answeredBy,
    seal,
    ...original,
    warnings: [...aboutRuns, ...original.warnings],
    failedAttempts: record.runs.flatMap(listFailedAttempts),
    deviations,
    amendments: later.map((held) => {
      const { aboutRuns, ...results } = reportUnderLock(held);
      const addedRuns = results.runs.planned - original.runs.planned;
      const aboutLock = amendmentWarnings(first.lock.resolved, held.lock.resolved);
      return {
        reason: held.lock.amends?.reason ?? "",
        addedRuns,
        ...results,
        warnings: [...aboutLock, ...(addedRuns > 0 ? aboutRuns : []), ...results.warnings],
      };
    }),
  };
}

function reportRuns(record: StoredRecord, sample: Sample, measures: Measure[]): Runs & { aboutRuns: Warning[] } {
  const { design } = record;
  const status = statusOf(record);
  const needed = record.runs.filter(({ end }) => end !== "not-needed");
  const leftOut = needed.filter(({ end }) => !countsInRates(end)).map(describeLeftOut);
  const planned = record.runs.length;
  const runs = {
    runs: {
      planned,
      counted: needed.length - leftOut.length,
      unresolved: leftOut.filter((run) => run.unresolved).length,
      notNeeded: planned - needed.length,
    },
    dates: findDates(record),
    tasks: sample.tasks,
    arms: reportArms(design, status.arms, sample),
    leftOut,
    uptake: countUptake(design, record.runs),
  };
  const aboutRuns = [
    ...runWarnings({ seal: status.seal, ...runs }, endingsP(needed) < design.analysis.alpha),
    ...messageWarnings(record),
    ...forkWarnings(record, measures),
    ...replyWarnings(status),
  ];
  return { ...runs, aboutRuns };
}

function reportResults(
  record: StoredRecord,
  held: HeldLock,
  sample: Sample,
  grades: Grades,
  allMeasures: Measure<MeasureKind>[],
): Results {
  const { design, streamBlob, locks } = record;
  const { measures, analysis } = design;
  const { runs } = sample;
  const voters = votingJudges(measures).map(({ model }) => model.name);
  const isJudged = allMeasures.some((measure) => measure.isJudged);
  const { measures: columns, groups, independent, separateJudges } = readColumns(design, allMeasures, runs);
  const ungraded = runs.filter((_, run) => columns.some(({ outcomes }) => outcomes[run] === "missing")).length;
  const rates = columns.map((column) => reportMeasure(column, sample, design));
  const decided = makeComparisons(design, held.lock, sample, { measures: columns, groups }, separateJudges);
  const runCosts = readRunCosts(sample);
  const compareCosts = costComparer(sample, runCosts);
  const comparisons = decided.map(({ result, context }) => {
    const sentence = `${describeComparison(result, context)} ${describeForkScope(design)}`.trimEnd();
    return { ...result, cost: compareCosts(result), sentence };
  });
  const primary = comparisons.find(({ role }) => role === "primary");
  const tally = TALLIES.find(({ id }) => id === primary?.measure);
  const column = tally ? readColumn(tally, runs) : columns.find(({ measure }) => measure.id === primary?.measure);
  const outcomes = (column ?? groups.find(({ id }) => id === primary?.group))?.outcomes;
  const interactions = primary && outcomes ? testInteractions(primary, sample, outcomes) : [];
  const agreement = measureAgreement(measures, voters, grades);
  const labels = grades.labels.map((set) => compareLabels(grades, set, measures.positive));
  return {
    fingerprint: grades.fingerprint,
    independent,
    alpha: analysis.alpha,
    unit: sample.unit,
    warnings: [
      ...releaseWarnings(record, held),
      ...labelBiasWarnings(labels, primary, measures, sample),
      ...labelWarnings(labels),
      ...marginWarnings(primary, column),
      ...agreementWarnings(agreement),
      ...interactionWarnings(primary, interactions, analysis.alpha),
      ...gradeWarnings(design, isJudged, ungraded),
      ...checkWarnings(measures.checks, sample, grades),
      ...reasoningWarnings(measures, sample, grades),
      ...unresolvedWarnings(rates),
    ],
    measures: rates,
    groups: groups.map((group) => reportGroup(group, sample)),
    comparisons,
    interactions,
    costs: reportCosts(record, sample, runCosts, tally ? undefined : column),
    scans: buildScans({ design, streamBlob }, allMeasures, rates, comparisons, held !== locks[0]),
    ...traceOrigins(design, sample, grades),
    quotes: chooseQuotes(measures, sample, grades),
    methods: describeMethods(design),
    agreement,
    selfPreference: estimateSelfPreferences(runs, measures, grades, independent),
    labels,
    corrections: correctRates(record, sample, grades),
  };
}

function findDates({ runs }: StoredRecord): Runs["dates"] {
  const logs = runs.flatMap(({ attempts }) => attempts.map(({ log }) => log));
  const times = logs.flatMap(({ startedAt, close }) => [startedAt, close?.at ?? startedAt]).sort();
  const [first, last] = [times.at(0), times.at(-1)];
  return first && last ? { first, last } : null;
}

function describeLeftOut(state: RunState): Report["leftOut"][number] {
  const { id, arm, end, attempts } = state;
  const run = { run: id, arm: arm.id, end, unresolved: isUnresolvedRun(state) };
  const last = attempts.at(-1);
  if (last === undefined) return { ...run, reason: "The run has not started." };
  if (last.stop === null) return { ...run, reason: "The run is in progress, or was cut off." };
  return { ...run, reason: end === null ? "The run is waiting for another attempt." : describeStop(last.stop) };
}

function listFailedAttempts({ id, attempts }: RunState): Report["failedAttempts"] {
  const failures: End[] = ["error", "interrupted"];
  return attempts.flatMap(({ number, stop }) =>
    stop && failures.includes(stop.end)
      ? [{ run: id, attempt: number, end: stop.end, reason: describeStop(stop) }]
      : [],
  );
}

function describeStop({ end, detail }: Stop): string {
  return detail || (end === "interrupted" ? "The attempt was interrupted." : "No detail was recorded.");
}
