// A participant's files as passages: what it wrote, what else it did to them, and what is left out and why.
import { type FileChange, type FileEntry, modeOf, type ReadBlob } from "../../../base/files.ts";
import { groupBy } from "../../../base/values.ts";
import type { Workspace } from "../../../record/workspaces.ts";
import type { Passage } from "../types.ts";
import { type Act, type Copy, copyActs, deletionActs, removalActs } from "./acts.ts";
import { type Evidence, keysToFind, phrasesIn, piecesOf } from "./authorship.ts";
import { toolFolderOf } from "./content.ts";
import { type Draft, draftsOf, type Written } from "./drafts.ts";
import type { GivenText } from "./given.ts";
import { Typed } from "./typed.ts";
import { hashesOf } from "./words.ts";

export interface Author {
  name: string;
  /** All that its model put out. */
  typed: string[];
  /** The messages that it was sent. */
  messages: string[];
  /** Files that it was given before those that the workspace names. */
  earlier: FileEntry[];
}

export interface Blobs {
  readBlob: ReadBlob;
  givenText: GivenText;
}

type Entry = Pick<Passage, "kind" | "path" | "text" | "only" | "unread">;

const LEFT_OUT: Record<NonNullable<Draft["leftOut"]>["why"], Pick<Passage, "text" | "unread">> = {
  generated: { text: "Written by a program; not shown." },
  compiled: { text: "Compiled code or binary data; not shown." },
  media: { text: "A picture or recording; not shown.", unread: "media" },
  document: { text: "Not plain text; not shown.", unread: "text" },
  size: { text: "Too large; not shown.", unread: "text" },
};

/** `workspace` is null if it was lost. */
export function filePassages(author: Author, workspace: Workspace | null, blobs: Blobs): Passage[] {
  const lost: Entry = { kind: "omission", path: null, text: "The files could not be kept.", unread: "text" };
  return (workspace ? entriesOf(author, workspace, blobs) : [lost])
    .filter(({ text }) => text.trim() !== "")
    .map((entry) => ({ ...entry, places: ["files"], participant: author.name, call: null }));
}

function entriesOf(author: Author, { given, files, changes }: Workspace, { readBlob, givenText }: Blobs): Entry[] {
  if (changes.length === 0) return [];
  const sources = [...given, ...author.earlier];
  const typed = new Typed(author.typed);
  const { copies, written, others } = sorted(changes, sources, typed);
  const drafts = draftsOf(written, typed, readBlob);
  const wanted = new Set<number>();
  for (const { added } of drafts) for (const key of added.flatMap(keysToFind)) wanted.add(key);
  const hits = givenText.find(wanted, sources, author.messages);
  const pathWords = new Set(hits.size > 0 ? sources.flatMap(({ path }) => hashesOf(path)) : []);
  const evidence = { typed, hits, isInPath: (hash: number) => pathWords.has(hash) };

  const movedFrom = new Set(copies.map(({ from }) => from));
  const deleted = changes.flatMap(({ path, before, after }) => (after || movedFrom.has(path) ? [] : before));
  const elsewhere = drafts.flatMap(({ added }) => added).join("\n");
  const acts = [...copyActs(copies, changes), ...deletionActs(deleted, files, elsewhere, readBlob)];
  return [
    ...drafts.flatMap((draft) => writing(draft, evidence)),
    ...acts.map(actEntry),
    ...others,
    ...omissions(drafts),
  ];
}

interface Sorted {
  copies: Copy[];
  written: Written[];
  others: Entry[];
}

/** Parts the files that have to be read from those of which the listing tells all. */
function sorted(changes: FileChange[], given: FileEntry[], typed: Typed): Sorted {
  const deleted = changes.flatMap(({ before, after }) => (after ? [] : before));
  // Of given files with one content, a deleted one is the likelier source.
  const givenAt = new Map(
    [...given, ...deleted].flatMap((one) => (one.type === "file" ? [[one.sha256, one.path]] : [])),
  );
  const copies: Copy[] = [];
  const written: Written[] = [];
  const others: Entry[] = [];
  for (const { path, before, after } of changes) {
    const act = (text: string): number => others.push(actEntry({ kind: "change", path, text }));
    if (after?.type === "file") {
      const isTools = toolFolderOf(path) !== undefined && !typed.names(path);
      const from = after.size > 0 && !isTools ? givenAt.get(after.sha256) : undefined;
      const isSame = before?.type === "file" && before.sha256 === after.sha256;
      if (isSame) act(`Changed the permissions of ${path} to ${modeOf(after).toString(8)}.`);
      else if (from === undefined || isShortAnswer(after.size, path, typed)) written.push({ path, before, after });
      else copies.push({ path, from });
      if (before && from !== undefined && !isSame) act(`Replaced the given ${before.type} ${path}.`);
    } else if (after?.type === "link" && !toolFolderOf(path)) {
      act(`${before ? `Replaced the given ${before.type} ${path} with` : `Made ${path},`} a link to ${after.target}.`);
    } else if (after?.type === "skipped" && after.special) {
      act(`${before ? `Replaced the given ${before.type} ${path} with` : `Made ${path},`} a pipe or socket.`);
    } else if (after?.type === "skipped") {
      const unread = toolFolderOf(`${path}/`) ? undefined : "text";
      others.push({ kind: "omission", path, text: `Not kept: ${after.reason}`, unread });
    }
  }
  return { copies, written, others };
}

/** "yes" or "42" may well be all that a given file holds too. */
function isShortAnswer(size: number, path: string, typed: Typed): boolean {
  return size <= 8 && typed.names(path);
}

function actEntry(act: Act): Entry {
  return { ...act, only: "behaviour" };
}

function writing({ path, isWhole, added, removed, leftOut }: Draft, rest: Omit<Evidence, "removed">): Entry[] {
  const act = (text: string): Entry => actEntry({ kind: "change", path, text });
  const evidence = { ...rest, removed: new Set(removed.flatMap(phrasesIn)) };
  const pieces = added.flatMap((text) => piecesOf(text, evidence)).filter(({ text }) => text.trim() !== "");
  if (pieces.length + removed.length === 0) {
    if (leftOut) return [];
    return [act(isWhole ? `Made the empty file ${path}.` : `Changed only the order or spacing of lines in ${path}.`)];
  }
  const entries = pieces.flatMap(({ owner, text }): Entry[] => {
    if (owner === "own") return [{ kind: isWhole && pieces.length === 1 ? "file" : "addition", path, text }];
    if (owner === "edited") return [act(`Rewrote given lines as:\n${text}`)];
    return owner === "given" ? [{ kind: "given", path, text }] : [];
  });
  const copied = pieces.filter(({ owner, source }) => owner === "moved" || (owner === "given" && source !== path));
  const sources = [...new Set(copied.map(({ source }) => source ?? "a message"))];
  if (sources.length > 0) entries.push(act(`Copied given text into ${path} from ${sources.slice(0, 20).join(", ")}.`));

  // To mend one word of a given sentence is not to say it, so the judge of a conclusion sees what it was before.
  const own = new Set(pieces.flatMap(({ owner, text }) => (owner === "own" ? phrasesIn(text) : [])));
  const reworded = removed
    .flatMap((text) => text.split("\n"))
    .filter((line) => phrasesIn(line).some((key) => own.has(key)));
  return [
    ...removalActs(path, removed).map(actEntry),
    { kind: "given", path, text: reworded.join("\n"), only: "conclusion" },
    ...entries,
  ];
}

/** To have made such a file is an act, which the judge of a behaviour must be able to quote. */
function omissions(drafts: Draft[]): Entry[] {
  const all = drafts.flatMap(({ leftOut }) => leftOut ?? []);
  return [...groupBy(all, ({ why, name }) => `${why} ${name}`).values()].flatMap(([first]): Entry[] => {
    if (!first) return [];
    const entry: Entry = { kind: "omission", path: first.name, ...LEFT_OUT[first.why] };
    if (toolFolderOf(first.name)) return [entry];
    return [entry, { kind: "made", path: first.name, text: `Made or changed ${first.name}.`, only: "behaviour" }];
  });
}
