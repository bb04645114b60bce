// Git's objects, as bytes. Ids are SHA-1.
import { createHash } from "node:crypto";

/** The type numbers that Git uses in a pack file. */
export const OBJECT_TYPES = { commit: 1, tree: 2, blob: 3 } as const;
export type ObjectType = keyof typeof OBJECT_TYPES;

export interface GitObject {
  type: ObjectType;
  content: Buffer;
}

export const MODES = { file: 0o100644, executable: 0o100755, link: 0o120000, tree: 0o40000, commit: 0o160000 };

export interface TreeEntry {
  mode: number;
  name: Buffer;
  id: string;
}

export function hashGitObject({ type, content }: GitObject): string {
  return createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex");
}

export function readTree(content: Buffer): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let at = 0; at < content.length; ) {
    const [space, end] = [content.indexOf(" ", at), content.indexOf(0, at)];
    if (space < 0 || end < space) throw new Error("a tree is damaged");
    const mode = Number.parseInt(content.toString("latin1", at, space), 8);
    at = end + 21;
    entries.push({ mode, name: content.subarray(space + 1, end), id: content.toString("hex", end + 1, at) });
  }
  return entries;
}

/** The entries must be in Git's order: by bytes, with a slash after the name of a tree. */
export function writeTree(entries: TreeEntry[]): Buffer {
  return Buffer.concat(
    entries.flatMap(({ mode, name, id }) => [Buffer.from(`${mode.toString(8)} `), name, Buffer.from(`00${id}`, "hex")]),
  );
}

export interface Lineage {
  tree: string;
  parents: string[];
}

/** A commit's text has one character for each byte, since its message may be in any encoding. */
export function parseLineage(commit: string): Lineage {
  const [tree = "", ...parents] = /^tree \w+\n(parent \w+\n)*/.exec(commit)?.[0].match(/\w{40}/g) ?? [];
  return { tree, parents };
}

/** Sets a commit's tree and parents. If that changes the commit, its signature is no longer valid and is removed. */
export function withLineage(commit: string, { tree, parents }: Lineage): string {
  const start = `tree ${tree}\n${parents.map((id) => `parent ${id}\n`).join("")}`;
  const rest = commit.replace(/^tree \w+\n(parent \w+\n)*/, "");
  if (start + rest === commit) return commit;
  const end = rest.includes("\n\n") ? rest.indexOf("\n\n") + 1 : rest.length;
  return start + rest.slice(0, end).replace(/^(gpgsig|mergetag)\S* [^\n]*\n( [^\n]*\n)*/gm, "") + rest.slice(end);
}

/** The email addresses of a commit's author and committer. */
export function emailsOf(commit: Buffer): string[] {
  const [header = ""] = commit.toString().split("\n\n", 1);
  return [...header.matchAll(/^(?:author|committer) [^<\n]*<([^>\n]+)>/gm)].map(([, email = ""]) => email);
}

/** The lengths of the prefix and the suffix that `content` shares with `base`. The two never overlap. */
export function sharedEnds(base: Buffer, content: Buffer): { prefix: number; suffix: number } {
  const most = Math.min(base.length, content.length);
  let [prefix, suffix] = [0, 0];
  const isSame = (at: number, other: number): boolean => base.compare(content, other, other + 256, at, at + 256) === 0;
  while (prefix + 256 <= most && isSame(prefix, prefix)) prefix += 256;
  while (prefix < most && base[prefix] === content[prefix]) prefix++;
  while (prefix + suffix + 256 <= most && isSame(base.length - suffix - 256, content.length - suffix - 256))
    suffix += 256;
  while (prefix + suffix < most && base[base.length - 1 - suffix] === content[content.length - 1 - suffix]) suffix++;
  return { prefix, suffix };
}
