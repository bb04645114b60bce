// The tables of results by task and of pass@k.
import { count } from "../../base/text.ts";
import { formatNameList } from "../figures.ts";
import {
  describeTaskTable,
  formatTaskCell,
  formatTaskGap,
  listTaskMeasures,
  listTaskRows,
  PASS_K_LEGEND,
  passKRows,
  type TaskRow,
} from "../task-rows.ts";
import type { MeasureReport, Results } from "../types.ts";
import { compactTable, type ReportPart, section } from "./parts.ts";

/** A table lists all tasks if there are at most this many, and otherwise only the first `SHORT_LIST`. */
const MAX_FULL_LIST = 30;
const SHORT_LIST = 20;
const MAX_TABLES = 3;
/** With more arms than this, only the highest and the lowest arm of each task are shown. */
const MAX_ARM_COLUMNS = 6;

export function taskParts(results: Results): ReportPart[] {
  const ranked = listTaskMeasures(results);
  const others = ranked.slice(MAX_TABLES).map(({ id }) => id);
  const rest: ReportPart = {
    text: `Use "--json" for the results by task of ${formatNameList(others)}.`,
    tone: "aside",
  };
  return [...ranked.slice(0, MAX_TABLES).flatMap(tableParts), ...(others.length > 0 ? [rest] : [])];
}

export function passKParts(results: Results): ReportPart[] {
  const rows = passKRows(results);
  if (rows.length === 0) return [];
  return [
    { header: ["measure", "arm", "k", "tasks", "pass@k", "95% interval", "pass^k", "95% interval"], rows },
    { text: PASS_K_LEGEND, tone: "aside" },
  ];
}

function tableParts(measure: MeasureReport): ReportPart[] {
  const rows = listTaskRows(measure);
  const shown = rows.length > MAX_FULL_LIST ? rows.slice(0, SHORT_LIST) : rows;
  const arms = measure.arms.map(({ arm }) => arm);
  const isWide = arms.length > MAX_ARM_COLUMNS;
  const cellsOf = ({ cells, gap }: TaskRow): string[] => {
    const textOf = (arm = ""): string => formatTaskCell(cells.find((cell) => cell.arm === arm));
    const size = gap ? formatTaskGap(measure, gap) : "";
    if (arms.length <= 2) return [...cells.map(formatTaskCell), size, gap?.higher ?? ""];
    if (!isWide) return [...cells.map(formatTaskCell), size];
    return [...[gap?.higher, gap?.lower].map((arm) => (arm ? `${arm}: ${textOf(arm)}` : "-")), size];
  };
  const gapHeader = arms.length <= 2 ? ["difference", "higher"] : ["largest difference"];
  const header = isWide ? ["highest", "lowest", "difference"] : [...arms, ...gapHeader];
  const more: ReportPart = {
    text: `Use "--json" to see ${count(rows.length - shown.length, "more task")}.`,
    tone: "aside",
  };
  return section(
    `Task by task: ${measure.id}`,
    [
      { text: describeTaskTable(measure, rows) },
      compactTable(
        ["task", ...header],
        shown.map((row) => [row.task, ...cellsOf(row)]),
      ),
      ...(shown.length < rows.length ? [more] : []),
    ],
    3,
  );
}
