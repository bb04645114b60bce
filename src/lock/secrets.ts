// Keeps the user's keys out of locks, and so out of sandboxes, records and packs.
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { printable, truncateList } from "../base/text.ts";
import { visitContents } from "../experiment/contents.ts";
import { pathText } from "../experiment/problems.ts";
import { findKey, isSecret } from "../models/keys.ts";
import { PROVIDERS } from "../models/providers.ts";
import { holdsHistory, objectsIn } from "../record/histories.ts";
import { refuseHomeCredentials } from "./home-credentials.ts";

export interface LockedInputs {
  /** The sources, plans or designs to search. An error names the first place where a text occurs. */
  parts: object[];
  streamBlob: StreamBlob;
  /** The hashes of the files that `streamBlob` can read. Default: every listed file. */
  blobs?: ReadonlySet<string>;
}

export interface KeySources {
  env?: NodeJS.ProcessEnv;
  /** The folders that may contain a `.env`. */
  folders: string[];
}

interface Key {
  variable: string;
  /** The encodings in which the key may appear in a file. */
  forms: Buffer[];
}

export const REMOVE_KEY = "Remove the key or replace it with a fake one, then lock again.";
export const REPLACE_KEY = "A lock cannot be edited. Revoke that key and set a new one, or lock again without it.";

/** Throws if a locked text or file contains the key of one of the models, or of any known provider. */
export function refuseKeys({ parts, streamBlob, blobs }: LockedInputs, sources: KeySources, remedy: string): void {
  refuseHomeCredentials(parts, streamBlob, blobs);
  const keys = keysInUse(parts, sources);
  if (keys.length === 0) return;
  const found: string[] = [];
  const seen = new Set<string>();
  const search = (id: string, content: () => Iterable<Buffer>, place: () => string): void => {
    if (seen.has(id)) return;
    seen.add(id);
    const key = searchForKeys(content(), keys);
    if (key) found.push(`  ${place()} contains the value of ${key.variable}`);
  };
  for (const part of parts) {
    visitContents(part, {
      text: (text, at) =>
        search(
          `text ${text}`,
          () => [Buffer.from(text)],
          () => pathText(at),
        ),
      entry: ({ path, sha256 }, at) => {
        if (sha256 === null || seen.has(sha256) || blobs?.has(sha256) === false) return;
        const isHistory = holdsHistory(path);
        const name = isHistory ? `the history in ${path.slice(0, path.lastIndexOf(".git"))}.git` : path;
        search(
          sha256,
          () => (isHistory ? decodeHistory(path, streamBlob(sha256)) : streamBlob(sha256)),
          () => `${pathText(at.slice(0, -1))}: ${name}`,
        );
      },
    });
  }
  if (found.length === 0) return;
  const lines = [
    "The lock and the record would expose one of your API keys:",
    ...truncateList([...new Set(found)]),
    remedy,
  ];
  throw new PInspectError("input", printable(lines.join("\n")));
}

function* decodeHistory(path: string, pieces: Iterable<Buffer>): Generator<Buffer> {
  for (const { content } of objectsIn(path, pieces)) yield content;
}

/** A key in a `.env` counts even while the environment overrides it. */
function keysInUse(parts: object[], { env = process.env, folders }: KeySources): Key[] {
  const variables = new Set(Object.values(PROVIDERS).flatMap(({ keyEnv }) => keyEnv ?? []));
  visitContents(parts, {
    text: (text, at) => {
      if (at.at(-1) === "keyEnv" || at.at(-1) === "key_env") variables.add(text);
    },
  });
  return [...variables].flatMap((variable) => {
    const values = [findKey(variable, null, env), ...folders.map((folder) => findKey(variable, folder, {}))];
    return [...new Set(values)].flatMap((key) => (key && isSecret(key) ? { variable, forms: encodeKey(key) } : []));
  });
}

/** Encodes the key as plain text, for a URL, for JSON, as UTF-16 (PowerShell), and as Base64 at every offset. */
function encodeKey(key: string): Buffer[] {
  // The first and last Base64 characters also depend on the bytes around the key.
  const base64 = [0, 1, 2].map((skip) => Buffer.from(key).subarray(skip).toString("base64").slice(0, -4));
  const inJson = JSON.stringify(key).slice(1, -1);
  const texts = new Set([key, encodeURIComponent(key), inJson, inJson.replaceAll("/", "\\/"), ...base64]);
  return [...[...texts].map((text) => Buffer.from(text)), Buffer.from(key, "utf16le").subarray(0, -1)];
}

function searchForKeys(pieces: Iterable<Buffer>, keys: Key[]): Key | undefined {
  const overlap = Math.max(...keys.flatMap(({ forms }) => forms.map(({ length }) => length)));
  let window: Buffer = Buffer.alloc(0);
  for (const piece of pieces) {
    window = Buffer.concat([window.subarray(-overlap), piece]);
    const key = keys.find(({ forms }) => forms.some((form) => window.includes(form)));
    if (key) return key;
  }
  return undefined;
}
