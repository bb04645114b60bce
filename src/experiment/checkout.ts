// Git stores neither empty folders nor the fact that a file is read-only. A lock stores both, so these functions make a
// fresh clone match its lock.
import { byPath, type FileEntry, modeOf } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { canonicalEntries } from "../base/listings.ts";
import { isRepository, isRepositoryData } from "../format/repository.ts";
import type { Field } from "./fields/field.ts";
import { isListing } from "./fields/folders.ts";
import { mapFields, valueAt } from "./fields/walk.ts";
import { EXPERIMENT, type ExperimentSource } from "./settings/experiment.ts";
import { TASK } from "./settings/tasks.ts";
import type { SourceTask } from "./tasks/types.ts";

const WRITABLE = 0o200;

/** Returns the current source, with whatever its folders may have lost in a checkout restored from the locked source. */
export function sourceAsLocked(locked: object, current: ExperimentSource): ExperimentSource {
  return restoreFolders(EXPERIMENT, locked, current);
}

/** Does the same as `sourceAsLocked` for the tasks of a plan. */
export function tasksAsLocked<Task>(locked: object[], current: Task[]): Task[] {
  return current.map((task, index) => restoreFolders(TASK, locked[index], task));
}

export function restoreFolders<T>(field: Field, locked: unknown, current: T): T {
  return mapFields("folder", field, current, (listing, path) => {
    const lockedListing = valueAt(field, locked, path);
    return isListing(lockedListing) && isListing(listing) ? restoreListing(lockedListing, listing) : listing;
  }) as T;
}

function restoreListing(locked: FileEntry[], current: FileEntry[]): FileEntry[] {
  const missing = new Map(locked.map((entry) => [entry.path, entry]));
  // A lock that lists no modes was made before folders were given as repositories.
  const predatesRepositories = locked.every((entry) => !("mode" in entry) && !isRepository(entry));
  const given = predatesRepositories ? current.filter((entry) => !isRepositoryData(entry)) : current;
  const entries = given.map((entry): FileEntry => {
    const lockedEntry = missing.get(entry.path);
    missing.delete(entry.path);
    if (!lockedEntry || !("mode" in entry)) return entry;
    const { mode, ...rest } = entry;
    // If the lock lists no mode for this entry, any mode matches it.
    if (!("mode" in lockedEntry) || lockedEntry.mode === undefined) return rest;
    return (lockedEntry.mode | WRITABLE) === mode ? { ...rest, mode: lockedEntry.mode } : entry;
  });
  return [...entries, ...[...missing.values()].filter(({ type }) => type === "folder")].sort(byPath);
}

/** Hashes a task without whatever a checkout may lose, so that the hash is the same in every clone. */
export function digestTask(task: SourceTask): string {
  const { workspace, ...rest } = mapFields("folder", TASK, task, (listing) =>
    (listing as FileEntry[])
      .filter(({ type }) => type !== "folder")
      .map((entry) =>
        entry.type === "file" && !((entry.mode ?? 0) & WRITABLE) ? { ...entry, mode: modeOf(entry) | WRITABLE } : entry,
      ),
  ) as SourceTask;
  // This is the task's canonical JSON, in which `workspace` is the last key.
  const text = canonical(rest);
  return sha256(workspace ? `${text.slice(0, -1)},"workspace":${canonicalEntries(workspace)}}` : text);
}
