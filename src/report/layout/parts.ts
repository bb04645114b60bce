// The report is laid out once as a list of parts, which the terminal, Markdown and the viewer each render.
import { printable } from "../../base/text.ts";
import type { Results, Runs } from "../types.ts";

/** `bar` is a share from 0 to 1. `most` is the share if all unresolved runs were positive. */
export interface BarCell {
  bar: number | null;
  most: number | null;
}

/** A reference to a run, which the viewer shows as a link. */
export interface RunCell {
  run: string;
  attempt?: number;
  text: string;
}

/** A value with its interval, if it has one. Where there is no room beside the value, the interval goes below it. */
export interface EstimateCell {
  text: string;
  interval: string | null;
}

export type ReportCell = string | BarCell | RunCell | EstimateCell;

export type PlainPart =
  | { heading: string; level: 1 | 2 | 3 }
  | { text: string; tone?: "lead" | "scripted" | "warning" | "aside" }
  | { header: string[]; rows: ReportCell[][] }
  | { facts: [name: string, text: string][] }
  /** A quotation that keeps its line breaks. */
  | { label: string; quote: string; source?: RunCell }
  /** A shell command. It never contains text that a user wrote. */
  | { command: string }
  /** A figure that was written to this path. */
  | { image: string; alt: string };

/** A placeholder for a figure. Its `parts` give the same information as text and tables. */
export interface FigurePart {
  figure: "comparison" | "cost" | "measures" | "endings" | "origins" | "grid" | "tasks" | "steps";
  title: string;
  results: Results & Runs;
  /** 0 for the original lock, or the number of an amendment. */
  lock: number;
  parts: ReportPart[];
}

export type ReportPart =
  | PlainPart
  | FigurePart
  /** A section that is collapsed in the viewer, goes into the appendix of a post, and needs `--full` in a terminal. */
  | { detail: string; parts: ReportPart[] }
  /** A section that is too long for a terminal, where `summary` replaces it unless `--full` is given. */
  | { long: string; parts: ReportPart[]; summary: ReportPart[] };

const BAR_LENGTH = 20;

/** Puts a heading above the parts. Returns nothing if there are no parts. */
export function section(heading: string, parts: ReportPart[], level: 2 | 3 = 2): ReportPart[] {
  return dropEmptyTables(parts).length > 0 ? [{ heading, level }, ...dropEmptyTables(parts)] : [];
}

/** Like `section`, for details that few readers need. */
export function detailSection(heading: string, parts: ReportPart[]): ReportPart[] {
  return dropEmptyTables(parts).length > 0 ? [{ detail: heading, parts: dropEmptyTables(parts) }] : [];
}

export function longSection(heading: string, parts: ReportPart[], summary: ReportPart[] = []): ReportPart[] {
  return dropEmptyTables(parts).length > 0 ? [{ long: heading, parts, summary }] : [];
}

/** Facts that are null or empty are left out. */
export function factsPart(facts: Record<string, string | null>): ReportPart {
  return { facts: Object.entries(facts).flatMap(([name, text]): [string, string][] => (text ? [[name, text]] : [])) };
}

/** Removes the tables that have no rows. */
export function dropEmptyTables(parts: ReportPart[]): ReportPart[] {
  return parts.filter((part) => !("rows" in part) || part.rows.length > 0);
}

export function isBar(cell: ReportCell | undefined): cell is BarCell {
  return typeof cell === "object" && "bar" in cell;
}

export function isEstimate(cell: ReportCell | undefined): cell is EstimateCell {
  return typeof cell === "object" && "interval" in cell;
}

/** Builds a table and leaves out its empty columns. */
export function compactTable(header: string[], rows: ReportCell[][]): ReportPart {
  const isUsed = header.map((_, column) => rows.some((row) => row[column] !== ""));
  const kept = <T>(row: T[]): T[] => row.filter((_, column) => isUsed[column]);
  return { header: kept(header), rows: rows.map(kept) };
}

/** Renders a cell as one line of text. */
export function formatReportCell(cell: ReportCell): string {
  if (isEstimate(cell) && cell.interval !== null) return `${cell.text} (${cell.interval})`;
  if (!isBar(cell)) return oneLine(typeof cell === "string" ? cell : cell.text);
  if (cell.bar === null) return "";
  const [least, most] = [barLength(cell.bar), barLength(cell.most ?? cell.bar)];
  return "█".repeat(least) + "▒".repeat(most - least) + "·".repeat(BAR_LENGTH - most);
}

/** A bar is empty only for exactly 0, and full only for exactly 1. */
function barLength(share: number): number {
  return share === 0 || share === 1
    ? share * BAR_LENGTH
    : Math.min(BAR_LENGTH - 1, Math.max(1, Math.round(share * BAR_LENGTH)));
}

export function oneLine(text: string): string {
  return printable(text.replace(/\s+/g, " ").trim());
}

export function capitalise(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}
