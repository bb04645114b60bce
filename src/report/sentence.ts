// Describes a comparison in sentences. A result that is not significant is never called "no difference".
import type { ComparisonContext, ComparisonResult } from "../analysis/types.ts";
import { count } from "../base/text.ts";
import { formatThousands } from "../base/units.ts";
import { lookUnit } from "../format/looks.ts";
import {
  formatKOfN,
  formatMean,
  formatNameList,
  formatPEquals,
  formatRange,
  formatShare,
  formatSigned,
} from "./figures.ts";
import { describeMargin } from "./margin-wording.ts";
import type { Comparison, Side } from "./types.ts";

const TESTS: Record<Comparison["test"], string> = {
  fisher: "Fisher's exact test",
  stratified: "exact stratified test",
  permutation: "permutation test",
  "sign-flip": "sign-flip test",
};

export function describeComparison(comparison: ComparisonResult, context: ComparisonContext): string {
  const { sides, verdict, role } = comparison;
  const names = nameSides(comparison);
  if (verdict === "interim") return describeInterim(comparison);
  if (verdict === "untested") {
    const empty = names.filter((_, side) => sides[side]?.value === null);
    const part = context.hasTasks ? "task" : "stratum";
    const why = empty.length > 0 ? `no run with ${empty.join(" or ")} has a result` : `no ${part} has results for both`;
    return `The ${nameStatistic(comparison)} cannot be compared between ${names.join(" and ")}: ${why}.`;
  }
  const parts = [
    `The ${describeSides(comparison)} (${describeTest(comparison, context)}).`,
    describeTasks(comparison),
    describeVerdict(comparison, context),
    comparison.margin ? describeMargin(comparison, comparison.margin, names) : "",
    describeStop(comparison),
    describeScope(comparison, context),
    describeInterval(comparison),
    describeUnresolved(comparison),
    describeRetries(comparison),
    context.omitted > 0
      ? `The test leaves out ${count(context.omitted, "run")} with no result or with no run to compare against.`
      : "",
    describePooling(comparison, context),
    describeJudges(comparison, context),
    role === "exploratory" && verdict !== "inconclusive"
      ? "This result is exploratory, so confirm it in a new experiment."
      : "",
  ];
  return parts.filter(Boolean).join(" ");
}

/** No p-value is given, because stopping a study when the p-value looks good invalidates the test. */
function describeInterim(comparison: ComparisonResult): string {
  const { missing, p } = comparison;
  const awaited = [
    ...(missing.runs > 0 ? [`${count(missing.runs, "run")} to end`] : []),
    ...(missing.grades > 0 ? [`${count(missing.grades, "run")} to be graded`] : []),
  ];
  const waits = `Interim result: the verdict is waiting for ${formatNameList(awaited) || "the other exploratory comparisons"}.`;
  if (p !== null) return `${waits} So far, the ${describeSides(comparison)}.`;
  const between = nameSides(comparison).join(" and ");
  return `${waits} The ${nameStatistic(comparison)} cannot be compared between ${between} yet.`;
}

function describeStop({ stoppedAt, unit, role }: ComparisonResult): string {
  if (stoppedAt === null || role !== "primary") return "";
  return `The study stopped at its locked look after ${count(stoppedAt, lookUnit({ unit }))}. The level is that look's share of alpha, and a difference tends to be overstated at an early stop.`;
}

/** Returns `95% interval`, or the level that a margin or a look needs. */
export function nameInterval({ confidence }: ComparisonResult): string {
  return `${Number((100 * confidence).toPrecision(5))}% interval`;
}

/** Names each side as `factor=level`. */
export function nameSides({ compare, sides: [a, b] }: ComparisonResult): [string, string] {
  return [`${compare}=${a.level}`, `${compare}=${b.level}`];
}

function nameStatistic({ measure, group, groups, sides }: ComparisonResult): string {
  if (groups !== null) return "mean share of the items that a run reached";
  if (group !== null) return `mean count of "${group}" items per run`;
  return `${sides[0].k === null ? "mean" : "rate"} of "${measure}"`;
}

function describeSides(comparison: ComparisonResult): string {
  const { measure, sides } = comparison;
  const [a, b] = sides;
  const [first, second] = nameSides(comparison);
  const text = (side: Side): string =>
    formatSide(measure, side) + (side.k === null ? ` over ${count(side.n - side.unbounded, "run")}` : "");
  return `${nameStatistic(comparison)} was ${text(a)} for ${first} and ${text(b)} for ${second}`;
}

/** Returns `4 of 8` or a mean. With unresolved runs, it returns a range. */
export function formatSide(measure: string | null, { k, n, value, valueIfPositive, unresolved }: Side): string {
  if (k !== null) return formatKOfN({ k, n, unresolved });
  return formatRange(value, valueIfPositive, (size) => formatMean(measure, size));
}

function describeTest(
  { test, within, groups, tasks, p, resamples, adjustedP, adjustedFor }: ComparisonResult,
  context: ComparisonContext,
): string {
  const names = groups ? ["run"] : context.hasTasks && tasks === null ? ["task", ...within] : within;
  const over = tasks === null ? "" : ` over ${count(tasks.n, "task")}`;
  const strata = names.length > 0 ? ` within each ${formatNameList(names)}` : "";
  const adjusted =
    adjustedFor === 0 ? "" : `; adjusted for ${count(adjustedFor, "comparison")}, ${formatPEquals(adjustedP)}`;
  const sampled = resamples === null ? "" : ` on ${count(resamples, "random reassignment")}`;
  return `${TESTS[test]}${over}${strata}${sampled}, ${formatPEquals(p)}${adjusted}`;
}

function describeTasks(comparison: ComparisonResult): string {
  if (comparison.tasks === null) return "";
  const { n, higher, lower } = comparison.tasks;
  const [first, second] = nameSides(comparison);
  const rest = `${second} scored higher on ${formatThousands(lower)}, and they tied on ${formatThousands(n - higher - lower)}`;
  return `${first} scored higher on ${count(higher, "task")}, ${rest}.`;
}

function describeVerdict(comparison: ComparisonResult, context: ComparisonContext): string {
  const { verdict, smallestP, adjustedFor, unit, tasks, alpha } = comparison;
  const { reachable, withheld, isConfounded, isShared } = context;
  if (verdict !== "inconclusive")
    return `The result is significantly ${verdict} for ${nameSides(comparison)[0]}, at the ${alpha} level.`;
  if (withheld || isConfounded || !isShared || comparison.dependsOnRetries)
    return "The result is inconclusive, which does not show that the two are equal.";
  const reading = `The difference is not significant at the ${alpha} level, which does not show that the two are equal.`;
  if (!reachable) {
    const adjusted = adjustedFor === 0 ? "" : " before adjustment";
    return `${reading} With so few ${unit}s, no result could have been significant: even the most extreme one gives ${formatPEquals(smallestP)}${adjusted}.`;
  }
  const needed = Math.floor(Math.log2(2 / alpha)) + 1;
  const isShort = tasks !== null && tasks.higher + tasks.lower < needed;
  return isShort
    ? `${reading} The arms must differ on at least ${needed} tasks for any result to be significant.`
    : reading;
}

function describeScope({ tasks }: ComparisonResult, { hasTasks }: ComparisonContext): string {
  if (!hasTasks) return "";
  return tasks === null
    ? "This test applies only to these tasks, and says nothing about other tasks."
    : `This test treats the ${count(tasks.n, "task")} as a sample of similar tasks.`;
}

/** The sentence without the difference, its interval and the verdict on a margin, for a place where those have just been printed. */
export function sentenceAfterInterval(comparison: Comparison): string {
  const { margin } = comparison;
  const verdict = margin ? `${describeMargin(comparison, margin, nameSides(comparison))} ` : "";
  const sentence = comparison.sentence.replace(verdict, "");
  const given = describeInterval(comparison);
  return given === "" ? sentence : sentence.replace(given, describeIntervalLimits(comparison));
}

function describeInterval(comparison: ComparisonResult): string {
  const { interval, measure, sides } = comparison;
  if (interval === null) return "";
  const { low, high } = interval;
  const ends = formatRange(low, high, sides[0].k === null ? (size) => formatMean(measure, size) : formatShare);
  return `The difference is ${formatDifference(comparison)}, and its ${nameInterval(comparison)} is ${ends}. ${describeIntervalLimits(comparison)}`;
}

function describeIntervalLimits({ interval, verdict, sides, dependsOnRetries }: ComparisonResult): string {
  const excludesZero = interval !== null && (interval.low > 0 || interval.high < 0);
  const isBounded = sides.every(({ unbounded }) => unbounded === 0);
  const disagrees = isBounded && !dependsOnRetries && excludesZero === (verdict === "inconclusive");
  const limits = "The interval is approximate and is not adjusted for multiple comparisons.";
  return disagrees
    ? `${limits} The interval and the test disagree here, and only the test decides whether there is a difference.`
    : limits;
}

/** The difference with its sign, or its range if there are unresolved runs. */
export function formatDifference({ difference, range, measure, sides }: ComparisonResult): string {
  const write = sides[0].k === null ? (size: number): string => formatMean(measure, size) : formatShare;
  return formatRange(range?.least ?? difference, range?.most ?? difference, (value) => formatSigned(value, write));
}

function describePooling(comparison: ComparisonResult, { unpooled, isConfounded }: ComparisonContext): string {
  if (comparison.pooled.length === 0) return "";
  const pools = `The test pools the levels of ${formatNameList(comparison.pooled)}`;
  if (unpooled === null) return `${pools}, so any variation between those levels counts as noise.`;
  const { difference, range, p } = unpooled;
  const within =
    p === null
      ? "No level has results for both sides"
      : `Within those levels, the difference is ${formatDifference({ ...comparison, difference, range })} (${formatPEquals(p)})`;
  return `${pools}, and the two sides have a different mix of them. ${within}${isConfounded ? ", so the verdict is inconclusive" : ""}.`;
}

function describeUnresolved({ sides: [a, b], measure, groups, margin, dependsOnUnresolved }: ComparisonResult): string {
  const unresolved = a.unresolved + b.unresolved;
  if (unresolved === 0) return "";
  const test = margin ? "the result of the test of a difference" : "the verdict";
  const effect = `${dependsOnUnresolved ? "could" : "would not"} change ${test}${margin ? ", and they count against both verdicts on the margin" : ""}`;
  const runs = groups
    ? `${count(a.unresolved, "run")} for the first group and ${formatThousands(b.unresolved)} for the second`
    : count(unresolved, "run");
  if (a.unbounded + b.unbounded > 0) {
    return `The figures leave out ${runs} whose value is unknown and could be any number. The missing values ${effect}.`;
  }
  const lowest = a.k === null && measure !== null ? "the lowest possible value" : "negative";
  return `The result is unresolved in ${runs}. The ranges cover every possible result, and the p-value counts an unresolved result as ${lowest}. Resolving these runs ${effect}.`;
}

function describeRetries(comparison: ComparisonResult): string {
  const { unevenRetries, dependsOnRetries, verdict } = comparison;
  if (unevenRetries === null) return "";
  const [first, second] = nameSides(comparison);
  const uneven = `A reply or an attempt was thrown away and repeated in ${count(unevenRetries[0], "run")} for ${first} and ${formatThousands(unevenRetries[1])} for ${second}, which differ by more than chance.`;
  if (dependsOnRetries) return `${uneven} The difference does not hold with those runs unresolved.`;
  return verdict === "inconclusive" ? uneven : `${uneven} The verdict also holds with those runs unresolved.`;
}

function describeJudges({ judges }: ComparisonResult, { isShared }: ComparisonContext): string {
  if (judges.length === 0) return "";
  if (judges.length === 1) return "Grading was not independent: the only judge is from a model family under study.";
  if (isShared) return "Grading was not independent, but each judge's votes alone give the same verdict.";
  const each = judges.map(({ judge, verdict }) => `${judge}: ${verdict}`).join(", ");
  return `Grading was not independent, and the judges' separate verdicts do not all match the panel's (${each}), so the verdict is inconclusive.`;
}
