// The differences between two texts as people read them: changed lines with their numbers and the lines around them.
import { findUnchangedLines } from "./lines.ts";

export interface DiffLine {
  kind: "same" | "removed" | "added";
  /** The line without its line feed. */
  text: string;
  /** The line's number in each text, from 1. It is null if that text does not have the line. */
  before: number | null;
  after: number | null;
  /** This is the last line of its text, and no line feed follows it. */
  isUnterminated?: true;
}

/** Consecutive lines of a diff. */
export type Hunk = DiffLine[];

export const DIFF_SIGNS: Record<DiffLine["kind"], string> = { same: " ", removed: "-", added: "+" };

/**
 * Returns the changed lines, with `context` unchanged lines on each side. The comparison is exact, so the result is
 * empty only if the texts are equal. A moved line is both removed and added.
 */
export function diffHunks(before: string, after: string, context = 3): Hunk[] {
  const lines = alignLines(splitLines(before), splitLines(after));
  const ranges: { start: number; end: number }[] = [];
  for (const [index, { kind }] of lines.entries()) {
    if (kind === "same") continue;
    const [start, end] = [Math.max(0, index - context), index + context + 1];
    const last = ranges.at(-1);
    if (last && start <= last.end) last.end = end;
    else ranges.push({ start, end });
  }
  return ranges.map(({ start, end }) => lines.slice(start, end));
}

/** Each line keeps its line feed. */
function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function alignLines(oldLines: string[], newLines: string[]): DiffLine[] {
  const unchanged = findUnchangedLines(oldLines, newLines);
  const lines: DiffLine[] = [];
  const add = (kind: DiffLine["kind"], line = "", before: number | null, after: number | null): void => {
    if (line.endsWith("\n")) lines.push({ kind, text: line.slice(0, -1), before, after });
    else lines.push({ kind, text: line, before, after, isUnterminated: true });
  };
  let [oldAt, newAt] = [0, 0];
  while (oldAt < oldLines.length || newAt < newLines.length) {
    if (oldAt < oldLines.length && !unchanged.old.has(oldAt)) add("removed", oldLines[oldAt], ++oldAt, null);
    else if (!unchanged.new.has(newAt)) add("added", newLines[newAt], null, ++newAt);
    else add("same", oldLines[oldAt], ++oldAt, ++newAt);
  }
  return lines;
}
