// The table of a scan: the rate at each step of the parent run.
import { count } from "../../base/text.ts";
import { formatKOfN, formatPEquals, formatRange } from "../figures.ts";
import type { Results, Scan, ScanPoint } from "../types.ts";
import { compactTable, type ReportCell, type ReportPart, section } from "./parts.ts";

const HEADER = ["step", "what the parent did", "", "runs", "rate", "95% interval", "change from the row above"];

export const SCAN_LEGEND =
  "The rate at each step comes from new runs that replay the parent run up to that step and then continue.";

export function scanParts({ scans }: Results): ReportPart[] {
  const parts = scans.flatMap((scan) => {
    const rows = scan.points.map((point, at): ReportCell[] => {
      const { step, rate, low, ifPositive, n } = point;
      const figures =
        n === 0
          ? ["-", "-", "-"]
          : [formatKOfN(point), formatRange(rate, ifPositive.rate), formatRange(low, ifPositive.high)];
      return [
        `${step}`,
        describeParentAction(scan, at),
        { bar: rate, most: ifPositive.rate },
        ...figures,
        describePointChange(point),
      ];
    });
    return section(scanName(scan), [compactTable(HEADER, rows)], 3);
  });
  return [...parts, { text: SCAN_LEGEND, tone: "aside" }];
}

export function scanName({ measure, levels }: Scan): string {
  return [measure, ...Object.entries(levels).map(([factor, level]) => `${factor}: ${level}`)].join(", ");
}

/** Says what the parent did at a point. Skipped steps are mentioned, because any of them may cause a change. */
export function describeParentAction({ parent, points }: Scan, at: number): string {
  const step = points[at]?.step ?? 0;
  const skipped = step - (points[at - 1]?.step ?? step) - 1;
  const did = parent[step - 1]?.did ?? "nothing yet";
  return skipped > 0 ? `${count(skipped, "other step")}, then ${did}` : did;
}

function describePointChange({ change, settled, ungraded, notObservable }: ScanPoint): string {
  const isDecided = change && change.p !== null && change.verdict !== "interim";
  const p =
    change?.role === "primary"
      ? `${change.locked ? "primary comparison" : "chosen after the fact"}, ${formatPEquals(change.p)}`
      : `adjusted ${formatPEquals(change?.adjustedP ?? null)}`;
  return [
    change && (isDecided ? `${change.verdict} (${p})` : change.verdict),
    settled && "the replayed steps alone change the outcome",
    ungraded > 0 && `${ungraded} ungraded`,
    notObservable > 0 && `${notObservable} not observable`,
  ]
    .filter(Boolean)
    .join("; ");
}
