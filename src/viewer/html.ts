// The viewer as one file: its page, with every resource embedded.
import { createWriteStream } from "node:fs";
import { lstat, mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { codeOf, PInspectError } from "../base/errors.ts";
import { writeFailure } from "../record/disk.ts";
import { assertOutside, openStore } from "../record/store.ts";
import { JOBS } from "./jobs.ts";
import { pageFor } from "./page.ts";
import { Reader, serialise } from "./reader.ts";
import { alterationsIn, type Kind, keyOf, type Resources } from "./resources.ts";

export interface HtmlReport {
  file: string;
  bytes: number;
  /** The record was altered, so the file holds the findings of `verify` and nothing else. */
  altered: boolean;
}

/** Writes the record's pages as one file that opens from disk without a network. */
export async function writeHtmlReport(path: string, file: string): Promise<HtmlReport> {
  assertOutside(openStore(path), file);
  if ((await lstat(file).catch(() => null))?.isFile() === false) {
    throw new PInspectError("input", `${file} is not a plain file. Give the name of one, such as report.html.`);
  }
  const reader = new Reader(path, JOBS);
  const { verification } = await reader.check();
  const altered = verification !== null && alterationsIn(verification).length > 0;
  const partial = `${file}.${process.pid}.partial`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await pipeline(contents(reader, altered), createWriteStream(partial));
    await rename(partial, file);
  } catch (error) {
    await Promise.allSettled([rm(partial, { force: true })]);
    throw codeOf(error) === undefined ? error : writeFailure(file, error);
  }
  return { file, bytes: (await stat(file)).size, altered };
}

async function* contents(reader: Reader, altered: boolean): AsyncGenerator<string> {
  const { head, tail } = pageFor("file");
  yield head;
  for await (const key of keysOf(reader, altered)) {
    // Base64 has no character that HTML reads as markup, and neither has a key.
    const packed = gzipSync(serialise(key, await reader.read(key))).toString("base64");
    yield `<script type="application/gzip" id="${key}">${packed}</script>\n`;
  }
  yield tail;
}

async function* keysOf(reader: Reader, altered: boolean): AsyncGenerator<string> {
  async function load<K extends Kind>(kind: K, ...args: Resources[K]["args"]): Promise<Resources[K]["value"]> {
    return reader.read(keyOf(kind, ...args));
  }
  yield* [keyOf("version"), keyOf("verification")];
  if (altered) return;
  yield* [keyOf("study"), keyOf("outcome")];
  const files = new Set<string>();
  for (const { id, attempts } of (await load("study")).runs) {
    yield keyOf("grades", id);
    for (let attempt = 1; attempt <= attempts; attempt++) {
      const { workspaces, tallies } = await load("attempt", id, attempt);
      for (const entry of workspaces.flatMap(({ files }) => files)) if (entry.type === "file") files.add(entry.sha256);
      yield keyOf("attempt", id, attempt);
      for (const { participant } of tallies) {
        yield* [keyOf("told", id, attempt, participant), keyOf("requests", id, attempt, participant)];
      }
    }
  }
  for (const hash of files) yield keyOf("file", hash);
}
