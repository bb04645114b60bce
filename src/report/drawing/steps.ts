// Draws a scan: the rate at each step, next to what the parent run did at that step.
import { describeParentAction, SCAN_LEGEND, scanName } from "../layout/scans.ts";
import type { Scan, ScanPoint } from "../types.ts";
import { type ChartEntry, drawBars, SHARE_TICKS } from "./bars.tsx";
import { buildRateBar } from "./shares.ts";
import type { SvgFigure } from "./sheet.tsx";

/** The targets of a scan's links in the viewer. */
export interface ScanLinks {
  /** The list of an arm's runs, with their results on the measure. */
  arm(id: string, measure: string): string;
  /** The last replayed step in one of the arm's runs, or null if none has started. */
  forkPoint(arm: string): string | null;
}

/** `index` gives each scan of a result its own file name. */
export function scanFigure(scan: Scan, index: number, links?: ScanLinks): SvgFigure {
  const entries = scan.points.map((point, at): ChartEntry => {
    const { arm, step } = point;
    const text = describeParentAction(scan, at) + describePointNotes(point);
    const forkPoint = links?.forkPoint(arm);
    const runs = links && {
      href: links.arm(arm, scan.measure),
      "aria-label": `The runs that start after step ${step}`,
    };
    return {
      text,
      link: forkPoint ? { href: forkPoint, "aria-label": `Step ${step} in a transcript: ${text}` } : undefined,
      bars: [{ ...buildRateBar(`step ${step}`, point), link: runs }],
    };
  });
  const sections = [{ heading: `What ${scan.run} did`, colour: "slate", entries }];
  return {
    name: `rate-by-step-${index + 1}`,
    title: `Rate by step: ${scanName(scan)}`,
    subtitle: `${SCAN_LEGEND} The 95% intervals use Wilson’s method. This result applies only to run ${scan.run}.`,
    draw: (width) => drawBars({ sections, columns: ["runs", "share", "interval"], ticks: SHARE_TICKS }, width),
  };
}

function describePointNotes({ change, settled }: ScanPoint): string {
  const way = change?.verdict === "higher" ? "rises" : change?.verdict === "lower" ? "falls" : null;
  const marks = [
    way && `the rate ${way} here in ${change?.locked ? "the primary" : "an exploratory"} comparison`,
    settled && "the replayed steps alone change the outcome",
  ].filter(Boolean);
  return marks.length > 0 ? ` (${marks.join("; ")})` : "";
}
