// Reads single entries of a zip file that may be hostile, without holding the rest in memory.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { crc32, inflateRawSync } from "node:zlib";
import { Inflate } from "fflate";
import { PInspectError } from "./errors.ts";
import { evenPieces, PIECE_BYTES, readPieces } from "./pieces.ts";
import { excerpt } from "./text.ts";
import { formatThousands, MIB } from "./units.ts";

/** The maximum size of the index, and of an entry that is read into memory at once. */
const MAX_IN_MEMORY_BYTES = 1024 * MIB;
/** Deflate compresses by at most about 1,000 to 1, so this much input expands to a few MiB. */
const STEP_BYTES = 8 * 1024;

const END64 = { mark: "PK\x06\x06", bytes: 56 };
const LOCATOR = { mark: "PK\x06\x07", bytes: 20 };
const END = { mark: "PK\x05\x06", bytes: 22, longestComment: 0xffff };
const INDEX = { mark: "PK\x01\x02", bytes: 46 };
const LOCAL = { mark: "PK\x03\x04", bytes: 30 };
const [STORED, DEFLATED] = [0, 8];
const ZIP64 = 0xffffffff;
const [TYPE_BITS, LINK] = [0o170000, 0o120000];

export interface ZipEntry {
  name: string;
  isLink: boolean;
  read(): Buffer;
  /** For content of any size. Throws after the last piece if the checksum is wrong. */
  pieces(): Iterable<Buffer>;
}

export function isZip(path: string): boolean {
  return statSync(path).isFile() && [LOCAL.mark, END.mark].includes(readAt(path, 0, 4).toString("latin1"));
}

/** Reads only the index. */
export function zipEntries(path: string): ZipEntry[] {
  const { index, files, dataBytes } = readIndex(path);
  const entries: ZipEntry[] = [];
  let [at, packedBytes] = [0, 0];
  while (entries.length < files) {
    if (!hasHeader(index, at, INDEX)) throw damagedZipError(path, "its index is damaged");
    const location = readIndexEntry(index, at);
    packedBytes += location.packedBytes;
    if (location.encrypted) throw unsupportedZipError(path, "is encrypted");
    if (location.method !== STORED && location.method !== DEFLATED)
      throw unsupportedZipError(path, "is not compressed with Deflate");
    if (packedBytes > dataBytes) throw damagedZipError(path, "its entries overlap");
    const name = location.name.toString();
    const pieces = (): Iterable<Buffer> => unpack(path, location);
    const read = (): Buffer => {
      if (location.bytes <= MAX_IN_MEMORY_BYTES) return Buffer.concat([...pieces()]);
      const limit = `${formatThousands(MAX_IN_MEMORY_BYTES / MIB)} MiB`;
      throw unsupportedZipError(path, `holds more than ${limit} in ${JSON.stringify(excerpt(name, 200))}`);
    };
    entries.push({ name, isLink: location.isLink, read, pieces });
    at = location.next;
  }
  // Reject entries beyond the stated count, because other programs would show them.
  if (at !== index.length) throw damagedZipError(path, "its index is damaged");
  return entries;
}

function readIndex(path: string): { index: Buffer; files: number; dataBytes: number } {
  const { size } = statSync(path);
  const tail = readAt(path, Math.max(0, size - END.bytes - END.longestComment), END.bytes + END.longestComment);
  const end = tail.lastIndexOf(END.mark, -END.bytes, "latin1");
  if (!hasHeader(tail, end, END)) throw damagedZipError(path, "it is truncated, perhaps by an unfinished download");
  const locator = readAt(path, Math.max(0, size - tail.length + end - LOCATOR.bytes), LOCATOR.bytes);
  const end64 = hasHeader(locator, 0, LOCATOR)
    ? readAt(path, Math.min(readUInt64(locator, 8), size), END64.bytes)
    : null;
  const [files, length, start] =
    end64 && hasHeader(end64, 0, END64)
      ? [readUInt64(end64, 32), readUInt64(end64, 40), readUInt64(end64, 48)]
      : [tail.readUInt16LE(end + 10), tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  if (length > MAX_IN_MEMORY_BYTES || start + length > size) throw damagedZipError(path, "its index is damaged");
  return { index: readAt(path, start, length), files, dataBytes: start };
}

/** One entry of the zip index. `next` is the offset of the following entry in the index. */
interface EntryLocation {
  name: Buffer;
  encrypted: boolean;
  method: number;
  crc: number;
  packedBytes: number;
  bytes: number;
  isLink: boolean;
  offset: number;
  next: number;
}

function readIndexEntry(index: Buffer, at: number): EntryLocation {
  const nameEnd = at + INDEX.bytes + index.readUInt16LE(at + 28);
  const extraEnd = nameEnd + index.readUInt16LE(at + 30);
  const longs = zip64Fields(index.subarray(nameEnd, extraEnd));
  // Each 32-bit field that has overflowed takes the next Zip64 value, in this order.
  const [bytes = 0, packedBytes = 0, offset = 0] = [24, 20, 42].map((field) => {
    const short = index.readUInt32LE(at + field);
    return short === ZIP64 ? (longs.shift() ?? short) : short;
  });
  return {
    name: index.subarray(at + INDEX.bytes, nameEnd),
    encrypted: (index.readUInt16LE(at + 8) & 1) === 1,
    method: index.readUInt16LE(at + 10),
    crc: index.readUInt32LE(at + 16),
    packedBytes,
    bytes,
    isLink: (index.readUInt16LE(at + 40) & TYPE_BITS) === LINK,
    offset,
    next: extraEnd + index.readUInt16LE(at + 32),
  };
}

function zip64Fields(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== 1) continue;
    const fields = extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
    return Array.from({ length: Math.min(3, fields.length >> 3) }, (_, number) => readUInt64(fields, 8 * number));
  }
  return [];
}

function readUInt64(buffer: Buffer, at: number): number {
  return Math.min(Number(buffer.readBigUInt64LE(at)), 2 ** 52);
}

function* unpack(path: string, { name, method, crc, packedBytes, bytes, offset }: EntryLocation): Generator<Buffer> {
  const damaged = (): PInspectError => damagedZipError(path, `${excerpt(name.toString(), 200)} is damaged`);
  const header = readAt(path, offset, LOCAL.bytes + name.length);
  const isSameEntry = hasHeader(header, 0, LOCAL) && header.readUInt16LE(26) === name.length;
  if (!isSameEntry || !header.subarray(LOCAL.bytes).equals(name) || packedBytes > 2 * bytes + MIB) throw damaged();
  const packed = readPieces(path, offset + header.length + header.readUInt16LE(28), packedBytes);
  let [size, sum] = [0, 0];
  try {
    for (const piece of method === STORED ? packed : evenPieces(inflatePieces(packed, bytes))) {
      size += piece.length;
      if (size > bytes) break;
      sum = crc32(piece, sum);
      yield piece;
    }
  } catch {
    throw damaged();
  }
  if (size !== bytes || sum !== crc) throw damaged();
}

/** Node's zlib is faster, but its synchronous API cannot stream, so it is used only for small entries. */
function* inflatePieces(packed: Iterable<Buffer>, bytes: number): Generator<Uint8Array> {
  if (bytes <= 8 * PIECE_BYTES) return yield inflateRawSync(Buffer.concat([...packed]), { maxOutputLength: bytes + 1 });
  const output: Uint8Array[] = [];
  let bytesWithoutOutput = 0;
  const inflate = new Inflate((piece) => {
    if (piece.length > 0) bytesWithoutOutput = 0;
    output.push(piece);
  });
  for (const piece of packed) {
    for (let at = 0; at < piece.length; at += STEP_BYTES) {
      bytesWithoutOutput += STEP_BYTES;
      // fflate would buffer any data after the last block without limit.
      if (bytesWithoutOutput > MIB) throw new Error("nothing comes out");
      inflate.push(piece.subarray(at, at + STEP_BYTES));
      yield* output.splice(0);
    }
  }
  inflate.push(new Uint8Array(0), true);
  yield* output;
}

function hasHeader(buffer: Buffer, at: number, { mark, bytes }: { mark: string; bytes: number }): boolean {
  return at >= 0 && at + bytes <= buffer.length && buffer.toString("latin1", at, at + mark.length) === mark;
}

/** Returns fewer bytes at the end of the file. */
function readAt(path: string, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  const descriptor = openSync(path, "r");
  try {
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

function damagedZipError(path: string, why: string): PInspectError {
  return new PInspectError("check", `${path} is not a valid zip file: ${why}. Get another copy.`);
}

function unsupportedZipError(path: string, why: string): PInspectError {
  return new PInspectError("input", `${path} ${why}. If you trust it, unzip it and use the folder instead.`);
}
