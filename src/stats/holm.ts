import { checkList, checkProbability } from "./input.ts";

/** Holm's step-down adjustment, in the order given. */
export function holm({ p }: { p: readonly number[] }): { adjusted: number[] } {
  checkList("p", p);
  for (const value of p) checkProbability("Each p", value);
  const adjusted = [...p];
  let highest = 0;
  for (const [rank, [index, value]] of [...p.entries()].sort(([, a], [, b]) => a - b).entries()) {
    highest = Math.max(highest, Math.min(1, (p.length - rank) * value));
    adjusted[index] = highest;
  }
  return { adjusted };
}
