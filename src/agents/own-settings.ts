// Reads the user's own settings files in a sandbox, and merges them with the files that PInspect gives a program.
import { posix } from "node:path";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { getOwn, isMap } from "../base/values.ts";
import { getSandboxFolders, type SandboxFolders } from "../sandbox/places.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { SetupError } from "./given.ts";
import type { MergeRules, Program, Setup } from "./types.ts";

export type Settings = Record<string, unknown>;

const MAX_BYTES = 16 * MIB;
const PRINT_FILES = `for path; do [ -f "$path" ] && tr -d '\\0' <"$path"; printf '\\0'; done`;
/** Matches a string, or else a comment or a comma before a closing bracket. */
const JSON_EXTRAS = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\/|,(?=\s*[}\]])/g;

/** A path that starts with `~/` is in the home, and any other relative path is in the working directory. */
export function resolvePath(path: string, { home, workdir }: SandboxFolders): string {
  return path.startsWith("~/") ? posix.join(home, path.slice(2)) : posix.resolve(workdir, path);
}

/** Returns the text of each of the files that exists and is not blank. */
export async function readTexts(sandbox: Sandbox, setup: Setup, paths: string[]): Promise<Map<string, string>> {
  const absolute = paths.map((path) => resolvePath(path, getSandboxFolders(setup.sandbox)));
  const argv = ["bash", "-c", PRINT_FILES, "bash", ...absolute];
  const { stdout, dropped } = await sandbox.exec({ argv, outputBytes: MAX_BYTES, seconds: 60 });
  if (dropped > 0) throw new SetupError("its settings files hold more than 16 MiB. Make them smaller.");
  const texts = stdout.toString().split("\0");
  return new Map(paths.flatMap((path, at) => (texts[at]?.trim() ? [[path, texts[at]]] : [])));
}

/** A program may skip an invalid file in silence, and the arm would then be the same as its control. */
export function parseSettings(path: string, written: string): Settings {
  const text = written.replace(/^\uFEFF/, "");
  const strip = (json: string): string => json.replace(JSON_EXTRAS, (_, string) => string ?? "");
  try {
    // The first pass may leave a comma that a comment had separated from its bracket.
    const settings = path.endsWith(".toml") ? parseToml(text) : JSON.parse(strip(strip(text)));
    if (isMap(settings)) return settings;
    throw new Error("it does not hold an object");
  } catch (error) {
    const [reason = ""] = messageOf(error).split("\n");
    throw new SetupError(`its settings file ${path} cannot be read (${excerpt(reason, 200)}). Fix the file.`);
  }
}

/** `key` has dots between its parts. */
export function settingAt(settings: Settings, key: string): unknown {
  return key.split(".").reduce<unknown>((value, part) => (isMap(value) ? getOwn(value, part) : undefined), settings);
}

/** The ids of the plug-ins that are switched on. A later file overrides an earlier one. */
export function listEnabledPlugins({ plugins }: Program, files: Settings[]): string[] {
  const states = files.flatMap((settings): [string, unknown][] => {
    const value = plugins?.key ? settingAt(settings, plugins.key) : undefined;
    // An item of a list may be a pair of an id and its options.
    if (Array.isArray(value)) return value.map((item) => [String([item].flat()[0]), true]);
    return Object.entries(isMap(value) ? value : {});
  });
  const isOn = (state: unknown): boolean => (isMap(state) ? state.enabled !== false : state !== false);
  return [...new Map(states)].flatMap(([id, state]) => (isOn(state) ? id : []));
}

/** Returns PInspect's files for the home, each merged with the user's file of the same name in `own`. */
export function mergeFiles(
  files: Record<string, string>,
  own: Map<string, string>,
  rules: MergeRules,
): Record<string, string> {
  const merge = (path: string, ours: string): string => {
    const theirs = own.get(`~/${path}`);
    if (theirs === undefined) return ours;
    if (path.endsWith(".md")) return `${theirs.trimEnd()}\n\n${ours}`;
    if (!/\.(jsonc?|toml)$/.test(path) || path.endsWith("-lock.json")) return ours;
    const merged = mergeSettings(`~/${path}`, parseSettings(`~/${path}`, theirs), parseSettings(path, ours), rules);
    return path.endsWith(".toml") ? stringifyToml(merged) : JSON.stringify(merged);
  };
  // opencode merges this second spelling by itself, so only its conflicts are looked for.
  for (const [path, ours] of Object.entries(files)) merge(`${path}c`, ours);
  return Object.fromEntries(Object.entries(files).map(([path, ours]) => [path, merge(path, ours)]));
}

function mergeSettings(path: string, theirs: Settings, ours: Settings, rules: MergeRules): Settings {
  const { overridden = [], forbidden = [], joined = [] } = rules;
  const refused = forbidden.filter((key) => settingAt(theirs, key) !== undefined);
  const merge = (own: unknown, fixed: unknown, key: string): unknown => {
    if (own === undefined || fixed === undefined || overridden.includes(key)) return fixed ?? own;
    if (Array.isArray(own) && Array.isArray(fixed)) return [...new Set([...own, ...fixed])];
    if (isMap(own) && isMap(fixed)) {
      const parts = [...new Set([...Object.keys(own), ...Object.keys(fixed)])];
      const keyOf = (part: string): string => (key === "" ? part : `${key}.${part}`);
      return Object.fromEntries(parts.map((one) => [one, merge(getOwn(own, one), getOwn(fixed, one), keyOf(one))]));
    }
    if (joined.includes(key)) return `${own}\n\n${fixed}`;
    if (isMap(own) || isMap(fixed) || String(own) !== String(fixed)) refused.push(key);
    return fixed;
  };
  const merged = merge(theirs, ours, "") as Settings;
  if (refused.length === 0) return merged;
  throw new SetupError(
    `its ${path} sets ${refused.join(", ")}, which PInspect must control so that the run is the one that the lock describes. ` +
      `Remove ${refused.length === 1 ? "that setting" : "those settings"} from the file.`,
  );
}
