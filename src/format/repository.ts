// In a lock's listing, a file named `.git` marks its folder as a Git repository, and contains one line of JSON. The
// packs with the history before HEAD are listed below it, at the paths that they have in a sandbox.
import * as z from "zod";
import type { FileEntry } from "../base/files.ts";
import { Sha256 } from "../base/hash.ts";

const Id = z.string().regex(/^[0-9a-f]{40}$/);

/** A file that Git converts when it is checked out, so that its blob has other bytes. */
const Conversion = z.strictObject({
  path: z.string(),
  /** The conversion applies only while the listed file has this content. */
  sha256: Sha256,
  /** The blob as Latin-1 text. Null means the file with LF in place of each CRLF. */
  blob: z.string().nullable(),
});
export type Conversion = z.infer<typeof Conversion>;

const RepositoryHeader = z.strictObject({
  /** The HEAD commit as Latin-1 text. The listed files replace its tree. If it is null, a new first commit is made. */
  head: z.string().nullable(),
  /** The commits before HEAD whose parents a shallow clone lacks. */
  shallow: z.array(Id),
  /** Paths that are committed although a .gitignore names them. */
  tracked: z.array(z.string()),
  /** The submodules that are not checked out. */
  submodules: z.array(z.strictObject({ path: z.string(), id: Id })),
  converted: z.array(Conversion).default([]),
  /** Paths that Git ignores although no listed .gitignore names them. */
  untracked: z.array(z.string()).default([]),
});
export type RepositoryHeader = z.infer<typeof RepositoryHeader>;

/** Whether an entry of a lock's listing marks a repository. */
export function isRepository({ type, path }: Pick<FileEntry, "type" | "path">): boolean {
  return type === "file" && (path === ".git" || path.endsWith("/.git"));
}

/** Whether an entry of a lock's listing is a pack of a repository's history, or the index of one. */
export function isHistoryPack({ type, path }: Pick<FileEntry, "type" | "path">): boolean {
  return type === "file" && /(^|\/)\.git\/objects\/pack\/pack-[0-9a-f]{40}\.(pack|idx)$/.test(path);
}

/** Whether an entry of a lock's listing describes a repository, and so is not one of the work tree's files. */
export function isRepositoryData(entry: Pick<FileEntry, "type" | "path">): boolean {
  return entry.path.includes(".git") && (isRepository(entry) || isHistoryPack(entry));
}

/** Locks pin these bytes, so the encoding must never change. */
export function writeRepository(header: Partial<RepositoryHeader>): Buffer {
  const { head = null, shallow = [], tracked = [], submodules = [], converted = [], untracked = [] } = header;
  const optional = { ...(converted.length > 0 && { converted }), ...(untracked.length > 0 && { untracked }) };
  return Buffer.from(`${JSON.stringify({ head, shallow, tracked, submodules, ...optional })}\n`);
}

export function readRepository(bytes: Buffer): RepositoryHeader {
  return RepositoryHeader.parse(JSON.parse(bytes.toString("utf8", 0, bytes.indexOf("\n"))));
}

/** Undoes the conversion of line endings that Git makes for Windows. */
export function withoutCrlf(content: Buffer): Buffer {
  return Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

/**
 * Whether a path in a sandbox is one of Git's internal files. Hooks are not, because a user or an agent writes them.
 */
export function isGitInternal(path: string): boolean {
  return /(^|\/)\.git(\/|$)/.test(path) && !/(^|\/)\.git\/hooks\/[^/]+(?<!\.sample)$/.test(path);
}
