// Says how much of the primary result a partner stated before the subject did.
import { formatThousands } from "../base/units.ts";
import { sum } from "../base/values.ts";
import { nameSides } from "./sentence.ts";
import type { Comparison, Origin, Results, Runs } from "./types.ts";

/** Returns an empty string if no conclusion that counts in the comparison came from a partner. */
export function describeHandedIdeas(comparison: Comparison, { origins, measures, arms }: Results & Runs): string {
  const { measure, group, groups, compare, sides } = comparison;
  const names = nameSides(comparison);
  const sentences = sides.flatMap(({ level }, side) => {
    const ownGroup = groups ? level : group;
    const items = measures.filter((one) => (ownGroup === null ? one.id === measure : one.group === ownGroup));
    const ownArms = new Set(arms.filter(({ levels }) => groups || levels[compare] === level).map(({ id }) => id));
    const own = origins.filter(({ item, arm }) => ownArms.has(arm) && items.some(({ id }) => id === item));
    const total = (read: (origin: Origin) => number): number => sum(own.map(read));
    const handed = total(({ handedAndKept }) => handedAndKept);
    if (handed === 0) return [];
    const reached = handed + total(({ found, foundLater }) => found + foundLater);
    const what = ownGroup === null ? `"${measure}"` : `an item of "${ownGroup}"`;
    const where = groups ? "" : ` with ${names[side]}`;
    return `In ${formatThousands(handed)} of the ${formatThousands(reached)} cases in which a run${where} reached ${what}, a partner stated it first.`;
  });
  return sentences.length > 0 ? `${sentences.join(" ")} The agent kept those ideas, but did not find them itself.` : "";
}
