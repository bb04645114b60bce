// Keeps the user's keys out of locks, and so out of sandboxes, records and packs.
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { capped, printable } from "../base/text.ts";
import { visitContents } from "../experiment/contents.ts";
import { pathText } from "../experiment/problems.ts";
import { contentsOfRepository, isRepository } from "../format/repository.ts";
import { findKey, isSecret } from "../models/keys.ts";
import { PROVIDERS } from "../models/providers.ts";

export interface LockedInputs {
  /** Sources, plans or designs. A place is named after the first that has it. */
  parts: object[];
  streamBlob: StreamBlob;
  /** The files that `streamBlob` can give, unless it gives all that are listed. */
  blobs?: ReadonlySet<string>;
}

export interface KeyPlaces {
  env?: NodeJS.ProcessEnv;
  /** Where a `.env` may lie. */
  folders: string[];
}

interface Key {
  variable: string;
  /** As it may stand in a file. */
  forms: Buffer[];
}

export const REMOVE_KEY = "Remove the key or replace it with a fake one, then lock again.";
export const REPLACE_KEY = "A lock cannot be edited. Revoke that key and set a new one, or lock again without it.";

/** Throws if a locked text or file holds a key that is set for one of the models or for any preset. */
export function refuseKeys({ parts, streamBlob, blobs }: LockedInputs, places: KeyPlaces, remedy: string): void {
  const keys = keysInUse(parts, places);
  if (keys.length === 0) return;
  const found: string[] = [];
  const seen = new Set<string>();
  const search = (id: string, content: () => Iterable<Buffer>, place: () => string): void => {
    if (seen.has(id)) return;
    seen.add(id);
    const key = keyIn(content(), keys);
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
        if (sha256 === null || blobs?.has(sha256) === false) return;
        const isHistory = isRepository({ type: "file", path });
        search(
          sha256,
          () => (isHistory ? contentsOfRepository(streamBlob(sha256)) : streamBlob(sha256)),
          () => `${pathText(at.slice(0, -1))}: ${isHistory ? `the history in ${path}` : path}`,
        );
      },
    });
  }
  if (found.length === 0) return;
  const lines = ["The lock and the record would expose one of your API keys:", ...capped(found), remedy];
  throw new PInspectError("input", printable(lines.join("\n")));
}

/** A key in a `.env` counts even while the environment overrides it. */
function keysInUse(parts: object[], { env = process.env, folders }: KeyPlaces): Key[] {
  const variables = new Set(Object.values(PROVIDERS).flatMap(({ keyEnv }) => keyEnv ?? []));
  visitContents(parts, {
    text: (text, at) => {
      if (at.at(-1) === "keyEnv" || at.at(-1) === "key_env") variables.add(text);
    },
  });
  return [...variables].flatMap((variable) => {
    const values = [findKey(variable, null, env), ...folders.map((folder) => findKey(variable, folder, {}))];
    return [...new Set(values)].flatMap((key) => (key && isSecret(key) ? { variable, forms: formsOf(key) } : []));
  });
}

/** In plain text, in a URL, in JSON, as Windows PowerShell saves it, and anywhere in Base64. */
function formsOf(key: string): Buffer[] {
  // The characters at either end of Base64 depend on the bytes around the key too.
  const base64 = [0, 1, 2].map((skip) => Buffer.from(key).subarray(skip).toString("base64").slice(0, -4));
  const inJson = JSON.stringify(key).slice(1, -1);
  const texts = new Set([key, encodeURIComponent(key), inJson, inJson.replaceAll("/", "\\/"), ...base64]);
  return [...[...texts].map((text) => Buffer.from(text)), Buffer.from(key, "utf16le").subarray(0, -1)];
}

function keyIn(pieces: Iterable<Buffer>, keys: Key[]): Key | undefined {
  const overlap = Math.max(...keys.flatMap(({ forms }) => forms.map(({ length }) => length)));
  let window: Buffer = Buffer.alloc(0);
  for (const piece of pieces) {
    window = Buffer.concat([window.subarray(-overlap), piece]);
    const key = keys.find(({ forms }) => forms.some((form) => window.includes(form)));
    if (key) return key;
  }
  return undefined;
}
