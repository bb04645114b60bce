// What a subject changed in its workspace, as a diff of bounded size.
import { type FileChange, type FileEntry, modeOf, type ReadBlob } from "../base/files.ts";
import { matchIgnorePatterns } from "../base/ignore-list.ts";
import { diffHunks, type Hunk } from "../base/line-diff.ts";
import { sum } from "../base/values.ts";
import type { Arm } from "../format/design.ts";
import { type Event, SUBJECT } from "../format/events.ts";
import { readText } from "../judging/given-text.ts";
import type { StoredRecord } from "../record/record.ts";
import { workspaceOf } from "../record/workspaces.ts";
import type { FileDiff, WorkspaceDiff } from "./failure-types.ts";

const MAX_FILES = 20;
/** The files of one run share this many lines. */
const MAX_LINES = 300;
const MAX_LINE_LENGTH = 300;

/** Returns null if the attempt has no final listing. */
export function diffWorkspace({ design, readBlob }: StoredRecord, arm: Arm, events: Event[]): WorkspaceDiff | null {
  const workspace = workspaceOf(arm, events, SUBJECT);
  if (workspace === null) return null;
  const isIgnored = matchIgnorePatterns(design.measures.ignore);
  const changes = workspace.changes.filter(({ path }) => !isIgnored(path));
  // Edits to given files come first, because a build can add many files that would otherwise crowd them out.
  const listed = changes.toSorted((a, b) => RANKS[a.kind] - RANKS[b.kind]).slice(0, MAX_FILES);
  return {
    files: shareLines(
      listed.map((change) => diffFile(change, readBlob)),
      MAX_LINES,
    ),
    omittedFiles: changes.length - listed.length,
    ignoredFiles: workspace.changes.length - changes.length,
  };
}

const RANKS: Record<FileChange["kind"], number> = { changed: 0, added: 1, deleted: 2 };

/** Shortens the diffs to `most` lines in all. What a short diff does not need of its share goes to the longer ones. */
export function shareLines(files: FileDiff[], most: number): FileDiff[] {
  const shares = new Map<FileDiff, number>();
  let left = most;
  for (const file of files.toSorted((a, b) => countLines(a.hunks) - countLines(b.hunks))) {
    const share = Math.min(countLines(file.hunks), Math.floor(left / (files.length - shares.size)));
    shares.set(file, share);
    left -= share;
  }
  return files.map((file) => {
    let room = shares.get(file) ?? 0;
    const omittedLines = file.omittedLines + countLines(file.hunks) - room;
    const hunks = file.hunks.flatMap((hunk) => {
      const kept = hunk.slice(0, room).map((line) => ({ ...line, text: shorten(line.text) }));
      room -= kept.length;
      return kept.length > 0 ? [kept] : [];
    });
    return { ...file, hunks, omittedLines };
  });
}

function countLines(hunks: Hunk[]): number {
  return sum(hunks.map(({ length }) => length));
}

function shorten(line: string): string {
  return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH - 1)}…` : line;
}

function diffFile({ kind, path, before, after }: FileChange, readBlob: ReadBlob): FileDiff {
  const [oldText, newText] = [before, after].map((entry) => (entry ? readText(entry, readBlob) : ""));
  if (typeof oldText !== "string" || typeof newText !== "string") {
    return { path, kind, hunks: [], omittedLines: 0, note: describeEntry(newText === null ? after : before) };
  }
  const hunks = diffHunks(oldText, newText);
  return { path, kind, hunks, omittedLines: 0, note: hunks.length > 0 ? null : describeEqualTexts(before, after) };
}

function describeEntry(entry: FileEntry | null): string {
  if (entry?.type === "link") return `a link to ${entry.target}`;
  return entry?.type === "skipped" ? `not kept: ${entry.reason}` : "not text, or too large to compare";
}

function describeEqualTexts(before: FileEntry | null, after: FileEntry | null): string {
  if (before?.type !== "file" || after?.type !== "file") return "an empty file";
  if (before.sha256 !== after.sha256) return "only bytes that are not text differ";
  return `mode ${modeOf(before).toString(8)} became ${modeOf(after).toString(8)}`;
}
