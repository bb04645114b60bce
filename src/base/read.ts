// Reads a user's text file, with clear messages for the common errors.
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { codeOf, messageOf, PInspectError, refuse } from "./errors.ts";
import { MIB } from "./units.ts";

/** Describes a failure to read `name`. */
export function describeReadError(name: string, error: unknown): string {
  if (error instanceof PInspectError) return error.message;
  const code = codeOf(error);
  if (code === "ENOENT" || code === "ENOTDIR") return `${name} does not exist. Check the path.`;
  if (code === "EACCES") return `${name} cannot be read: permission denied. Check its permissions.`;
  return `${name} cannot be read: ${messageOf(error)}`;
}

/** Returns a UTF-8 file's exact text, except that a leading BOM is removed. */
export function readText(path: string, name: string, maxBytes: number): string {
  const stats = statSync(path);
  if (!stats.isFile()) refuse(`${name} is ${stats.isDirectory() ? "a folder" : "a special file"}. Name a text file.`);
  if (stats.size > maxBytes) refuse(`${name} is larger than the limit of ${maxBytes / MIB} MiB.`);
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) refuse(`${name} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  return new TextDecoder().decode(bytes);
}
