// Appends to a record. Nothing that was written is ever changed or removed.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { KeepBlob, WriteBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { withWriteErrors } from "../base/write.ts";
import type { Entry, Work } from "../format/entries.ts";
import { type Event, type Stop, type Undated, withTimestamp } from "../format/events.ts";
import type { Tally } from "../format/tally.ts";
import { FORMAT } from "../format/versions.ts";
import { BlobWriter } from "./blobs.ts";
import { TORN_MARK } from "./chain.ts";
import { ChainFile, syncPath } from "./disk.ts";
import { withoutHostPaths } from "./host-paths.ts";
import { attemptPath, gradePath, LEDGER_FILE } from "./layout.ts";
import type { LogState } from "./ledger.ts";
import { packEvent } from "./packed.ts";
import { alteredRecordError, type StoredRecord } from "./record.ts";
import { blobsDigest } from "./store.ts";

/** What the ledger notes of a closed log. */
export interface Summary {
  stop: Stop | null;
  tallies: Tally[];
}

export interface Log {
  /** For reading it back with `StoredRecord.readLog`. */
  readonly state: LogState;
  /** Bytes written so far. */
  readonly size: number;
  /** Returns once the operating system has the line, so that the line survives if this process is killed. */
  write(event: Undated<Event>): Event;
  /** Syncs the log and the blobs to disk, then notes the log in the ledger. */
  close(summary: Summary): Promise<void>;
}

export class RecordWriter {
  readonly #record: StoredRecord;
  readonly #folder: string;
  readonly #ledger: ChainFile;
  readonly #open = new Set<ChainFile>();
  readonly #blobs: BlobWriter;
  #unclosed = 0;
  #grades: number;
  #seal: string | null;

  /** The caller holds the writer lock. */
  constructor(record: StoredRecord) {
    const { ledger, store } = record;
    this.#record = record;
    this.#folder = store.path;
    this.#seal = ledger.seal;
    this.#blobs = new BlobWriter(store.path, () => {
      this.#seal = null;
    });
    this.#grades = [...ledger.logs.values()].filter(({ work }) => work.kind !== "attempt").length;
    this.#ledger = new ChainFile(join(store.path, LEDGER_FILE), ledger.links.at(-1)?.hash ?? "");
  }

  /** Closes and accounts for a ledger line that a crash cut short. Must come before any other entry. */
  noteTorn(tail: Buffer): void {
    const mark = tail.toString("latin1").endsWith(TORN_MARK) ? "" : TORN_MARK;
    this.#ledger.append(
      withTimestamp({ type: "torn", sha256: sha256(Buffer.concat([tail, Buffer.from(mark)])) }),
      mark,
    );
  }

  /** Returns the entry's hash. */
  note(entry: Undated<Entry>): string {
    this.#seal = null;
    return this.#ledger.append(withTimestamp(entry)).hash;
  }

  readonly writeBlob: WriteBlob = (content) => this.#blobs.write(content);

  readonly keepBlob: KeepBlob = (pieces) => this.#blobs.keep(pieces);

  /** Registers the work in the ledger and syncs it to disk, before the work begins. */
  async start(work: Work): Promise<Log> {
    const name = work.kind === "attempt" ? attemptPath(work.run, work.attempt) : gradePath(++this.#grades);
    const path = join(this.#folder, name);
    if (existsSync(path))
      throw alteredRecordError(this.#record.store, `${name} exists, but the ledger does not list it`);
    const seed = this.note({ type: "start", log: name, work, format: FORMAT.number });
    this.#unclosed++;
    await this.#ledger.sync();
    withWriteErrors(path, () => mkdirSync(dirname(path), { recursive: true }));
    const file = new ChainFile(path, seed);
    this.#open.add(file);

    const digest = createHash("sha256");
    const log = {
      state: { path: name, work, format: FORMAT, seed, startedAt: new Date().toISOString(), close: null },
      size: 0,
      write: (undated: Undated<Event>): Event => {
        const isFault = undated.type === "stop" && undated.end === "error";
        const event = withTimestamp(
          isFault ? { ...undated, detail: withoutHostPaths(undated.detail, this.#folder) } : undated,
        );
        const { line } = file.append(packEvent(event, this.writeBlob));
        digest.update(line);
        log.size += Buffer.byteLength(line);
        return event;
      },
      close: async (summary: Summary): Promise<void> => {
        await Promise.all([file.sync(), syncPath(dirname(path)), this.#blobs.sync()]);
        this.note({ type: "close", log: name, sha256: digest.digest("hex"), bytes: log.size, torn: null, ...summary });
        this.#unclosed--;
        this.#open.delete(file);
        file.close();
        await this.#ledger.sync();
      },
    };
    return log;
  }

  /** Returns the seal: the same as before if nothing was added, and null if a log could not be closed. */
  async seal(): Promise<string | null> {
    if (this.#seal !== null || this.#unclosed > 0) return this.#seal;
    await this.#blobs.sync();
    const seal = this.note({ type: "seal", blobs: blobsDigest(this.#record.store) });
    await this.#ledger.sync();
    this.#seal = seal;
    return seal;
  }

  close(): void {
    for (const file of [...this.#open, this.#ledger]) file.close();
  }
}
