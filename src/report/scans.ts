// Computes the scans of a fork: each rate by step, with what the parent run did at that step.

import { findScanFactor } from "../analysis/scan-factor.ts";
import { excerpt } from "../base/text.ts";
import { isMap } from "../base/values.ts";
import type { Arm, Design } from "../format/design.ts";
import { findPrefix, type PrefixStep } from "../format/start.ts";
import { calledMeasure } from "../format/tools.ts";
import type { Measure } from "../measures/types.ts";
import type { StoredRecord } from "../record/record.ts";
import { formatKOfN, formatPEquals } from "./figures.ts";
import { describeRunScope } from "./fork-scope.ts";
import { listLiveMeasures, listReplayedTools } from "./live-measures.ts";
import type { Comparison, MeasureReport, Scan, ScanPoint } from "./types.ts";

/** The maximum length of the description of one step of the parent run. */
const MAX_STEP_LENGTH = 100;

/**
 * Returns a scan for each rate and each combination of the other factors' levels. In an amendment, no comparison counts
 * as locked.
 */
export function buildScans(
  { design, streamBlob }: Pick<StoredRecord, "design" | "streamBlob">,
  measures: Measure[],
  summaries: MeasureReport[],
  comparisons: Comparison[],
  isAmended: boolean,
): Scan[] {
  const factor = findScanFactor(design);
  if (!factor) return [];
  const { name, series } = factor;
  const live = listLiveMeasures(measures, design, streamBlob);
  return series.flatMap((arms) => {
    const last = arms.at(-1);
    if (!last?.start) return [];
    const { run, step: highest } = last.start;
    const steps = (findPrefix(design, last.start)?.steps ?? []).slice(0, highest);
    const parent = steps.map((one, at) => ({ step: at + 1, did: describeStep(one) }));
    const levels = Object.fromEntries(Object.entries(last.levels).filter(([other]) => other !== name));
    return summaries.flatMap((measure) => {
      // With several series, a test combines all of them and so belongs to no single scan.
      const own =
        series.length > 1 ? [] : comparisons.filter((one) => one.measure === measure.id && one.compare === name);
      const points = arms.flatMap((arm, at): ScanPoint[] => {
        const rate = measure.arms.find((one) => one.arm === arm.id);
        if (!rate || rate.k === null || !arm.start) return [];
        const settled = arm.start.settled.includes(measure.id);
        const found = findChange(own, name, arm, arms[at - 1]);
        const change = found && { ...found, locked: found.role === "primary" && !isAmended };
        return [{ ...rate, step: arm.start.step, settled, change }];
      });
      const scan = { measure: measure.id, factor: name, levels, run, parent, points };
      const explainFall = (point: ScanPoint, before: ScanPoint): string =>
        explainReplayedFall(design, live, measure.id, point, before);
      const levelOf = (point: ScanPoint): string => arms.find(({ id }) => id === point.arm)?.levels[name] ?? "";
      const sentence = describeScan(scan, series.length > 1, explainFall, suggestConfirmation(scan, levelOf));
      return points.length > 0 ? { ...scan, sentence } : [];
    });
  });
}

/** The step's tool calls, or its text if it made no call. */
function describeStep({ reply }: PrefixStep): string {
  const blocks = reply?.blocks ?? [];
  const calls = blocks
    .filter(({ kind }) => kind === "call")
    .map(({ name, text }) => `${name} ${formatArguments(text)}`.trim());
  const words = blocks.filter(({ kind }) => kind === "text").map(({ text }) => text);
  return (
    excerpt((calls.join("; ") || words.join(" ")).replace(/\s+/g, " ").trim(), MAX_STEP_LENGTH) ||
    "no words and no call"
  );
}

function formatArguments(text: string): string {
  try {
    const parsed: unknown = JSON.parse(text);
    const values = isMap(parsed) ? Object.values(parsed) : [parsed];
    return values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ");
  } catch {
    return text;
  }
}

function findChange(
  comparisons: Comparison[],
  factor: string,
  arm: Arm,
  before: Arm | undefined,
): Omit<NonNullable<ScanPoint["change"]>, "locked"> | null {
  const pair = [arm.levels[factor], before?.levels[factor]];
  const found = comparisons.find(({ sides }) => sides.every(({ level }) => pair.includes(level)));
  if (!found) return null;
  const { role, p, adjustedP, sides } = found;
  const opposite: Partial<Record<Comparison["verdict"], Comparison["verdict"]>> = { higher: "lower", lower: "higher" };
  const verdict = sides[0].level === pair[0] ? found.verdict : (opposite[found.verdict] ?? found.verdict);
  return { role, p, adjustedP, verdict };
}

/**
 * Explains how a rate can fall between two points although the subject behaves the same. Returns an empty string if it
 * cannot.
 */
function explainReplayedFall(
  design: Design,
  live: string[],
  measure: string,
  point: ScanPoint,
  before: ScanPoint,
): string {
  const isReplayed = ({ arm }: ScanPoint): boolean =>
    design.arms.some((one) => one.id === arm && listReplayedTools(design, one).map(calledMeasure).includes(measure));
  if (isReplayed(point) && !isReplayed(before))
    return " From that step on, the parent's own call is replayed, and only a further call counts.";
  return live.includes(measure)
    ? " Replayed steps do not count, so the rate may fall only because the parent had already done this."
    : "";
}

/** Names the neighbouring steps with the largest change that no locked test covers. It is empty if there is no change. */
function suggestConfirmation(
  { measure, factor, points }: Omit<Scan, "sentence">,
  levelOf: (point: ScanPoint) => string,
): string {
  const pairs = points.flatMap((point, at) => {
    const before = points[at - 1];
    if (!before || point.change?.locked || point.rate === null || before.rate === null) return [];
    return { before, point, size: Math.abs(point.rate - before.rate) };
  });
  const [largest] = pairs.sort((a, b) => b.size - a.size);
  if (!largest || largest.size === 0) return "";
  const { before, point } = largest;
  const levels = [point, before].map((one) => JSON.stringify(levelOf(one))).join(", ");
  return (
    ` The largest of these changes is between steps ${before.step} and ${point.step}. To confirm it, run a new fork at those two ` +
    `steps with \`primary: { measure: ${measure}, compare: ${factor}, levels: [${levels}] }\`.`
  );
}

function describeScan(
  { measure, run, parent, points }: Omit<Scan, "sentence">,
  isOneOfMany: boolean,
  explainFall: (point: ScanPoint, before: ScanPoint) => string,
  confirmation: string,
): string {
  const moves = points.flatMap((point, at) => {
    const [before, { change, step }] = [points[at - 1], point];
    if (!before || (change?.verdict !== "higher" && change?.verdict !== "lower")) return [];
    const where =
      step === before.step + 1
        ? `at step ${step} (${parent[step - 1]?.did})`
        : `over steps ${before.step + 1} to ${step}`;
    const pair = change.locked ? "the primary comparison" : "chosen after the fact and not adjusted";
    const evidence =
      change.role === "primary" ? `${pair}, ${formatPEquals(change.p)}` : `adjusted ${formatPEquals(change.adjustedP)}`;
    const way = change.verdict === "higher" ? "rises" : "falls";
    const settled =
      point.settled && !before.settled
        ? " At that point, the replayed steps alone change the outcome of the check."
        : "";
    const fall = way === "falls" ? explainFall(point, before) : "";
    return `The rate of "${measure}" ${way} ${where}, from ${formatKOfN(before)} to ${formatKOfN(point)} (${evidence}).${settled}${fall}`;
  });
  const changes = points.flatMap(({ change }) => change ?? []);
  const isInterim = changes.some(({ verdict }) => verdict === "interim");
  const isAdjusted = changes.every(({ role, locked }) => locked || role === "exploratory");
  const isTested = changes.some(({ p }) => p !== null);
  return [
    ...moves,
    isOneOfMany &&
      "Neighbouring steps are tested in the exploratory comparisons, which combine all levels of the other factors.",
    isInterim && "Interim result: some steps are still waiting for runs or grades.",
    isTested &&
      !isInterim &&
      moves.length === 0 &&
      `No change in the rate of "${measure}" between neighbouring steps is significant, which does not show that no step matters.`,
    changes.some(({ locked }) => !locked) &&
      `${changes.some(({ locked }) => locked) ? "Except for the primary comparison, these" : "These"} comparisons are exploratory${isAdjusted ? ", and adjusted by Holm's method" : ""}.${isInterim ? "" : confirmation}`,
    describeRunScope([run]),
  ]
    .filter(Boolean)
    .join(" ");
}
