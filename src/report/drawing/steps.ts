// A fork's rate against the step, beside what the parent did there.
import { didText, SCAN_LEGEND, scanName } from "../layout/scans.ts";
import type { Scan, ScanPoint } from "../types.ts";
import { drawBars, type Entry, SHARES } from "./bars.tsx";
import { barOf } from "./shares.ts";
import type { Sheet } from "./sheet.tsx";

/** `place` tells the scans of one result apart. */
export function stepsSheet(scan: Scan, place: number): Sheet {
  const entries = scan.points.map((point, at): Entry => {
    return { text: didText(scan, at) + marksOn(point), bars: [barOf(`step ${point.step}`, point)] };
  });
  const sections = [{ heading: `What ${scan.run} did`, colour: "slate", entries }];
  return {
    name: `rate-by-step-${place + 1}`,
    title: `Rate by step: ${scanName(scan)}`,
    subtitle: `${SCAN_LEGEND} The 95% intervals use Wilson’s method. This result applies only to run ${scan.run}.`,
    draw: (width) => drawBars({ sections, columns: ["runs", "share", "interval"], ticks: SHARES }, width),
  };
}

function marksOn({ change, settled }: ScanPoint): string {
  const way = change?.verdict === "higher" ? "rises" : change?.verdict === "lower" ? "falls" : null;
  const marks = [
    way && `the rate ${way} here in ${change?.locked ? "the primary" : "an exploratory"} comparison`,
    settled && "the replayed steps alone change the outcome",
  ].filter(Boolean);
  return marks.length > 0 ? ` (${marks.join("; ")})` : "";
}
