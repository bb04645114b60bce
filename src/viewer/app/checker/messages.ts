// What the page and the worker that checks a pack send to each other.
import type { PackCheck, RecordHistory } from "../../check-pack.ts";

export interface CheckerRequest {
  file: File;
  history: RecordHistory | null;
  /** The page's resources by key, as the file stores them. */
  embedded: Map<string, string>;
}

export type CheckerMessage = { progress: string } | { isSearching: boolean } | { check: PackCheck };
