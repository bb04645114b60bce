// Helpers for copying files into and out of a sandbox.
import { PIECE_BYTES } from "../../base/pieces.ts";
import type { Request } from "./channel.ts";

const BATCH_ENTRIES = 500;

export type Ask = <T>(request: Request<T>) => Promise<T>;

export function isInside(path: string): boolean {
  return !path.includes("\0") && path.split("/").every((part) => part !== "" && part !== "." && part !== "..");
}

/** Splits items into batches that each fit in one call. */
export function* batches<T>(items: Iterable<T>, bytesOf: (item: T) => number): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    batch.push(item);
    bytes += bytesOf(item);
    if (batch.length >= BATCH_ENTRIES || bytes >= PIECE_BYTES) {
      yield batch;
      batch = [];
      bytes = 0;
    }
  }
  if (batch.length > 0) yield batch;
}
