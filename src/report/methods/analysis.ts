// States the locked analysis in the report's methods.
import type { Design } from "../../format/design.ts";
import { lookLevels, lookUnit } from "../../format/looks.ts";
import { formatNameList } from "../figures.ts";

export function describePrimary({ analysis: { primary, groups, alpha, unit }, tasks }: Design): string {
  const observation = tasks.length > 0 ? ` Each ${unit} counts as one observation.` : "";
  const test = `The test is two-sided, with a significance level of ${alpha}.${observation}`;
  if (groups)
    return `the share of the "${groups[0]}" items that a run reached, compared with the share of the "${groups[1]}" items in the same run. ${test}`;
  if (!primary) return "none";
  const { measure, group, compare, levels, margin, better = "higher" } = primary;
  const within = primary.within.length > 0 ? `, within each level of ${formatNameList(primary.within)}` : "";
  const allowed =
    margin === undefined
      ? ""
      : ` "${levels[0]}" is no worse if the interval of the difference rules out a loss of ${margin}, where ${better} is better.`;
  return `${measure ?? `the count of "${group}" items`}, compared between ${compare} "${levels[0]}" and "${levels[1]}"${within}. ${test}${allowed}`;
}

export function describeLooks({ analysis }: Design): string | false {
  const { looks } = analysis;
  if (!looks) return false;
  const list = (numbers: number[]): string => formatNameList(numbers.map(String), numbers.length);
  return `The study is tested after ${list(looks)} ${lookUnit(analysis)}s, at ${list(lookLevels(analysis))}, and stops at the first clear answer.`;
}
