// Release 1.0 computed the interval of a difference in rates as if no unresolved run had been positive.
import { newcombe } from "../../stats/index.ts";

interface Compared {
  test: string;
  difference: number | null;
  sides: [{ k: number | null; n: number }, { k: number | null; n: number }];
}

/** The interval that release 1.0 gave for a comparison. Null if it gave none, or if the lock is of a later format. */
export function format1Interval(
  lock: { format: number },
  { test, difference, sides: [a, b] }: Compared,
): { low: number; high: number } | null {
  if (lock.format !== 1 || test !== "fisher" || difference === null) return null;
  const { low, high } = newcombe({ k1: a.k ?? 0, n1: a.n, k2: b.k ?? 0, n2: b.n });
  return { low, high };
}
