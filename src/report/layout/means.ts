// The columns of a table of means per run.
import { formatThousands } from "../../base/units.ts";
import { formatMean } from "../figures.ts";
import type { TallyReport } from "../types.ts";

const COLUMNS: [TallyReport["id"], string][] = [
  ["turns", "turns"],
  ["steps", "steps"],
  ["tool-calls", "tool calls"],
  ["idle-turns", "idle"],
  ["refusals", "refusals"],
  ["files-made", "files"],
  ["network-attempts", "web"],
  ["tokens", "tokens"],
  ["seconds", "time"],
  ["cost", "cost"],
];

export const MEAN_HEADINGS = COLUMNS.map(([, heading]) => heading);

export function meanCells(tallies: TallyReport[]): string[] {
  return COLUMNS.map(([measure]) => {
    const tally = tallies.find(({ id }) => id === measure);
    if (tally === undefined || tally.mean === null) return tally?.unknown ? "unknown" : "-";
    const unit = measure === "cost" || measure === "seconds" ? measure : null;
    return formatMean(unit, tally.mean) + (tally.unknown > 0 ? ` (${formatThousands(tally.unknown)} unknown)` : "");
  });
}
