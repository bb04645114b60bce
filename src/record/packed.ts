// A long listing that is much the same in every run, such as what `setup` installed, is stored once, in blobs.
import * as z from "zod";
import { FileEntry, type ReadBlob, type WriteBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import type { Event, Packed } from "../format/events.ts";

/** A listing with fewer entries than this is stored in the log itself. */
const MIN_PACKED_ENTRIES = 100;

/** The event as a log holds it. */
export function packEvent(event: Event, writeBlob: WriteBlob): Event {
  if (event.type !== "given" && event.type !== "workspace") return event;
  const long = (entries?: FileEntry[] | null): Packed | undefined =>
    entries && entries.length >= MIN_PACKED_ENTRIES ? packListing(entries, writeBlob) : undefined;
  const [files, home] = [event.type === "given" ? long(event.files) : undefined, long(event.home)];
  if (!files && !home) return event;
  return { ...event, ...(files && { files: [] }), ...(home && { home: [] }), packed: { files, home } };
}

/** The event as it was before it was packed. */
export function unpackEvent(event: Event, readBlob: ReadBlob): Event {
  if (!("packed" in event) || !event.packed) return event;
  const { packed: stored, ...rest } = event;
  const { files, home } = stored;
  return {
    ...rest,
    ...(files && { files: unpackListing(files, readBlob) }),
    ...(home && { home: unpackListing(home, readBlob) }),
  };
}

export function packedBlobHashes(event: Event): string[] {
  const { files, home } = ("packed" in event && event.packed) || {};
  return [...(files?.parts ?? []), ...(home?.parts ?? [])];
}

/** The hash of a path decides where a part ends, so a file that differs between runs changes only one part. */
function packListing(entries: FileEntry[], writeBlob: WriteBlob): Packed {
  const result: Packed = { parts: [], times: [] };
  let part: object[] = [];
  let last = 0;
  for (const [index, entry] of entries.entries()) {
    const time = "mtime" in entry ? entry.mtime : undefined;
    const isStep = time !== undefined && Number.isSafeInteger(time - last);
    result.times.push(isStep ? time - last : null);
    if (isStep) last = time;
    part.push(isStep ? { ...entry, mtime: undefined } : entry);
    if (index < entries.length - 1 && !sha256(entry.path).startsWith("00")) continue;
    result.parts.push(writeBlob(Buffer.from(JSON.stringify(part))));
    part = [];
  }
  return result;
}

function unpackListing({ parts, times }: Packed, readBlob: ReadBlob): FileEntry[] {
  const entries: FileEntry[] = [];
  let last = 0;
  for (const part of parts) {
    for (const entry of z.array(FileEntry).parse(JSON.parse(readBlob(part).toString()))) {
      const step = times[entries.length];
      if (step === undefined) throw new Error("a listing has more entries than times");
      last += step ?? 0;
      entries.push(step === null || entry.type === "skipped" ? entry : { ...entry, mtime: last });
    }
  }
  return entries;
}
