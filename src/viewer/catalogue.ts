// Reads every resource that the pages can request, for the HTML report and for checking that report against a pack.

import type { StoredRecord } from "../record/record.ts";
import { Gradebook } from "./gradebook.ts";
import { computeResults, verifyRecord } from "./jobs.ts";
import { ResourceReader, serialise } from "./reader.ts";
import { type ResourceKind, type Resources, resourceKey, type StudyResults } from "./resources.ts";

/** What each kind of resource is about, which decides its arguments. */
const SCOPES: Record<ContentKind, Scope> = {
  study: "record",
  outcome: "record",
  failures: "lock",
  grades: "run",
  attempt: "attempt",
  told: "role",
  requests: "role",
  file: "file",
};

/** The other two kinds describe the files that hold the record, and not its content. */
type ContentKind = Exclude<ResourceKind, "version" | "verification">;
type Scope = "record" | "lock" | "run" | "attempt" | "role" | "file";

/** A resource, exactly as the server would send it. */
export interface Resource {
  key: string;
  json: string;
}

/** The resources of one attempt come together, so that the reader keeps only one log in memory. */
export async function* readAllResources(record: StoredRecord): AsyncGenerator<Resource> {
  const { path } = record.store;
  const score = async (): Promise<StudyResults> => computeResults(record, new Gradebook().read(record));
  const reader = new ResourceReader(path, { check: () => verifyRecord(path), score }, () => record);
  const latest: { [K in ContentKind]?: Resources[K]["value"] } = {};
  async function* readScope(scope: Scope, ...args: (string | number)[]): AsyncGenerator<Resource> {
    for (const kind of Object.keys(SCOPES) as ContentKind[]) {
      if (SCOPES[kind] !== scope) continue;
      const key = resourceKey(kind, ...(args as Resources[ContentKind]["args"]));
      const value = await reader.read(key);
      Object.assign(latest, { [kind]: value });
      yield { key, json: serialise(key, value) };
    }
  }

  yield* readScope("record");
  for (const lock of record.locks.keys()) yield* readScope("lock", lock);
  const files = new Set<string>();
  for (const { id, attempts } of latest.study?.runs ?? []) {
    yield* readScope("run", id);
    for (let attempt = 1; attempt <= attempts; attempt++) {
      yield* readScope("attempt", id, attempt);
      // The pages do not open the files that a fork starts with.
      collectFiles({ ...latest.attempt, start: null }, files);
      for (const { participant } of latest.attempt?.tallies ?? []) yield* readScope("role", id, attempt, participant);
    }
  }
  for (const hash of files) yield* readScope("file", hash);
}

/** Adds the hash of each file entry at any depth of `value`. */
function collectFiles(value: unknown, hashes: Set<string>): void {
  if (typeof value !== "object" || value === null) return;
  if ("type" in value && value.type === "file" && "sha256" in value) hashes.add(String(value.sha256));
  else for (const inner of Object.values(value)) collectFiles(inner, hashes);
}
