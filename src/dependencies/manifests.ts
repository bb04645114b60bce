// Reads which packages a workspace's manifests declare to be its own.

import { posix } from "node:path";
import * as toml from "smol-toml";
import * as yaml from "yaml";
import type { FileEntry, Files, StreamBlob } from "../base/files.ts";

export interface OwnPackage {
  registry: "npm" | "python";
  /** A Python name is normalized. */
  name: string;
  version: string | undefined;
  /** Where its manifest is in the workspace. */
  folder: string;
}

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|setup\.py)$/;

/**
 * A manifest counts if it is at the top, or is in a member that the top declares. Others may be examples or fixtures. If
 * the top has no manifest, those of its subfolders count.
 */
export function listOwnPackages({ entries, streamBlob }: Files): OwnPackage[] {
  const manifests = entries.filter(({ path }) => MANIFEST.test(path) && !/(^|\/)node_modules\//.test(path));
  const parseTop = (name: string, parse: (text: string) => unknown): Parsed =>
    parseEntry(
      entries.find(({ path }) => path === name),
      streamBlob,
      parse,
    );
  const { workspaces } = parseTop("package.json", JSON.parse);
  const members = [
    ...[workspaces, workspaces?.packages, parseTop("pnpm-workspace.yaml", yaml.parse).packages],
    parseTop("pyproject.toml", toml.parse).tool?.uv?.workspace?.members,
    manifests.some(({ path }) => !path.includes("/")) ? ["."] : ["*"],
  ].flatMap((patterns) => (Array.isArray(patterns) ? patterns.map(String) : []));
  const matchesAny = (patterns: string[], folder: string): boolean =>
    patterns.some((one) => toRegExp(one).test(folder));
  const excluded = members.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  return manifests.flatMap((entry): OwnPackage | [] => {
    const folder = posix.dirname(entry.path);
    if (!matchesAny(members, folder) || matchesAny(excluded, folder)) return [];
    const file = posix.basename(entry.path);
    const { name, version } = parseEntry(entry, streamBlob, (text) => parseManifest(file, text));
    if (typeof name !== "string") return [];
    return file === "package.json"
      ? { registry: "npm", name, version: typeof version === "string" ? version : undefined, folder }
      : { registry: "python", name: normalizePythonName(name), version: undefined, folder };
  });
}

function parseManifest(file: string, text: string): unknown {
  if (file === "package.json") return JSON.parse(text);
  if (file === "setup.py") return { name: /\bsetup\([\s\S]*?\bname\s*=\s*["']([\w.-]+)["']/.exec(text)?.[1] };
  if (file === "setup.cfg") return { name: /^\[metadata\][\s\S]*?^name\s*[=:]\s*([\w.-]+)/m.exec(text)?.[1] };
  const { project, tool }: Parsed = toml.parse(text);
  return { name: project?.name ?? tool?.poetry?.name };
}

export function normalizePythonName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

// biome-ignore lint/suspicious/noExplicitAny: A manifest may hold anything, and each use checks the value that it needs.
type Parsed = Record<string, any>;

/** Returns an empty map for a file that is missing or cannot be parsed. */
export function parseEntry(
  entry: FileEntry | undefined,
  streamBlob: StreamBlob,
  parse: (text: string) => unknown,
): Parsed {
  if (entry?.type !== "file") return {};
  const text = Buffer.concat([...streamBlob(entry.sha256)]).toString();
  try {
    return Object(parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return {};
  }
}

function toRegExp(pattern: string): RegExp {
  const source = posix.join(pattern, ".").replace(/\*\*|[^\w/]/g, (sign) => {
    return sign === "**" ? ".*" : sign === "*" ? "[^/]*" : `\\${sign}`;
  });
  return new RegExp(`^${source}$`);
}
