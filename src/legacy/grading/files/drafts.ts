// Reads each file that a participant made or changed, and sets aside what programs wrote.
import { posix } from "node:path";
import type { FileEntry, ReadBlob } from "../../../base/files.ts";
import { groupBy } from "../../../base/values.ts";
import { isHandWritten, typedParts } from "./bulk.ts";
import {
  buildFolderOf,
  type File,
  hasGeneratedName,
  isDump,
  isReadable,
  SMALL,
  sortOfBinary,
  textOf,
  toolFolderOf,
} from "./content.ts";
import { type LineChanges, lineChanges } from "./lines.ts";
import type { Typed } from "./typed.ts";
import { sentencesOf } from "./words.ts";

/** More new files than this of one type in one folder are a program's output. */
const MANY = 200;
/** So are more than this of any type below one folder, as of a repository that was cloned. */
const FLOOD = 1000;
/** Each line counts as this many characters more, since short lines take the most memory. */
const LINE = 20;
/** The characters of one workspace that are read although nobody typed them. */
const MOST_UNTYPED = 2_000_000;

/** A file whose content is new. */
export interface Draft extends LineChanges {
  path: string;
  /** `added` is all of the file. */
  isWhole: boolean;
  /** What is not in `added`, under the name of the file or of the many that it is one of. */
  leftOut: { name: string; why: "generated" | "compiled" | "media" | "document" | "size" } | null;
}

export interface Written {
  path: string;
  before: FileEntry | null;
  after: File;
}

/** In the order of the changes. */
export function draftsOf(changes: Written[], typed: Typed, readBlob: ReadBlob): Draft[] {
  const added = changes.filter(({ before }) => before === null);
  const alike = groupBy(added, ({ path }) => patternOf(path));
  const below = groupBy(added, ({ path }) => topOf(path));
  const crowdOf = (path: string): string | undefined => {
    if ((alike.get(patternOf(path))?.length ?? 0) > MANY) return patternOf(path);
    return (below.get(topOf(path))?.length ?? 0) > FLOOD ? topOf(path) : undefined;
  };
  const seen = new Set<number>();
  let room = MOST_UNTYPED;
  const draftOf = ({ path, before, after }: Written): Draft => {
    const only = (why: NonNullable<Draft["leftOut"]>["why"], name = path, text = ""): Draft => {
      return { path, isWhole: false, added: typedParts(text, typed, seen), removed: [], leftOut: { name, why } };
    };
    const tools = toolFolderOf(path);
    if (tools && !typed.names(path)) return only("generated", tools);
    const content = isReadable(after) ? readBlob(after.sha256) : null;
    const text = content && textOf(content);
    if (text === null) {
      const sort = sortOfBinary(path, content);
      if (sort !== "media" && !typed.names(path) && buildFolderOf(path)) return only("generated", buildFolderOf(path));
      const isData = /\.(?:bin|dat)$/i.test(path);
      return only(content === null && sort === "document" ? "size" : sort, path, isData ? content?.toString() : "");
    }
    const old = textIn(before, readBlob);
    const lines = old === null ? { added: [text], removed: [] } : lineChanges(old, text);
    const draft = { path, isWhole: old === null, ...lines, leftOut: null };
    const fresh = lines.added.join("\n");
    const crowd = before ? undefined : crowdOf(path);
    const isSingledOut = typed.names(path) && fresh.length <= SMALL && !hasGeneratedName(path);
    if (isSingledOut && (before || !tools)) return draft;
    const folder = tools ?? buildFolderOf(path) ?? crowd;
    const isGenerated = folder !== undefined || hasGeneratedName(path) || isDump(path, fresh);
    if (crowd === undefined && isHandWritten(fresh, typed)) return draft;
    if (isGenerated) return only("generated", folder, fresh);
    const cost = fresh.length + LINE * sentencesOf(fresh).length;
    if (cost > room) return only("size", path, fresh);
    room -= cost;
    return draft;
  };
  // The smallest first, so that one large file leaves room for the others.
  const drafts = new Map(changes.toSorted((a, b) => a.after.size - b.after.size).map((one) => [one, draftOf(one)]));
  return changes.flatMap((change) => drafts.get(change) ?? []);
}

function patternOf(path: string): string {
  return posix.join(posix.dirname(path), `*${posix.extname(path).replace(/^\.\d+$/, "")}`);
}

/** The first folder of the path with its `/`, or the name of a file at the top. */
function topOf(path: string): string {
  return path.slice(0, path.indexOf("/") + 1) || path;
}

function textIn(entry: FileEntry | null, readBlob: ReadBlob): string | null {
  return isReadable(entry) ? textOf(readBlob(entry.sha256)) : null;
}
