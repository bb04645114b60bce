// Chooses the pairs of levels to compare.
import type { Design, Primary } from "../format/design.ts";
import { findScanFactor } from "./scan-factor.ts";

export type Contrast = Pick<Primary, "compare" | "levels" | "within">;

/** The maximum number of pairs for one factor. With more, no exploratory comparison could be significant. */
export const MAX_PAIRS = 8;

/**
 * Lists the primary pair of levels, and then each level against its factor's first level, within all other factors. In
 * a scan, each step is compared with the previous step instead.
 */
export function listContrasts(design: Design): Contrast[] {
  const { factors } = design;
  const { primary } = design.analysis;
  const scan = findScanFactor(design);
  const varied = factors.filter(({ levels }) => levels.length > 1);
  const others = varied.flatMap(({ name: compare, levels: [base = "", ...rest] }) => {
    const within = varied.map(({ name }) => name).filter((name) => name !== compare);
    if (compare === scan?.name) {
      return scan.levels
        .slice(1)
        .map((level, at): Contrast => ({ compare, levels: [level, scan.levels[at] ?? ""], within }));
    }
    return rest.slice(0, MAX_PAIRS).map((level): Contrast => ({ compare, levels: [level, base], within }));
  });
  if (primary === null) return others;
  const { compare, levels, within } = primary;
  const isPrimary = (one: Contrast) => one.compare === compare && one.levels.every((level) => levels.includes(level));
  return [{ compare, levels, within }, ...others.filter((one) => !isPrimary(one))];
}
