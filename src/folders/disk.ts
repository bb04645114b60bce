import { readlinkSync, realpathSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { refuse } from "../base/errors.ts";
import type { FileEntry } from "../base/files.ts";
import { readPieces, sha256OfPieces } from "../base/pieces.ts";

/** An entry of a folder that has not been read yet. */
export interface FoundEntry {
  path: string;
  stats: Stats;
}

export function isInside(folder: string, path: string): boolean {
  const relativePath = relative(folder, path);
  return relativePath.split(sep)[0] !== ".." && !isAbsolute(relativePath);
}

/** Resolves a path from the experiment file to a real path. `root` is the real path of the experiment's folder. */
export function resolveInputPath(root: string, name: string): string {
  if (isAbsolute(name)) refuse(`${name} is an absolute path. Use a path relative to the experiment's folder.`);
  const outside = `${name} is outside the experiment's folder. Copy it into that folder, so that the experiment is self-contained. A workspace with \`commit\` may be anywhere.`;
  if (!isInside(root, resolve(root, name))) refuse(outside);
  const path = realpathSync.native(resolve(root, name));
  return isInside(root, path) ? path : refuse(outside);
}

/** Reads the entries of the folder `top`, which messages call `name`. `keep` receives each file's hash and path. */
export function listEntries(
  top: string,
  name: string,
  found: FoundEntry[],
  keep: (sha256: string, path: string) => void,
): FileEntry[] {
  return found.map(({ path, stats }): FileEntry => {
    const full = join(top, path);
    // Only the owner's permissions are used, because the others depend on the umask.
    const executable = (stats.mode & 0o100) !== 0;
    const mode = 0o444 | (executable ? 0o111 : 0) | (stats.mode & 0o200);
    if (stats.isDirectory()) return { type: "folder", path, mode };
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(full);
      if (isAbsolute(target) || !isInside(top, resolve(dirname(full), target))) {
        refuse(`${join(name, path)} is a link that points outside ${name}. Replace it with a copy.`);
      }
      return { type: "link", path, target };
    }
    if (!stats.isFile()) refuse(`${join(name, path)} is a socket, pipe or device, which cannot be copied. Remove it.`);
    const hash = sha256OfPieces(readPieces(full));
    keep(hash, full);
    return { type: "file", path, sha256: hash, size: stats.size, executable, mode };
  });
}
