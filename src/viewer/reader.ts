// Reads the resources that the pages request from a record, which may still be growing.

import { messageOf, PInspectError } from "../base/errors.ts";
import { Sha256, sha256 } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import type { Event } from "../format/events.ts";
import { givenTo } from "../record/given.ts";
import { LEDGER_FILE, type Store } from "../record/layout.ts";
import type { LogState } from "../record/ledger.ts";
import { findAttempt, findRun, openRecord, participantIn, type StoredRecord } from "../record/record.ts";
import { openStore } from "../record/store.ts";
import { listSentBlocks } from "../record/told.ts";
import { failuresOf } from "../results/failures.ts";
import { describeAttempt, listRequestDeltas, readFileText } from "./attempt.ts";
import { createRunGradesReader, type RunGradesReader } from "./gradebook.ts";
import type { Jobs } from "./jobs.ts";
import type { ResourceKind, Resources, StudyResults, VerificationResult } from "./resources.ts";
import { measureRun } from "./run-results.ts";
import { describeStudy } from "./study.ts";
import { recordVersion } from "./version.ts";

type ResourceValue = Resources[ResourceKind]["value"];

export class ResourceReader {
  readonly #path: string;
  readonly #jobs: Jobs;
  readonly #open: () => StoredRecord;
  readonly #checked = new LatestResultCache<VerificationResult>();
  readonly #scored = new LatestResultCache<StudyResults>();
  /** Computed on first use, because computing it looks at every file. */
  #version: string | undefined;
  #opened: StoredRecord | undefined;
  #readGrades: RunGradesReader | undefined;
  #lastLog: { log: LogState; events: Event[] } | undefined;

  constructor(path: string, jobs: Jobs, open: () => StoredRecord = () => openRecord(path)) {
    this.#path = path;
    this.#jobs = jobs;
    this.#open = open;
  }

  /** Checks the record for changes. Between calls, all resources come from the same state of the record. */
  refresh(): string {
    const version = recordVersion(this.#path);
    if (version !== this.#version) {
      this.#opened = undefined;
      this.#readGrades = undefined;
    }
    this.#version = version;
    return version;
  }

  /** Starts scoring before this thread opens the record. Any error is reported when the results are read. */
  prepare(): void {
    const score = async (): Promise<StudyResults> => this.#score(openStore(this.#path));
    score().catch(() => {});
  }

  /** `key` comes from `resourceKey`. */
  async read(key: string): Promise<ResourceValue> {
    const [kind, name = "", number, role = ""] = key.split("/").map(decodeURIComponent);
    const version = this.#version ?? this.refresh();
    switch (kind) {
      case "version":
        return version;
      case "study":
        return describeStudy(this.#record);
      case "verification":
        return this.#checked.get(version, () => this.#check());
      case "outcome":
        return this.#score(this.#record.store);
      case "failures": {
        const lock = this.#record.locks.find((_, n) => String(n) === name);
        if (lock) return failuresOf(this.#record, { lock: lock.fingerprint });
        break;
      }
      case "grades": {
        const run = this.#record.runs.find(({ id }) => id === name);
        this.#readGrades ??= createRunGradesReader(this.#record);
        return run ? measureRun(this.#record, run, this.#readGrades(name)) : [];
      }
      case "attempt":
      case "told":
      case "requests": {
        const run = findRun(this.#record, name);
        const attempt = findAttempt(run, Number(number));
        const events = this.#readEvents(attempt.log);
        if (kind === "attempt") return describeAttempt(this.#record, run, attempt, events);
        participantIn(run, role);
        if (kind === "requests") return listRequestDeltas(events, role);
        return {
          ...listSentBlocks(events, { design: this.#record.design, arm: run.arm }, role, attempt.number),
          given: givenTo(this.#record, run, role),
        };
      }
      case "file":
        if (Sha256.safeParse(name).success) return readFileText(this.#record, name);
    }
    throw new PInspectError("input", `The viewer has no data for ${key}.`);
  }

  get #record(): StoredRecord {
    this.#opened ??= this.#open();
    return this.#opened;
  }

  /** Waits for scoring to finish first, so that the two threads do not starve the browser on a small machine. */
  async #check(): Promise<VerificationResult> {
    await this.#scored.settled();
    const version = recordVersion(this.#path);
    return this.#jobs.check().catch((error) => {
      const failure = recordVersion(this.#path) === version ? messageOf(error) : undefined;
      return { version, verification: null, failure };
    });
  }

  #score(store: Store): Promise<StudyResults> {
    // No result depends on an open log, so the results change only when the ledger does.
    return this.#scored.get(sha256(store.read(LEDGER_FILE) ?? ""), () => this.#jobs.score());
  }

  #readEvents(log: LogState): Event[] {
    if (this.#lastLog?.log !== log) this.#lastLog = { log, events: this.#record.readLog(log) };
    return this.#lastLog.events;
  }
}

/** Caches the result of slow work for the latest key. New work waits for the previous work. Failures are not cached. */
class LatestResultCache<T> {
  #cached: { key: string; result: Promise<T> } | undefined;

  get(key: string, work: () => Promise<T>): Promise<T> {
    if (this.#cached?.key === key) return this.#cached.result;
    const cached = { key, result: this.settled().then(work) };
    cached.result.catch(() => {
      if (this.#cached === cached) this.#cached = undefined;
    });
    this.#cached = cached;
    return cached.result;
  }

  settled(): Promise<unknown> {
    return Promise.allSettled([this.#cached?.result]);
  }
}

/**
 * Converts a resource to JSON, escaping characters that could hide or reorder text. Requests are left exact, because
 * the page rebuilds their bytes. The line endings in what a model was told are also kept.
 */
export function serialise(key: string, value: unknown): string {
  const json = JSON.stringify(value);
  // Most resources contain no such character, either literally or as a JSON escape.
  if (key.startsWith("requests/") || (!/\\[bfru]/.test(json) && printable(json) === json)) return json;
  const isTold = key.startsWith("told/");
  return JSON.stringify(value, (_name, field: unknown) => {
    if (typeof field !== "string") return field;
    return printable(isTold ? field : field.replaceAll("\r\n", "\n"));
  });
}
