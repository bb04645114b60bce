// Compares two texts line by line.

import { diffArrays } from "diff";

/** Each string is a group of consecutive lines. */
export interface LineChanges {
  added: string[];
  removed: string[];
}

/** Aligning more moved or repeated lines than this takes too long, so the whole text then counts as changed. */
const MAX_EDITS = 2000;

/** A moved line is both removed and added. Line endings, trailing spaces and blank lines are ignored. */
export function lineChanges(before: string, after: string): LineChanges {
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const trim = (lines: string[]): string[] => lines.map((line) => line.trimEnd());
  const unchanged = findUnchangedLines(trim(oldLines), trim(newLines));
  return { added: groupChangedLines(newLines, unchanged.new), removed: groupChangedLines(oldLines, unchanged.old) };
}

/** Returns the indexes of the lines that both texts have in the same order. An empty string matches nothing. */
export function findUnchangedLines(oldLines: string[], newLines: string[]): Record<"old" | "new", Set<number>> {
  // A line that only one text has cannot be aligned, and leaving such lines out makes most comparisons quick.
  const [oldShared, newShared] = [sharedLines(oldLines, newLines), sharedLines(newLines, oldLines)];
  const unchanged = { old: new Set<number>(), new: new Set<number>() };
  let [oldAt, newAt] = [0, 0];
  for (const { count, added, removed } of align(oldShared, newShared)) {
    if (!added && !removed) {
      for (const { index } of oldShared.slice(oldAt, oldAt + count)) unchanged.old.add(index);
      for (const { index } of newShared.slice(newAt, newAt + count)) unchanged.new.add(index);
    }
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }
  return unchanged;
}

interface IndexedLine {
  text: string;
  index: number;
}

function sharedLines(lines: string[], others: string[]): IndexedLine[] {
  const known = new Set(others);
  return lines.map((text, index) => ({ text, index })).filter(({ text }) => text && known.has(text));
}

function align(
  oldLines: IndexedLine[],
  newLines: IndexedLine[],
): { count: number; added: boolean; removed: boolean }[] {
  const textsOf = (lines: IndexedLine[]): string[] => lines.map(({ text }) => text);
  return diffArrays(textsOf(oldLines), textsOf(newLines), { maxEditLength: MAX_EDITS }) ?? [];
}

function groupChangedLines(lines: string[], unchanged: Set<number>): string[] {
  const groups: string[][] = [[]];
  for (const [index, line] of lines.entries()) {
    if (!unchanged.has(index)) groups.at(-1)?.push(line);
    else if (groups.at(-1)?.length) groups.push([]);
  }
  return groups.map((group) => group.join("\n")).filter((text) => text.trim() !== "");
}
