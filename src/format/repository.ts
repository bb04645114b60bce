// In a lock's listing, a file named `.git` marks its folder as a Git repository. It contains one line of JSON, followed
// by the objects of the history before HEAD. Locks pin these bytes, so the encoding must never change.
import * as z from "zod";
import type { FileEntry } from "../base/files.ts";
import { type GitObject, OBJECT_TYPES, type ObjectType, sharedEnds } from "../base/git/objects.ts";
import { encodeUInt32s } from "../base/git/pack.ts";

const Id = z.string().regex(/^[0-9a-f]{40}$/);

const RepositoryHeader = z.strictObject({
  /** The HEAD commit as Latin-1 text. The listed files replace its tree. If it is null, a new first commit is made. */
  head: z.string().nullable(),
  /** The commits whose parents a shallow clone lacks. */
  shallow: z.array(Id),
  /** Paths that are committed although a .gitignore names them. */
  tracked: z.array(z.string()),
  /** The submodules that are not checked out. */
  submodules: z.array(z.strictObject({ path: z.string(), id: Id })),
});
export type RepositoryHeader = z.infer<typeof RepositoryHeader>;

const TYPES = Object.keys(OBJECT_TYPES) as ObjectType[];
const RECORD_BYTES = 16;

/** Whether an entry of a lock's listing marks a repository. */
export function isRepository(entry: Pick<FileEntry, "type" | "path">): boolean {
  return entry.type === "file" && /(^|\/)\.git$/.test(entry.path);
}

/**
 * Each object is stored as four 32-bit words and then its middle part. The words are its type, the lengths of the
 * prefix and the suffix that it shares with the previous object, and the length of the middle part.
 */
export function writeRepository(header: RepositoryHeader, history: Iterable<GitObject> = []): Buffer {
  const { head, shallow, tracked, submodules } = header;
  const parts: Buffer[] = [Buffer.from(`${JSON.stringify({ head, shallow, tracked, submodules })}\n`)];
  let last: Buffer = Buffer.alloc(0);
  for (const { type, content } of history) {
    const { prefix, suffix } = sharedEnds(last, content);
    const middle = content.subarray(prefix, content.length - suffix);
    parts.push(Buffer.concat([encodeUInt32s([OBJECT_TYPES[type], prefix, suffix, middle.length]), middle]));
    last = content;
  }
  return Buffer.concat(parts);
}

export function readRepository(pieces: Iterable<Buffer>): RepositoryHeader & { history: Iterable<GitObject> } {
  const bytes = Buffer.concat([...pieces]);
  const start = bytes.indexOf("\n") + 1;
  return {
    ...RepositoryHeader.parse(JSON.parse(bytes.toString("utf8", 0, start))),
    history: decodeObjects(bytes, start),
  };
}

function* decodeObjects(bytes: Buffer, start: number): Generator<GitObject> {
  let last: Buffer = Buffer.alloc(0);
  for (let at = start; at < bytes.length; ) {
    const word = (index: number): number => bytes.readUInt32BE(at + 4 * index);
    const [type, prefix, suffix, length] = [TYPES[word(0) - 1], word(1), word(2), word(3)];
    if (!type || prefix + suffix > last.length) throw new Error("the history of a repository is damaged");
    at += RECORD_BYTES + length;
    last = Buffer.concat([
      last.subarray(0, prefix),
      bytes.subarray(at - length, at),
      last.subarray(last.length - suffix),
    ]);
    yield { type, content: last };
  }
}

/** Yields the decoded content of every object, so that it can be searched. */
export function* contentsOfRepository(pieces: Iterable<Buffer>): Generator<Buffer> {
  const { head, history } = readRepository(pieces);
  yield Buffer.from(head ?? "", "latin1");
  for (const { content } of history) yield content;
}

/** Returns the sorted email addresses of the repository's authors and committers. */
export function emailsInRepository(pieces: Iterable<Buffer>): string[] {
  const { head, history } = readRepository(pieces);
  const emails = new Set<string>();
  const addFrom = (commit: Buffer): void => {
    const [header = ""] = commit.toString().split("\n\n", 1);
    for (const [, email = ""] of header.matchAll(/^(?:author|committer) [^<\n]*<([^>\n]+)>/gm)) emails.add(email);
  };
  addFrom(Buffer.from(head ?? "", "latin1"));
  for (const { type, content } of history) if (type === "commit") addFrom(content);
  return [...emails].sort();
}

/**
 * Whether a path in a sandbox is one of Git's internal files. Hooks are not, because a user or an agent writes them.
 */
export function isGitInternal(path: string): boolean {
  return /(^|\/)\.git(\/|$)/.test(path) && !/(^|\/)\.git\/hooks\/[^/]+(?<!\.sample)$/.test(path);
}
