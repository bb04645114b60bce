// Shows the judges' rates beside the rates that the user's own labels give.
import { formatThousands } from "../../base/units.ts";
import { groupBy } from "../../base/values.ts";
import { formatKOfN, formatNameList, formatRange } from "../figures.ts";
import type { CorrectedFigures, Correction, Results, Summary } from "../types.ts";
import { findPrimary } from "./answer.ts";
import type { ReportCell, ReportPart } from "./parts.ts";

/** If the first screen would have more rows than this, it pools the arms, and then leaves out measures. */
const MAX_ROWS = 8;

const REASONS: Record<NonNullable<Correction["withheld"]>, string> = {
  ungraded: "grading is not finished",
  "too-few": "too few of the runs are labelled",
  "not-random":
    'the labelled runs are not known to be a random draw. Use "pinspect labels export --sample N" without --seed, and label every row',
};

/** The corrections of the primary measure for the first screen, or of all measures if there is no primary comparison. */
export function leadingCorrectionParts(results: Results): ReportPart[] {
  const primary = findPrimary(results);
  const groups = primary?.groups ?? [primary?.group];
  const isPrimary = ({ measure }: Correction): boolean =>
    measure === primary?.measure ||
    results.measures.some(({ id, group }) => id === measure && group !== null && groups.includes(group));
  const own = results.corrections.filter((correction) => !primary || isPrimary(correction));
  const isByArm = own.length * (own[0]?.arms.length ?? 0) <= MAX_ROWS;
  return correctionParts(own.slice(0, MAX_ROWS), results, isByArm);
}

export function correctionParts(corrections: Correction[], { measures, unit }: Results, isByArm = true): ReportPart[] {
  return [...groupBy(corrections, ({ labels }) => labels)].flatMap(([name, own]): ReportPart[] => {
    const rows = own.flatMap((correction) => {
      const locked = measures.find(({ id }) => id === correction.measure);
      if (!locked || correction.withheld) return [];
      const arms = isByArm && correction.arms.length > 1 ? correction.arms : [];
      return [
        [locked.id, "all arms", ...correctionCells(locked, correction)],
        ...arms.map((arm, at) => ["", arm.arm, ...correctionCells(locked.arms[at] ?? locked, arm)]),
      ];
    });
    const scope =
      unit === "task" ? " Its interval treats the runs as independent, so it applies only to these tasks." : "";
    const notes = [...groupBy(own, ({ withheld }) => withheld)].map(([reason, some]) =>
      reason === null
        ? `The corrected rate estimates what the label set "${name}" would give on all runs. It changes no verdict.${scope}`
        : `The label set "${name}" gives no corrected rate for ${formatNameList(some.map(({ measure }) => `"${measure}"`))}, because ${REASONS[reason]}.`,
    );
    const table = { header: ["measure", "arm", "by the judges", "corrected", "labels"], rows };
    return [...(rows.length > 0 ? [table] : []), { text: notes.join(" "), tone: "aside" }];
  });
}

function correctionCells(
  locked: Summary,
  { rate, rateIfPositive, low, high, labelled }: CorrectedFigures,
): ReportCell[] {
  const judged =
    locked.k === null || locked.n === 0
      ? "-"
      : { text: formatKOfN(locked), interval: formatRange(locked.low, locked.ifPositive.high) };
  const corrected =
    rate === null
      ? "needs labels for both verdicts"
      : { text: formatRange(rate, rateIfPositive), interval: formatRange(low, high) };
  return [judged, corrected, formatThousands(labelled)];
}
