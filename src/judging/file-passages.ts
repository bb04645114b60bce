// A participant's files as a labelled diff: what it added, removed, moved and copied, and what is left out and why.

import { type Change, type FileEntry, modeOf, type ReadBlob } from "../base/files.ts";
import { lineChanges } from "../base/lines.ts";
import { count } from "../base/text.ts";
import { groupBy, sum } from "../base/values.ts";
import { bareText, type GivenText, readText } from "./given-text.ts";
import type { Passage } from "./types.ts";

/** How many characters of one workspace judges read, besides those that the model typed itself. */
const BUDGET = 400_000;

/** What a passage costs besides its text. */
const OVERHEAD = 80;

export interface DiffInput {
  changes: Change[];
  /** The files that were there before, and any that a partner passed on. */
  given: FileEntry[];
  givenText: GivenText;
  /** Whether the model itself put out this text, in a message or in the arguments of a call. */
  isTyped(text: string): boolean;
  isIgnored(path: string): boolean;
  /** A line with fewer letters and digits is too short to have been copied from anywhere in particular. */
  shortestCopy: number;
  readBlob: ReadBlob;
}

export type FilePassage = Pick<Passage, "kind" | "path" | "text" | "only" | "by">;

/** Consecutive added lines of one origin. */
interface Stretch {
  text: string;
  isTyped: boolean;
  /** The given file that holds its lines, null for a message, and undefined for new text. */
  source: string | null | undefined;
}

export function filePassages(input: DiffInput): FilePassage[] {
  const byIgnored = groupBy(input.changes, ({ path }) => input.isIgnored(path));
  const changes = byIgnored.get(false) ?? [];
  const deleted = changes.flatMap(({ before, after }) => (after ? [] : before));
  // Of the given files with one content, a deleted one is the likelier source of a copy.
  const originals = new Map(
    [...input.given, ...deleted].flatMap((one) =>
      one.type === "file" && one.size >= input.shortestCopy ? [[one.sha256, one.path] as const] : [],
    ),
  );
  const shown = new Map<Change, FilePassage[]>();
  const leftOut: Change[] = [];
  let room = BUDGET;
  // The smallest come first, so that one large file leaves room for the others.
  for (const change of changes.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const passages = describe(change, originals, input);
    const untyped = passages.filter(({ kind, by }) => by || (kind !== "file" && kind !== "addition"));
    const cost = sum(untyped.map(({ text }) => text.length + OVERHEAD));
    if (cost > room) leftOut.push(change);
    else room -= cost;
    shown.set(change, leftOut.at(-1) === change ? passages.filter((one) => !untyped.includes(one)) : passages);
  }
  const all = withoutCopiedLines(
    changes.flatMap((change) => shown.get(change) ?? []),
    input,
  );
  return [...all, ...summarise(byIgnored.get(true) ?? [], "ignored"), ...summarise(leftOut, "too large")];
}

function sizeOf({ before, after }: Change): number {
  const entry = after ?? before;
  return entry?.type === "file" ? entry.size : 0;
}

/** Something that the author did to a file. It is evidence for a behaviour, and no statement of the author's. */
function act(path: string, text: string, kind: Passage["kind"] = "change"): FilePassage {
  return { kind, path, text, only: "behaviour" };
}

function omission(path: string, text: string): FilePassage {
  return { kind: "omission", path, text };
}

function describe({ path, before, after }: Change, originals: Map<string, string>, input: DiffInput): FilePassage[] {
  if (after === null) {
    const removed = readText(before, input.readBlob) ?? "";
    return [act(path, `Deleted the given ${before?.type} ${path}.`), act(path, removed, "removal")];
  }
  const made = before ? `Replaced the given ${before.type} ${path} with` : `Made ${path},`;
  if (after.type === "link") return [act(path, `${made} a link to ${after.target}.`)];
  if (after.type === "skipped") {
    return [after.special ? act(path, `${made} a pipe or socket.`) : omission(path, `Not kept: ${after.reason}`)];
  }
  if (after.type !== "file") return [];
  if (before?.type === "file" && before.sha256 === after.sha256) {
    return [act(path, `Changed the permissions of ${path} to ${modeOf(after).toString(8)}.`)];
  }
  const original = originals.get(after.sha256);
  if (original !== undefined) return [act(path, `${made} a copy of the given file ${original}.`)];
  const text = readText(after, input.readBlob);
  if (text === null) {
    return [omission(path, "Too large, or not plain text; not shown."), act(path, `Made or changed ${path}.`, "made")];
  }
  const old = readText(before, input.readBlob);
  const { added, removed } = old === null ? { added: [text], removed: [] } : lineChanges(old, text);
  if (`${added}${removed}`.trim() === "") {
    return [
      act(path, before ? `Changed only the order or spacing of lines in ${path}.` : `Made the empty file ${path}.`),
    ];
  }
  return [
    ...removed.map((lines) => act(path, lines, "removal")),
    // To correct a word of a given sentence is not to say it, so the judge of a conclusion sees what was replaced.
    ...(added.length > 0 ? removed : []).map(
      (text): FilePassage => ({ kind: "given", path, text, only: "conclusion" }),
    ),
    ...added.map((text): FilePassage => {
      const by = text.split("\n").every(input.isTyped) ? undefined : "command";
      return { kind: old === null ? "file" : "addition", path, text, by };
    }),
  ];
}

/** Takes the lines that were given out of what the author added, and says where they came from. */
function withoutCopiedLines(passages: FilePassage[], input: DiffInput): FilePassage[] {
  const isAdded = ({ kind }: FilePassage): boolean => kind === "file" || kind === "addition";
  const lines = passages.filter(isAdded).flatMap(({ text }) => text.split("\n").map(bareText));
  const sources = input.givenText.sourcesOf(new Set(lines.filter((line) => line.length >= input.shortestCopy)));
  return passages.flatMap((passage) => {
    const path = passage.path ?? "";
    const stretches = isAdded(passage) ? stretchesOf(passage.text, sources, input) : [];
    if (stretches.every(({ source }) => source === undefined)) return passage;
    return stretches.flatMap(({ text, isTyped, source }): FilePassage[] => {
      if (source === undefined) return [{ kind: "addition", path, text, by: isTyped ? undefined : "command" }];
      if (!isTyped) return [act(path, `Copied given text into ${path} from ${source ?? "a message"}.`)];
      // To type such a line is an act, like any other edit, but it is not the author's own statement.
      return [{ kind: "given", path, text, only: "conclusion" }, act(path, text, "addition")];
    });
  });
}

function stretchesOf(text: string, sources: Map<string, string | null>, input: DiffInput): Stretch[] {
  const stretches: Stretch[] = [];
  for (const line of text.split("\n")) {
    const [bare, last] = [bareText(line), stretches.at(-1)];
    const isTyped = input.isTyped(line);
    // To repeat a message in one's own typing is to take it up, as a reply may.
    let source = sources.get(bare) === null && isTyped ? undefined : sources.get(bare);
    // A short line, such as a blank one or a bracket, stays with a copy unless the model typed words in it.
    const isFiller = bare.length < input.shortestCopy && (bare === "" || !isTyped);
    if (last && isFiller) source = last.source;
    if (last && last.source === source && (source === undefined || isFiller || last.isTyped === isTyped)) {
      last.text += `\n${line}`;
      last.isTyped &&= isTyped;
    } else stretches.push({ text: line, isTyped, source });
  }
  return stretches;
}

/** Names files that are not shown, by their first folder. Only the locked `ignore` list leaves no doubt. */
function summarise(changes: Change[], why: "ignored" | "too large"): FilePassage[] {
  const groups = [...groupBy(changes, ({ path }) => path.slice(0, path.indexOf("/") + 1) || path)];
  return groups.flatMap(([top, group]) => {
    const path = group.length === 1 ? (group[0]?.path ?? top) : top;
    const what = group.length === 1 ? path : `${count(group.length, "file")} in ${top}`;
    const isDeletion = group.every(({ after }) => after === null);
    const made = act(path, `${isDeletion ? "Deleted" : "Made or changed"} ${what}; the content is not shown.`, "made");
    if (why === "ignored") return made;
    return [
      { ...omission(path, "Too much to show; not shown."), ...(isDeletion && { only: "behaviour" as const }) },
      made,
    ];
  });
}
