import { createHash } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { count, excerpt } from "../base/text.ts";
import { type NamedContent, writeZip } from "../base/zip.ts";
import { visitContents } from "../experiment/contents.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { REPLACE_KEY, refuseKeys } from "../lock/secrets.ts";
import { experimentFolderOf } from "../models/keys.ts";
import { lockedBlobs } from "../record/create.ts";
import { emailsIn, holdsHistory } from "../record/histories.ts";
import { GIT_ATTRIBUTES, type Store } from "../record/layout.ts";
import { assertFree, writeAtomically, writePieces } from "../record/output.ts";
import { README } from "../record/readme.ts";
import { openRecord } from "../record/record.ts";
import { assertOutside, openStore } from "../record/store.ts";
import { verify } from "../verify/verify.ts";

/** The text of each file that every pack has, by its path. */
const ADDED_FILES = new Map([GIT_ATTRIBUTES, README].map(({ path, text }) => [path, text]));

export interface PackOptions {
  /** Default: the record's folder with `.zip` added. */
  out?: string;
  /** Overwrite the zip file if it exists. */
  replace?: boolean;
  /** Keys are read from here and from `.env`, to check that no locked input contains a key. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface Pack {
  format: number;
  out: string;
  fingerprint: string;
  seal: string;
  scripted: boolean;
  fileCount: number;
  /** The email addresses in the commits of the given Git histories. Whoever gets the pack can read them. */
  emails: string[];
  /** The size of the zip file. `sha256` is its hash. */
  bytes: number;
  sha256: string;
}

/** Makes one zip file of a record that verifies. The same record always gives the same bytes. */
export async function pack(path: string, options: PackOptions = {}): Promise<Pack> {
  const store = openStore(path);
  if (options.out === undefined && statSync(path).isFile()) {
    throw new PInspectError("input", `${path} is already packed. To pack it again, use --out to name a new file.`);
  }
  const out = options.out ?? `${realpathSync(path)}.zip`;
  assertOutside(store, out);
  assertFree(out, options.replace);
  const seal = await verifiedSeal(path);
  const { design, fingerprint, scripted, allLocks, streamBlob } = openRecord(path);
  const parts = allLocks.flatMap(({ lock }) => [lock.source, lock.resolved]);
  const blobs = new Set(allLocks.flatMap(({ lock }) => [...lockedBlobs(lock.resolved)]));
  refuseKeys({ parts, streamBlob, blobs }, { env: options.env, folders: [experimentFolderOf(path), "."] }, REPLACE_KEY);
  const emails = commitEmails(parts, blobs, streamBlob);

  const files = [...new Set([...ADDED_FILES.keys(), ...store.list()])].sort();
  const entries = readZipEntries(store, files, `${design.name}-${fingerprint.slice(0, 12)}`);
  const digest = createHash("sha256");
  function* pieces(): Generator<Uint8Array> {
    for (const piece of writeZip(entries)) {
      digest.update(piece);
      yield piece;
    }
    if (openRecord(path).ledger.seal !== seal) throw changedWhilePackingError(path);
  }
  writeAtomically(out, (file) => writePieces(file, pieces()));
  const made = { fileCount: files.length, bytes: statSync(out).size, sha256: digest.digest("hex") };
  return { format: RESULT_FORMAT, out, fingerprint, seal, scripted, emails, ...made };
}

/** `blobs` are the files of `parts` that the record holds. */
function commitEmails(parts: object[], blobs: ReadonlySet<string>, streamBlob: StreamBlob): string[] {
  const histories = new Map<string, string>();
  visitContents(parts, {
    entry({ path, sha256 }) {
      if (sha256 !== null && blobs.has(sha256) && holdsHistory(path)) histories.set(sha256, path);
    },
  });
  return [...new Set([...histories].flatMap(([hash, path]) => [...emailsIn(path, streamBlob(hash))]))].sort();
}

async function verifiedSeal(path: string): Promise<string> {
  const { findings, seal } = await verify(path);
  if (findings.length === 0 && seal !== null) return seal;
  const first = excerpt(findings[0]?.message ?? "", 400);
  throw new PInspectError(
    "check",
    `Only a record that verifies can be packed, and "pinspect verify" has ${count(findings.length, "finding")} for ${path}:\n  ${first}`,
  );
}

function* readZipEntries(store: Store, files: string[], top: string): Generator<NamedContent> {
  for (const file of files) {
    const content = ADDED_FILES.get(file) ?? store.pieces(file);
    if (content === null) throw changedWhilePackingError(store.path);
    yield [`${top}/${file}`, content];
  }
}

function changedWhilePackingError(path: string): PInspectError {
  return new PInspectError(
    "check",
    `${path} changed while it was being packed. Wait until nothing writes to it, and pack again.`,
  );
}
