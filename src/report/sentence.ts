// A comparison in plain words. A result that is not significant is never called "no difference".
import { count } from "../base/text.ts";
import { grouped } from "../base/units.ts";
import { amount, listed, pEquals, share, signed } from "./figures.ts";
import type { Comparison, Side } from "./types.ts";

type Figures = Omit<Comparison, "sentence">;

interface Context {
  alpha: number;
  /** How many comparisons Holm's method ran over. */
  family: number;
  omitted: number;
  reachable: boolean;
  /** It is significant only as long as the unresolved runs count as not reached. */
  withheld: boolean;
  /** Every judge alone comes to the panel's verdict. */
  isShared: boolean;
}

const TESTS = { fisher: "Fisher's exact test", stratified: "exact stratified test", permutation: "permutation test" };

export function sentenceOf(comparison: Figures, context: Context): string {
  const { compare, sides, verdict, role } = comparison;
  const [a, b] = sides;
  if (verdict === "untested") {
    const empty = sides.filter(({ n }) => n === 0).map(({ level }) => `"${level}"`);
    const why = empty.length > 0 ? `no run with ${empty.join(" or ")} has a result` : "no stratum has results for both";
    return `${subjectOf(comparison)} cannot be compared between ${compare} "${a.level}" and "${b.level}": ${why}.`;
  }
  const parts = [
    `${subjectOf(comparison)} was ${sideIn(comparison, a)} with ${compare} "${a.level}" and ` +
      `${sideIn(comparison, b)} with "${b.level}" (${evidenceOf(comparison, context)}).`,
    readingOf(comparison, context),
    intervalOf(comparison),
    unresolvedIn(comparison),
    context.omitted > 0 ? `${count(context.omitted, "run")} could not be compared, for lack of results.` : "",
    judgesOf(comparison, context),
    role === "exploratory" && verdict !== "inconclusive" ? "This is exploratory: confirm it in a new experiment." : "",
  ];
  return parts.filter(Boolean).join(" ");
}

function subjectOf({ measure, group, test }: Figures): string {
  if (group !== null) return `The mean count of "${group}" items per run`;
  return `The ${test === "permutation" ? "mean" : "rate"} of "${measure}"`;
}

function sideIn({ measure }: Figures, { k, n, value }: Side): string {
  if (k !== null) return `${grouped(k)} of ${grouped(n)}`;
  return `${amount(measure, value ?? 0)} over ${count(n, "run")}`;
}

function evidenceOf({ test, within, p, resamples, adjustedP }: Figures, { family }: Context): string {
  const strata = within.length > 0 ? ` within ${listed(within)}` : "";
  const adjusted = adjustedP === null ? "" : `; adjusted for ${count(family, "comparison")}, ${pEquals(adjustedP)}`;
  const sampled = resamples === null ? "" : ` on ${count(resamples, "random reassignment")}`;
  return `${TESTS[test]}${strata}${sampled}, ${pEquals(p)}${adjusted}`;
}

function readingOf({ verdict, sides, smallestP, adjustedP }: Figures, context: Context): string {
  const { alpha, reachable, withheld, isShared } = context;
  if (verdict !== "inconclusive")
    return `It is significantly ${verdict} with "${sides[0].level}", at the ${alpha} level.`;
  if (withheld || !isShared) return "This is inconclusive, which does not show that the two are alike.";
  const reading = `That is not significant at the ${alpha} level, which does not show that the two are alike.`;
  if (reachable) return reading;
  const adjusted = adjustedP === null ? "" : " before adjustment";
  return `${reading} With so few runs no result could have been: the most extreme gives ${pEquals(smallestP)}${adjusted}.`;
}

function intervalOf({ difference, interval, verdict }: Figures): string {
  if (interval === null) return "";
  const { low, high } = interval;
  const clash = verdict === "inconclusive" && (low > 0 || high < 0) ? ", and only the test decides" : "";
  const range = `${share(low)} to ${share(high)}`;
  return `The difference is ${signed(difference)}; its approximate, unadjusted 95% interval is ${range}${clash}.`;
}

function unresolvedIn({ sides: [a, b], dependsOnUnresolved }: Figures): string {
  const unresolved = a.unresolved + b.unresolved;
  if (unresolved === 0) return "";
  const effect = dependsOnUnresolved ? "could change the verdict" : "would not change the verdict";
  return `The figures take unresolved results in ${count(unresolved, "run")} as not reached; settling them ${effect}.`;
}

function judgesOf({ judges }: Figures, { isShared }: Context): string {
  if (judges.length === 0) return "";
  if (judges.length === 1) return "Grading was not independent: the one judge is of a family under study.";
  if (isShared) return "Grading was not independent; each judge alone comes to this verdict.";
  const each = judges.map(({ judge, verdict }) => `${judge}: ${verdict}`).join(", ");
  return `Grading was not independent, and not every judge alone comes to the panel's verdict (${each}), so nothing is claimed.`;
}
