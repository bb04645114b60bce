// Content of any size, handled a piece at a time.
import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { MIB } from "./units.ts";

export const PIECE_BYTES = MIB;

/** Reads at most `length` bytes from offset `start`. The file is open only while the generator runs. */
export function* readPieces(path: string | Buffer, start = 0, length = Number.POSITIVE_INFINITY): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    const end = Math.min(start + length, fstatSync(descriptor).size);
    for (let at = start; at < end; ) {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, end - at));
      const bytes = readSync(descriptor, piece, 0, piece.length, at);
      if (bytes === 0) return;
      at += bytes;
      yield piece.subarray(0, bytes);
    }
  } finally {
    closeSync(descriptor);
  }
}

export function sha256OfPieces(pieces: Iterable<Buffer>): string {
  const digest = createHash("sha256");
  for (const piece of pieces) digest.update(piece);
  return digest.digest("hex");
}

/** Passes the pieces on, and throws `mismatch()` after the last if they do not have that hash. */
export function* checkedPieces(pieces: Iterable<Buffer>, sha256: string, mismatch: () => Error): Generator<Buffer> {
  const digest = createHash("sha256");
  for (const piece of pieces) {
    digest.update(piece);
    yield piece;
  }
  if (digest.digest("hex") !== sha256) throw mismatch();
}

/** Regroups the bytes into pieces of the size that `readPieces` yields. */
export function* evenPieces(pieces: Iterable<Uint8Array>): Generator<Buffer> {
  let held: Uint8Array[] = [];
  let bytes = 0;
  for (const piece of pieces) {
    held.push(piece);
    bytes += piece.length;
    if (bytes < PIECE_BYTES) continue;
    let all = Buffer.concat(held);
    for (; all.length >= PIECE_BYTES; all = all.subarray(PIECE_BYTES)) yield all.subarray(0, PIECE_BYTES);
    [held, bytes] = [[all], all.length];
  }
  if (bytes > 0) yield Buffer.concat(held);
}
