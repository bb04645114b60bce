// Git may check a file out with other bytes than it stores: with CRLF, in another encoding, or from LFS. These
// functions ask Git in an empty repository, so that no filter program of the original can run.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hashGitObject } from "../base/git/objects.ts";
import { type Conversion, withoutCrlf } from "../format/repository.ts";
import type { Contents, ListedFile } from "./contents.ts";
import type { Committed, HostRepository } from "./git.ts";

const ATTRIBUTES = ["filter", "eol", "ident", "working-tree-encoding"];

/** What the attributes of a path ask for. */
export type Treatment = "lfs" | "convert" | "none";

/** The SHA-256 of the content that an LFS pointer stands for, or undefined if the blob is no pointer. */
export function lfsHashOf(blob: Buffer): string | undefined {
  return blob.length < 1024
    ? /^version \S+git-lfs\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})$/m.exec(`${blob}`)?.[1]
    : undefined;
}

export function toConversion({ path, sha256 }: ListedFile, blob: Buffer, contents: Contents): Conversion {
  const isCrlf = lfsHashOf(blob) !== sha256 && withoutCrlf(contents.read(sha256)).equals(blob);
  return { path, sha256, blob: isCrlf ? null : blob.toString("latin1") };
}

/** Takes files of the work tree that differ from their committed blobs, and finds those that Git has only converted. */
export function findConversions(
  repository: HostRepository,
  differing: (ListedFile & Pick<Committed, "id">)[],
  contents: Contents,
): Conversion[] {
  if (differing.length === 0) return [];
  // Each line is read as a path, and as a C string if it starts with a quote.
  const lines = differing.map(({ path }) => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`).join("");
  const args = ["-c", "core.autocrlf=input", "-c", "core.safecrlf=false", "hash-object", "--stdin-paths"];
  const ids = repository.inIsolation(repository.folder, (git) => git(args, lines)).split("\n");
  return differing.flatMap((file, index) => {
    const { content } = repository.read(file.id);
    return ids[index] === file.id || lfsHashOf(content) === file.sha256 ? toConversion(file, content, contents) : [];
  });
}

/** Whether the file has exactly the bytes of a blob. */
export function isBlob({ sha256 }: ListedFile, id: string, contents: Contents): boolean {
  return hashGitObject({ type: "blob", content: contents.read(sha256) }) === id;
}

/** Reads the attributes that a commit's own .gitattributes files give to these paths. */
export function findTreatments(repository: HostRepository, commit: string, paths: string[]): Map<string, Treatment> {
  const treatments = new Map(paths.map((path): [string, Treatment] => [path, "none"]));
  if (paths.length === 0) return treatments;
  const fields = repository.inIsolation(null, (git) => {
    git(["read-tree", commit]);
    return git(["check-attr", "--cached", "--stdin", "-z", ...ATTRIBUTES], paths.join("\0")).split("\0");
  });
  for (let at = 0; at + 2 < fields.length; at += 3) {
    const [path = "", attribute, value = ""] = fields.slice(at, at + 3);
    if (["unspecified", "unset", "lf"].includes(value) || treatments.get(path) === "lfs") continue;
    if (attribute !== "filter") treatments.set(path, "convert");
    else if (value === "lfs") treatments.set(path, "lfs");
  }
  return treatments;
}

/** Returns these files of a commit as Git checks them out on Linux. */
export function checkOut(repository: HostRepository, commit: string, paths: string[]): Buffer[] {
  if (paths.length === 0) return [];
  return repository.inIsolation(null, (git, folder) => {
    git(["read-tree", commit]);
    // Temporary names keep apart two paths that differ only in case.
    const lines = git(["checkout-index", "--temp", "--stdin", "-z"], paths.join("\0")).split("\0").slice(0, -1);
    return lines.map((line) => readFileSync(join(folder, line.slice(0, line.indexOf("\t")))));
  });
}
