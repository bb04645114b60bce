import { randomInt } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import type { FileEntry } from "../../src/base/files.ts";
import { sha256 } from "../../src/base/hash.ts";
import { packagePath } from "../../src/base/package.ts";
import { evenPieces } from "../../src/base/pieces.ts";
import type { Command, Sandbox } from "../../src/sandbox/types.ts";
import { cleanups } from "../support/cleanups.ts";

export const quiet = () => {};
export const EVENTUALLY = { timeout: 60_000, interval: 100 };

/** Runs a bash script with both streams in `text`. */
export async function sh(sandbox: Sandbox, script: string, more: Partial<Command> = {}) {
  const outcome = await sandbox.exec({ argv: ["bash", "-c", script], outputBytes: 1e6, merge: true, ...more });
  return { ...outcome, text: outcome.stdout.toString() };
}

export function blobStore() {
  const blobs = new Map<string, Buffer>();
  const add = (content: Buffer) => {
    blobs.set(sha256(content), content);
    return sha256(content);
  };
  const write = async (pieces: Iterable<Buffer> | AsyncIterable<Buffer>) => {
    const all: Buffer[] = [];
    for await (const piece of pieces) all.push(piece);
    return add(Buffer.concat(all));
  };
  const read = (hash: string) => evenPieces([blobs.get(hash) as Buffer]);
  const file = (path: string, content: string | Buffer, executable = false): FileEntry => {
    return { type: "file", path, sha256: add(Buffer.from(content)), size: Buffer.byteLength(content), executable };
  };
  return { write, read, file };
}

/** A folder that only this user can enter, removed after the test. */
export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "pinspect-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Bundles `harness.ts`, and returns its path, which is two folders deep as the package's own files are. */
export async function buildHarness(): Promise<string> {
  const outfile = packagePath(`.cache/harness/${randomInt(1e9)}.mjs`);
  const entryPoints = [packagePath("tests/sandbox/harness.ts")];
  await build({ entryPoints, outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
  cleanups.push(() => rmSync(outfile, { force: true }));
  return outfile;
}

/** The command lines on this machine that hold `mark`. */
export function processesWith(mark: string): string[] {
  return readdirSync("/proc").flatMap((name) => {
    try {
      const line = Number(name) > 0 ? readFileSync(`/proc/${name}/cmdline`, "utf8") : "";
      return line.includes(mark) ? [line] : [];
    } catch {
      return [];
    }
  });
}
