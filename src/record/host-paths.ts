// Records are shared, and local paths can reveal the owner's name and folder layout.
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Replaces local folders in an error message with `~`, `.` or `RECORD`. `folder` is the record's folder. */
export function withoutHostPaths(message: string, folder: string): string {
  const names = new Map([
    [homedir(), "~"],
    [process.cwd(), "."],
    ...[folder, join(folder, "."), resolve(folder), realPathOf(folder)].map((path) => [path, "RECORD"] as const),
  ]);
  // A name without a slash could be an ordinary word, and reveals nothing.
  const paths = [...names.keys()].filter((path) => /\/./.test(path)).sort((a, b) => b.length - a.length);
  if (paths.length === 0) return message;
  const literals = paths.map((path) => path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w/.-])(?:${literals.join("|")})(?![\\w-])`, "g");
  return message.replace(pattern, (path) => names.get(path) ?? path);
}

function realPathOf(folder: string): string {
  try {
    return realpathSync(folder);
  } catch {
    return folder;
  }
}
