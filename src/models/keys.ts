import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parse } from "dotenv";
import { type ErrorKind, PInspectError } from "../base/errors.ts";
import { describeReadError, readText } from "../base/read.ts";
import { printable } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { getOwn } from "../base/values.ts";
import type { Model } from "../format/model.ts";
import type { HeaderMap } from "../wire/types.ts";

const MAX_ENV_FILE_BYTES = 2 * MIB;

/** Reads a variable from the environment, or else from the `.env` in `folder`. A blank value counts as unset. */
export function findKey(name: string, folder: string | null, env: NodeJS.ProcessEnv): string | undefined {
  return getOwn(env, name)?.trim() || (folder !== null && getOwn(readDotEnv(folder), name)?.trim()) || undefined;
}

/** Returns the folder that probably has a record's `.env`: the record's parent, or the parent of `results/`. */
export function experimentFolderOf(record: string): string {
  const parent = dirname(resolve(record));
  return basename(parent) === "results" ? dirname(parent) : parent;
}

/** Reads the keys that these models need, by variable name. */
export function readKeys(models: Model[], folder: string | null, env: NodeJS.ProcessEnv): Map<string, string> {
  const keys = new Map<string, string>();
  const missing: string[] = [];
  const faults: string[] = [];
  for (const name of new Set(models.flatMap(({ keyEnv }) => keyEnv ?? []))) {
    const key = findKey(name, folder, env);
    if (key === undefined) {
      const users = new Set(models.filter(({ keyEnv }) => keyEnv === name).map((model) => model.name));
      missing.push(`${name} (for ${[...users].join(", ")})`);
      continue;
    }
    const fault = keyFault(key);
    if (fault) faults.push(`${name} ${fault}`);
    keys.set(name, key);
  }
  if (missing.length > 0) {
    const file = folder === null ? "" : `, or as a line NAME=key in ${join(folder, ".env")}`;
    faults.unshift(
      `No key is set in ${missing.join(", ")}. Set ${missing.length > 1 ? "each" : "it"} in the environment${file}.`,
    );
  }
  if (faults.length > 0) throw new PInspectError("setup", printable(faults.join("\n")));
  return keys;
}

/** Anthropic requires this header with a key that can act in more than one workspace. */
export const WORKSPACE_HEADER = "anthropic-workspace-id";

/** The variable with the workspace of the key in `keyEnv`, such as ANTHROPIC_WORKSPACE_ID for ANTHROPIC_API_KEY. */
export function workspaceVariable(keyEnv: string): string {
  return `${keyEnv.replace(/(_API)?_KEY$/, "")}_WORKSPACE_ID`;
}

/** The headers that go with a model's key. They identify the account, so they are neither locked nor recorded. */
export function readAccountHeaders({ api, keyEnv }: Model, folder: string | null, env: NodeJS.ProcessEnv): HeaderMap {
  if (api !== "anthropic" || keyEnv === null) return {};
  const name = workspaceVariable(keyEnv);
  const id = findKey(name, folder, env);
  if (id === undefined) return {};
  if (/^[\w-]+$/.test(id)) return { [WORKSPACE_HEADER]: id };
  throw new PInspectError(
    "setup",
    `${name} is not the id of a workspace, which looks like wrkspc_01AbC. Copy it again.`,
  );
}

/** Returns why a key cannot be used, as the rest of a sentence that starts with the variable's name. */
export function keyFault(key: string): string | null {
  if (isSubscriptionToken(key)) {
    return (
      "contains the sign-in token of a chat subscription, which its vendor allows only in its own programs. " +
      "Create an API key in the vendor's developer console, or use OpenRouter or a local model."
    );
  }
  return /^[!-~]+$/.test(key)
    ? null
    : "contains a space, a line break or a non-ASCII character, so it cannot be sent. Copy the key again.";
}

/** Claude's tokens have a prefix, and ChatGPT's are JSON web tokens that name the plan's account. */
function isSubscriptionToken(key: string): boolean {
  const claims = Buffer.from(/^eyJ[\w-]+\.([\w-]+)\./.exec(key)?.[1] ?? "", "base64url").toString();
  return /^sk-ant-(oat|ort|sid)\d/.test(key) || claims.includes('"https://api.openai.com/auth"');
}

function readDotEnv(folder: string): Record<string, string> {
  const file = join(folder, ".env");
  // A folder of this name is a Python environment.
  return existsSync(file) && statSync(file).isFile() ? readEnvFile(file, "setup") : {};
}

/** Reads a file of `NAME=value` lines. A file that cannot be read is an error of the given kind. */
export function readEnvFile(file: string, kind: ErrorKind): Record<string, string> {
  try {
    return parse(readText(file, file, MAX_ENV_FILE_BYTES));
  } catch (error) {
    throw new PInspectError(kind, printable(describeReadError(file, error)), { cause: error });
  }
}

/**
 * Whether a key is long and varied enough that no text contains it by chance. Placeholders for local servers, such as
 * `anything`, `sk-no-key-required` or `sk-xxxxxxxxxxxxxxxxxxxx`, are not.
 */
export function isSecret(key: string): boolean {
  return key.length >= (/\d/.test(key) ? 16 : 20) && new Set(key).size >= 8;
}
