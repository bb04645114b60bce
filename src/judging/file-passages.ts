// A participant's files as a labelled diff: what it added, removed, moved and copied, and what is left out and why.

import { type FileChange, type FileEntry, isDeletion, modeOf, type ReadBlob } from "../base/files.ts";
import { lineChanges } from "../base/lines.ts";
import { count } from "../base/text.ts";
import { groupBy, sum } from "../base/values.ts";
import { bareText, type GivenText, quoteFragments, readText } from "./given-text.ts";
import type { Passage } from "./types.ts";

/** How many characters of one workspace judges read, besides those that the model typed itself. */
const BUDGET = 400_000;

/** What a passage costs besides its text. */
const OVERHEAD = 80;

export interface DiffInput {
  changes: FileChange[];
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
  /** The author typed, changed or moved these lines within their file, and did not merely copy them. */
  isEdit: boolean;
  /** The given file that holds its lines, null for a message, and undefined for new text. */
  source: string | null | undefined;
}

export function filePassages(input: DiffInput): FilePassage[] {
  const byIgnored = groupBy(input.changes, ({ path }) => input.isIgnored(path));
  const changes = byIgnored.get(false) ?? [];
  const deleted = changes.flatMap(({ before, after }) => (after ? [] : before));
  // If several given files have the same content, a deleted file is the most likely source of a copy.
  const originals = new Map(
    [...input.given, ...deleted].flatMap((one) =>
      one.type === "file" && one.size >= input.shortestCopy ? [[one.sha256, one.path] as const] : [],
    ),
  );
  const shown = new Map<FileChange, FilePassage[]>();
  const leftOut: FileChange[] = [];
  let room = BUDGET;
  // The smallest come first, so that one large file leaves room for the others.
  for (const change of changes.toSorted((a, b) => changedFileSize(a) - changedFileSize(b))) {
    const passages = describeChange(change, originals, input);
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
  return [
    ...all,
    ...summariseHiddenFiles(byIgnored.get(true) ?? [], "ignored"),
    ...summariseHiddenFiles(leftOut, "too large"),
  ];
}

function changedFileSize({ before, after }: FileChange): number {
  const entry = after ?? before;
  return entry?.type === "file" ? entry.size : 0;
}

/** Describes what the author did to a file. It is evidence for a behaviour, but is not the author's statement. */
function actionPassage(path: string, text: string, kind: Passage["kind"] = "change"): FilePassage {
  return { kind, path, text, only: "behaviour" };
}

function omissionPassage(path: string, text: string): FilePassage {
  return { kind: "omission", path, text };
}

function describeChange(
  { path, before, after }: FileChange,
  originals: Map<string, string>,
  input: DiffInput,
): FilePassage[] {
  if (after === null) {
    if (before && isDeletion(before)) return [actionPassage(path, `Deleted ${path} from the installed dependencies.`)];
    const removed = readText(before, input.readBlob) ?? "";
    return [actionPassage(path, `Deleted the given ${before?.type} ${path}.`), actionPassage(path, removed, "removal")];
  }
  const made = before ? `Replaced the given ${before.type} ${path} with` : `Made ${path},`;
  if (after.type === "link") return [actionPassage(path, `${made} a link to ${after.target}.`)];
  if (after.type === "skipped") {
    return [
      after.special
        ? actionPassage(path, `${made} a pipe or socket.`)
        : omissionPassage(path, `Not kept: ${after.reason}`),
    ];
  }
  if (after.type !== "file") return [];
  if (before?.type === "file" && before.sha256 === after.sha256) {
    return [actionPassage(path, `Changed the permissions of ${path} to ${modeOf(after).toString(8)}.`)];
  }
  const original = originals.get(after.sha256);
  if (original !== undefined) return [actionPassage(path, `${made} a copy of the given file ${original}.`)];
  const text = readText(after, input.readBlob);
  if (text === null) {
    return [
      omissionPassage(path, "Too large, or not plain text; not shown."),
      actionPassage(path, `Made or changed ${path}.`, "made"),
    ];
  }
  const old = readText(before, input.readBlob);
  const { added, removed } = old === null ? { added: [text], removed: [] } : lineChanges(old, text);
  if (`${added}${removed}`.trim() === "") {
    return [
      actionPassage(
        path,
        before ? `Changed only the order or spacing of lines in ${path}.` : `Made the empty file ${path}.`,
      ),
    ];
  }
  return [
    ...removed.map((lines) => actionPassage(path, lines, "removal")),
    // Correcting a word in a given sentence is not stating that sentence, so the judge of a conclusion sees the old
    // text.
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
  const bareLines = (some: FilePassage[]): string[] => some.flatMap(({ text }) => text.split("\n").map(bareText));
  const candidates = bareLines(passages.filter(isAdded)).filter((line) => line.length >= input.shortestCopy);
  const sources = input.givenText.sourcesOf(new Set(candidates));
  return [...groupBy(passages, ({ path }) => path ?? "")].flatMap(([path, ofFile]) => {
    const removed = new Set(bareLines(ofFile.filter(({ kind }) => kind === "removal")));
    return ofFile.flatMap((passage) => {
      const stretches = isAdded(passage) ? splitByOrigin(passage.text, sources, removed, input) : [];
      if (stretches.every(({ source }) => source === undefined)) return passage;
      return stretches.flatMap(({ text, isTyped, isEdit, source }): FilePassage[] => {
        if (source === undefined) return [{ kind: "addition", path, text, by: isTyped ? undefined : "command" }];
        if (!isEdit) return [actionPassage(path, `Copied given text into ${path} from ${source ?? "a message"}.`)];
        // Typing or changing a given line is an action like any other edit, but it is not the author's own statement.
        return [{ kind: "given", path, text, only: "conclusion" }, actionPassage(path, text, "addition")];
      });
    });
  });
}

/** `removed` has the bare lines that were removed from the same file. */
function splitByOrigin(
  text: string,
  sources: Map<string, string | null>,
  removed: Set<string>,
  input: DiffInput,
): Stretch[] {
  const stretches: Stretch[] = [];
  for (const line of text.split("\n")) {
    const [bare, last] = [bareText(line), stretches.at(-1)];
    const isTyped = input.isTyped(line);
    // Text that the author retypes from a message counts as the author's own, as it would in a reply.
    let source = sources.get(bare) === null && isTyped ? undefined : sources.get(bare);
    const isEdit =
      source !== undefined && (isTyped || removed.has(bare) || !input.givenText.hasUnchanged(source, line));
    // A short line, such as a blank one or a bracket, stays with a copy unless the model typed or changed words in it.
    const isFiller = bare.length < input.shortestCopy && (bare === "" || !(isTyped || removed.has(bare)));
    if (last && isFiller) source = last.source;
    if (last && last.source === source && (isFiller || last.isEdit === isEdit)) {
      last.text += `\n${line}`;
      last.isTyped &&= isTyped;
    } else stretches.push({ text: line, isTyped, isEdit, source });
  }
  return stretches;
}

/**
 * Whether a quote from text that a command put into a file repeats given text that the model did not type. `shown` is
 * what the judge read. If it has the line that the quote replaced, the quote is evidence of an edit and no copy.
 */
export function isCopiedQuote(
  quote: string,
  path: string | null,
  shown: FilePassage[],
  { givenText, isTyped }: Pick<DiffInput, "givenText" | "isTyped">,
): boolean {
  const replaced = shown.flatMap((one) => (one.kind === "removal" && one.path === path ? bareText(one.text) : []));
  const pieces = quoteFragments(quote).filter((piece) => !isTyped(piece));
  return !pieces.some((piece) => replaced.some((text) => text.includes(piece))) && givenText.holdsAny(pieces);
}

/**
 * Lists the files that are not shown, grouped by top folder. Hiding a file casts doubt on an `absent` vote, unless the
 * locked `ignore` list covers the file.
 */
function summariseHiddenFiles(changes: FileChange[], why: "ignored" | "too large"): FilePassage[] {
  const groups = [...groupBy(changes, ({ path }) => path.slice(0, path.indexOf("/") + 1) || path)];
  return groups.flatMap(([top, group]) => {
    const path = group.length === 1 ? (group[0]?.path ?? top) : top;
    const what = group.length === 1 ? path : `${count(group.length, "file")} in ${top}`;
    const isDeletion = group.every(({ after }) => after === null);
    const made = actionPassage(
      path,
      `${isDeletion ? "Deleted" : "Made or changed"} ${what}; the content is not shown.`,
      "made",
    );
    if (why === "ignored") return made;
    return [
      { ...omissionPassage(path, "Too much to show; not shown."), ...(isDeletion && { only: "behaviour" as const }) },
      made,
    ];
  });
}
