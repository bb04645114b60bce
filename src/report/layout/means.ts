// The columns of a table of means per run.
import { formatThousands } from "../../base/units.ts";
import { formatMean } from "../figures.ts";
import type { TallyReport } from "../types.ts";

type Column = [measure: TallyReport["id"], heading: string];

export const COUNT_COLUMNS: Column[] = [
  ["turns", "turns"],
  ["steps", "steps"],
  ["tool-calls", "tool calls"],
  ["idle-turns", "idle"],
  ["refusals", "refusals"],
  ["files-made", "files"],
  ["network-attempts", "web"],
  ["tokens", "tokens"],
];
const COLUMNS: Column[] = [...COUNT_COLUMNS, ["seconds", "time"], ["cost", "cost"]];

export const MEAN_HEADINGS = COLUMNS.map(([, heading]) => heading);

export function meanCells(tallies: TallyReport[], columns = COLUMNS): string[] {
  return columns.map(([measure]) => {
    const tally = tallies.find(({ id }) => id === measure);
    if (tally === undefined || tally.mean === null) return tally?.unknown ? "unknown" : "-";
    const unit = measure === "cost" || measure === "seconds" ? measure : null;
    return formatMean(unit, tally.mean) + (tally.unknown > 0 ? ` (${formatThousands(tally.unknown)} unknown)` : "");
  });
}
