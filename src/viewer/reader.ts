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
import { accountOf } from "../record/told.ts";
import { attemptOf, deltasOf, fileText } from "./attempt.ts";
import { gradesOfRun } from "./gradebook.ts";
import type { Jobs } from "./jobs.ts";
import type { Checked, Kind, ResourceResult, Resources } from "./resources.ts";
import { measureRun } from "./run-results.ts";
import { studyOf } from "./study.ts";
import { versionOf } from "./version.ts";

type Value = Resources[Kind]["value"];

export class Reader {
  readonly #path: string;
  readonly #jobs: Jobs;
  readonly #checked = new Latest<Checked>();
  readonly #scored = new Latest<ResourceResult>();
  /** Computed on first use, because computing it looks at every file. */
  #version: string | undefined;
  #opened: StoredRecord | undefined;
  #lastLog: { log: LogState; events: Event[] } | undefined;

  constructor(path: string, jobs: Jobs) {
    this.#path = path;
    this.#jobs = jobs;
  }

  /** Checks the record for changes. Between calls, all resources come from the same state of the record. */
  refresh(): string {
    const version = versionOf(this.#path);
    if (version !== this.#version) this.#opened = undefined;
    this.#version = version;
    return version;
  }

  /** Starts scoring before this thread opens the record. Any error is reported when the results are read. */
  prepare(): void {
    const score = async (): Promise<ResourceResult> => this.#score(openStore(this.#path));
    score().catch(() => {});
  }

  /** `key` comes from `resourceKey`. */
  async read(key: string): Promise<Value> {
    const [kind, name = "", number, role = ""] = key.split("/").map(decodeURIComponent);
    const version = this.#version ?? this.refresh();
    switch (kind) {
      case "version":
        return version;
      case "study":
        return studyOf(this.#record);
      case "verification":
        return this.#checked.get(version, () => this.#check());
      case "outcome":
        return this.#score(this.#record.store);
      case "grades": {
        const run = this.#record.runs.find(({ id }) => id === name);
        return run ? measureRun(this.#record, run, gradesOfRun(this.#record, name)) : [];
      }
      case "attempt":
      case "told":
      case "requests": {
        const run = findRun(this.#record, name);
        const attempt = findAttempt(run, Number(number));
        const events = this.#eventsOf(attempt.log);
        if (kind === "attempt") return attemptOf(this.#record, run, attempt, events);
        participantIn(run, role);
        if (kind === "requests") return deltasOf(events, role);
        return { ...accountOf(events, role, attempt.number), given: givenTo(this.#record, run, role) };
      }
      case "file":
        if (Sha256.safeParse(name).success) return fileText(this.#record, name);
    }
    throw new PInspectError("input", `The viewer has no data for ${key}.`);
  }

  get #record(): StoredRecord {
    this.#opened ??= openRecord(this.#path);
    return this.#opened;
  }

  /** Waits for scoring to finish first, so that the two threads do not starve the browser on a small machine. */
  async #check(): Promise<Checked> {
    await this.#scored.settled();
    const version = versionOf(this.#path);
    return this.#jobs.check().catch((error) => {
      const failure = versionOf(this.#path) === version ? messageOf(error) : undefined;
      return { version, verification: null, failure };
    });
  }

  #score(store: Store): Promise<ResourceResult> {
    // No result depends on an open log, so the results change only when the ledger does.
    return this.#scored.get(sha256(store.read(LEDGER_FILE) ?? ""), () => this.#jobs.score());
  }

  #eventsOf(log: LogState): Event[] {
    if (this.#lastLog?.log !== log) this.#lastLog = { log, events: this.#record.readLog(log) };
    return this.#lastLog.events;
  }
}

/** Caches the result of slow work for the latest key. New work waits for the previous work. Failures are not cached. */
class Latest<T> {
  #held: { key: string; result: Promise<T> } | undefined;

  get(key: string, work: () => Promise<T>): Promise<T> {
    if (this.#held?.key === key) return this.#held.result;
    const held = { key, result: this.settled().then(work) };
    held.result.catch(() => {
      if (this.#held === held) this.#held = undefined;
    });
    this.#held = held;
    return held.result;
  }

  settled(): Promise<unknown> {
    return Promise.allSettled([this.#held?.result]);
  }
}

/**
 * Converts a resource to JSON, escaping characters that could hide or reorder text. Requests are left exact, because
 * the page rebuilds their bytes. The line endings in what a model was told are also kept.
 */
export function serialise(key: string, value: Value): string {
  const json = JSON.stringify(value);
  // Most resources contain no such character, either literally or as a JSON escape.
  if (key.startsWith("requests/") || (!/\\[bfru]/.test(json) && printable(json) === json)) return json;
  const isTold = key.startsWith("told/");
  return JSON.stringify(value, (_name, field: unknown) => {
    if (typeof field !== "string") return field;
    return printable(isTold ? field : field.replaceAll("\r\n", "\n"));
  });
}
