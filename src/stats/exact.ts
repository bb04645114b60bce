import { sum } from "../base/values.ts";
import { binomial, CERTAIN_ZERO, convolve, hypergeometric, massAt } from "./distribution.ts";
import {
  assertInput,
  checkInteger,
  checkLevel,
  checkList,
  checkProbability,
  checkTable,
  type TwoByTwoTable,
} from "./input.ts";

/** Tables this close in probability are equally likely. */
const TIE = 1 + 1e-7;

/** Fisher's exact test, two-sided: the probability of all tables no likelier than the observed one. */
export function fisher(table: TwoByTwoTable): { p: number } {
  return stratifiedExact({ strata: [table] });
}

/** The same test for the sum of `k1` over strata, with each stratum's margins fixed. */
export function stratifiedExact({ strata }: { strata: readonly TwoByTwoTable[] }): { p: number } {
  checkList("strata", strata);
  assertInput(strata.length > 0, "strata must hold at least one table.");
  for (const table of strata) checkTable(table, 0);
  const total = strata.reduce(
    (all, { k1, n1, k2, n2 }) => convolve(all, hypergeometric(n1, n2, k1 + k2)),
    CERTAIN_ZERO,
  );
  const observed = massAt(total, sum(strata.map(({ k1 }) => k1)));
  return { p: sum(total.mass.filter((mass) => mass <= observed * TIE)) / sum(total.mass) };
}

/** The chance that Fisher's test gives p < alpha, for two arms of equal size with true rates `p1` and `p2`. */
export function fisherPower(inputs: { nPerArm: number; p1: number; p2: number; alpha?: number }): { power: number } {
  const { nPerArm: n, p1, p2, alpha = 0.05 } = inputs;
  checkInteger("nPerArm", n, 1, 100_000);
  checkProbability("p1", p1);
  checkProbability("p2", p2);
  checkLevel("alpha", alpha);
  const a = binomial(n, p1, 1e-16);
  const b = binomial(n, p2, 1e-16);
  let power = 0;
  for (let total = a.first + b.first; total < a.first + a.mass.length + b.first + b.mass.length - 1; total++) {
    const critical = lastRejected(n, total, alpha);
    for (let k = a.first; k < a.first + a.mass.length; k++) {
      if (Math.min(k, total - k) <= critical) power += massAt(a, k) * massAt(b, total - k);
    }
  }
  return { power: Math.min(1, power) };
}

/** The largest count in the smaller arm that is significant. Equal arms make p twice the lower tail. */
export function lastRejected(n: number, total: number, alpha: number): number {
  const { first, mass } = hypergeometric(n, n, total, alpha * 1e-14);
  let tail = 0;
  let at = 0;
  for (; at < mass.length; at++) {
    tail += mass[at] ?? 0;
    if (2 * tail * (1 + 1e-12) >= alpha) break;
  }
  return first + at - 1;
}
