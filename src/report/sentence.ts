// A comparison in plain words. A result that is not significant is never called "no difference".
import { count } from "../base/text.ts";
import { grouped } from "../base/units.ts";
import { amount, listed, pEquals, runsText, share, signed, span } from "./figures.ts";
import type { Comparison, Side } from "./types.ts";

type Figures = Omit<Comparison, "sentence">;

interface Context {
  alpha: number;
  hasTasks: boolean;
  omitted: number;
  reachable: boolean;
  /** It is significant, but not however the unresolved runs are settled. */
  withheld: boolean;
  /** The test within the pooled factors, if the sides have unequal shares of their levels. */
  unpooled: Pick<Comparison, "difference" | "range" | "p"> | null;
  /** It is significant, and that test is not. */
  isConfounded: boolean;
  /** Every judge alone comes to the panel's verdict. */
  isShared: boolean;
}

const TESTS: Record<Comparison["test"], string> = {
  fisher: "Fisher's exact test",
  stratified: "exact stratified test",
  permutation: "permutation test",
  "sign-flip": "sign-flip test",
};

export function sentenceOf(comparison: Figures, context: Context): string {
  const { compare, sides, verdict, role } = comparison;
  const [a, b] = sides;
  if (verdict === "interim") return interimOf(comparison);
  if (verdict === "untested") {
    const empty = sides.filter(({ value }) => value === null).map(({ level }) => `"${level}"`);
    const part = context.hasTasks ? "task" : "stratum";
    const why = empty.length > 0 ? `no run with ${empty.join(" or ")} has a result` : `no ${part} has results for both`;
    return `The ${subjectOf(comparison)} cannot be compared between ${compare} "${a.level}" and "${b.level}": ${why}.`;
  }
  const parts = [
    `The ${figuresOf(comparison)} (${evidenceOf(comparison, context)}).`,
    leaningsOf(comparison),
    readingOf(comparison, context),
    questionOf(comparison, context),
    intervalOf(comparison),
    unresolvedIn(comparison),
    context.omitted > 0 ? `${count(context.omitted, "run")} could not be compared, for lack of results.` : "",
    poolingOf(comparison, context),
    judgesOf(comparison, context),
    role === "exploratory" && verdict !== "inconclusive" ? "This is exploratory: confirm it in a new experiment." : "",
  ];
  return parts.filter(Boolean).join(" ");
}

/** It gives no p, since a study that is stopped when p looks good is no test. */
function interimOf(comparison: Figures): string {
  const { missing, compare, sides, p } = comparison;
  const awaited = [
    ...(missing.runs > 0 ? [`${count(missing.runs, "run")} to end`] : []),
    ...(missing.grades > 0 ? [`${count(missing.grades, "run")} to be graded`] : []),
  ];
  const waits = `it waits for ${listed(awaited) || "the comparisons that it is adjusted with"}`;
  if (p !== null) return `Interim, with no verdict: ${waits}. So far, the ${figuresOf(comparison)}.`;
  const between = `${compare} "${sides[0].level}" and "${sides[1].level}"`;
  return `Interim, with no verdict: the ${subjectOf(comparison)} cannot yet be compared between ${between}; ${waits}.`;
}

function subjectOf({ measure, group, sides }: Figures): string {
  if (group !== null) return `mean count of "${group}" items per run`;
  return `${sides[0].k === null ? "mean" : "rate"} of "${measure}"`;
}

function figuresOf(comparison: Figures): string {
  const { compare, measure, sides } = comparison;
  const [a, b] = sides;
  const text = (side: Side): string =>
    sideText(measure, side) + (side.k === null ? ` over ${count(side.n - side.unbounded, "run")}` : "");
  return `${subjectOf(comparison)} was ${text(a)} with ${compare} "${a.level}" and ${text(b)} with "${b.level}"`;
}

/** `4 of 8` or a mean; with unresolved runs, their range. */
export function sideText(measure: string | null, { k, n, value, valueIfPositive, unresolved }: Side): string {
  if (k !== null) return runsText({ k, n, unresolved });
  return span(value, valueIfPositive, (size) => amount(measure, size));
}

function evidenceOf({ test, within, tasks, p, resamples, adjustedP, adjustedFor }: Figures, context: Context): string {
  const names = context.hasTasks && tasks === null ? ["task", ...within] : within;
  const over = tasks === null ? "" : ` over ${count(tasks.n, "task")}`;
  const strata = names.length > 0 ? ` within ${listed(names)}` : "";
  const adjusted = adjustedFor === 0 ? "" : `; adjusted for ${count(adjustedFor, "comparison")}, ${pEquals(adjustedP)}`;
  const sampled = resamples === null ? "" : ` on ${count(resamples, "random reassignment")}`;
  return `${TESTS[test]}${over}${strata}${sampled}, ${pEquals(p)}${adjusted}`;
}

function leaningsOf({ tasks, sides }: Figures): string {
  if (tasks === null) return "";
  const { n, higher, lower } = tasks;
  const rest = `lower on ${grouped(lower)} and the same on ${grouped(n - higher - lower)}`;
  return `With "${sides[0].level}" it was higher on ${count(higher, "task")}, ${rest}.`;
}

function readingOf({ verdict, sides, smallestP, adjustedFor, unit, tasks }: Figures, context: Context): string {
  const { alpha, reachable, withheld, isConfounded, isShared } = context;
  if (verdict !== "inconclusive")
    return `It is significantly ${verdict} with "${sides[0].level}", at the ${alpha} level.`;
  if (withheld || isConfounded || !isShared) return "This is inconclusive, which does not show that the two are alike.";
  const reading = `That is not significant at the ${alpha} level, which does not show that the two are alike.`;
  if (!reachable) {
    const adjusted = adjustedFor === 0 ? "" : " before adjustment";
    return `${reading} With so few ${unit}s no result could have been: the most extreme gives ${pEquals(smallestP)}${adjusted}.`;
  }
  const needed = Math.floor(Math.log2(2 / alpha)) + 1;
  const isShort = tasks !== null && tasks.higher + tasks.lower < needed;
  return isShort ? `${reading} It takes at least ${needed} tasks that differ.` : reading;
}

function questionOf({ unit, compare }: Figures, { hasTasks }: Context): string {
  if (!hasTasks) return "";
  return unit === "task"
    ? `The question was whether ${compare} tends one way on tasks like these.`
    : `The question was whether ${compare} matters on these tasks, which says nothing of other tasks.`;
}

/** For a place where the difference and its interval have just been given. */
export function sentenceAfterInterval(comparison: Comparison): string {
  const given = intervalOf(comparison);
  const note = `The interval is approximate and unadjusted${clashIn(comparison)}.`;
  return given === "" ? comparison.sentence : comparison.sentence.replace(given, note);
}

function intervalOf(comparison: Figures): string {
  const { interval, measure, sides } = comparison;
  if (interval === null) return "";
  const { low, high } = interval;
  const clash = clashIn(comparison);
  const ends = span(low, high, sides[0].k === null ? (size) => amount(measure, size) : share);
  return `The difference is ${differenceText(comparison)}; its approximate, unadjusted 95% interval is ${ends}${clash}.`;
}

function clashIn({ interval, verdict, sides }: Figures): string {
  const isApart = interval !== null && (interval.low > 0 || interval.high < 0);
  const isBounded = sides.every(({ unbounded }) => unbounded === 0);
  return isBounded && isApart === (verdict === "inconclusive") ? ", and only the test decides" : "";
}

/** Signed; with unresolved runs, its range. */
export function differenceText({ difference, range, measure, sides }: Figures): string {
  const write = sides[0].k === null ? (size: number): string => amount(measure, size) : share;
  return span(range?.least ?? difference, range?.most ?? difference, (value) => signed(value, write));
}

function poolingOf(comparison: Figures, { unpooled, isConfounded }: Context): string {
  if (comparison.pooled.length === 0) return "";
  const pools = `The test pools the levels of ${listed(comparison.pooled)}`;
  if (unpooled === null) return `${pools}, so what they change counts as noise.`;
  const { difference, range, p } = unpooled;
  const within =
    p === null
      ? "none of them has results for both"
      : `within them the difference is ${differenceText({ ...comparison, difference, range })} (${pEquals(p)})`;
  return `${pools}, of which the sides have unequal shares; ${within}${isConfounded ? ", so nothing is claimed" : ""}.`;
}

function unresolvedIn({ sides: [a, b], group, dependsOnUnresolved }: Figures): string {
  const unresolved = a.unresolved + b.unresolved;
  if (unresolved === 0) return "";
  const effect = dependsOnUnresolved ? "could change the verdict" : "would not change the verdict";
  const runs = count(unresolved, "run");
  if (a.unbounded + b.unbounded > 0) {
    return `The figures leave out ${runs} whose value is unresolved and has no bounds; knowing it ${effect}.`;
  }
  const lowest = a.k === null && group === null ? "at their lowest" : "as not reached";
  return `Ranges span the unresolved results in ${runs}, and p takes them ${lowest}; settling them ${effect}.`;
}

function judgesOf({ judges }: Figures, { isShared }: Context): string {
  if (judges.length === 0) return "";
  if (judges.length === 1) return "Grading was not independent: the one judge is of a family under study.";
  if (isShared) return "Grading was not independent; each judge alone comes to this verdict.";
  const each = judges.map(({ judge, verdict }) => `${judge}: ${verdict}`).join(", ");
  return `Grading was not independent, and not every judge alone comes to the panel's verdict (${each}), so nothing is claimed.`;
}
