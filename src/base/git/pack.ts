// Writes and reads Git packs and their indexes, both of version 2. In these packs, a delta always has the previous
// object as its base, so the reader is not for packs that Git wrote.
import { createHash } from "node:crypto";
import { crc32, inflateSync } from "node:zlib";
import { refuse } from "../errors.ts";
import { byCodeUnit } from "../values.ts";
import { applyGitDelta, encodeDelta, encodeSize, skipSize } from "./delta.ts";
import { type GitObject, OBJECT_TYPES, type ObjectType } from "./objects.ts";

const TYPES = Object.keys(OBJECT_TYPES) as ObjectType[];
const OFFSET_DELTA = 6;
const HEADER_BYTES = 12;
const INDEX_HEADER_BYTES = 8 + 4 * 256;
/** Git's own default for a chain of deltas. */
const MAX_DELTA_DEPTH = 50;
/** An index stores an offset in 31 bits. */
const MAX_PACK_BYTES = 2 ** 31;

/** An object that is similar to the previous object is stored as a delta. */
export class PackWriter {
  readonly #compress: (bytes: Buffer) => Uint8Array;
  readonly #locations = new Map<string, { offset: number; crc: number }>();
  readonly #parts: Buffer[] = [];
  #bytes = HEADER_BYTES;
  #last: (GitObject & { offset: number; depth: number }) | null = null;

  /** `compress` must return the zlib format. */
  constructor(compress: (bytes: Buffer) => Uint8Array) {
    this.#compress = compress;
  }

  add(id: string, { type, content }: GitObject): void {
    if (this.#locations.has(id)) return;
    const offset = this.#bytes;
    const base = this.#last?.type === type && this.#last.depth < MAX_DELTA_DEPTH ? this.#last : null;
    const delta = base && encodeDelta(base.content, content);
    const head = delta
      ? [encodeSize(delta.length, OFFSET_DELTA), encodeDistance(offset - base.offset)]
      : [encodeSize(content.length, OBJECT_TYPES[type])];
    const part = Buffer.concat([...head, this.#compress(delta ?? content)]);
    this.#locations.set(id, { offset, crc: crc32(part) });
    this.#parts.push(part);
    this.#bytes += part.length;
    if (this.#bytes >= MAX_PACK_BYTES)
      refuse("The repository is larger than 2 GiB. Leave large data files out with `exclude`.");
    this.#last = { type, content, offset, depth: delta ? base.depth + 1 : 0 };
  }

  /** Returns the index and the pack, by their paths in a `.git` folder. */
  finish(): [path: string, bytes: Buffer][] {
    const locations = [...this.#locations].sort(([a], [b]) => byCodeUnit(a, b));
    const pack = withChecksum([Buffer.from("PACK"), encodeUInt32s([2, locations.length]), ...this.#parts]);
    const counts = new Array<number>(256).fill(0);
    for (const [index, [id]] of locations.entries()) counts.fill(index + 1, Number.parseInt(id.slice(0, 2), 16));
    const index = withChecksum([
      encodeUInt32s([0xff744f63, 2, ...counts]),
      Buffer.from(locations.map(([id]) => id).join(""), "hex"),
      encodeUInt32s(locations.map(([, { crc }]) => crc)),
      encodeUInt32s(locations.map(([, { offset }]) => offset)),
      pack.subarray(-20),
    ]);
    const name = `objects/pack/pack-${pack.subarray(-20).toString("hex")}`;
    return [
      [`${name}.idx`, index],
      [`${name}.pack`, pack],
    ];
  }
}

/** Returns the offset of each object in its pack, in the order of the ids. */
export function readPackIndex(index: Buffer): Map<string, number> {
  const size = index.readUInt32BE(INDEX_HEADER_BYTES - 4);
  const offsets = new Map<string, number>();
  for (let at = 0; at < size; at++) {
    const id = index.toString("hex", INDEX_HEADER_BYTES + 20 * at, INDEX_HEADER_BYTES + 20 * (at + 1));
    offsets.set(id, index.readUInt32BE(INDEX_HEADER_BYTES + 24 * size + 4 * at));
  }
  return offsets;
}

export class PackReader {
  readonly #pack: Buffer;
  /** Every commit and tree that was read, and the last blob, by offset. */
  readonly #known = new Map<number, GitObject & { end: number }>();
  #lastBlob = 0;

  constructor(pack: Buffer) {
    this.#pack = pack;
  }

  *objects(): Generator<GitObject> {
    for (let at = HEADER_BYTES; at < this.#pack.length - 20; ) {
      const { end, ...object } = this.read(at);
      yield object;
      at = end;
    }
  }

  /** `end` is the offset of the next object. */
  read(offset: number): GitObject & { end: number } {
    const known = this.#known.get(offset);
    if (known) return known;
    const code = (this.#pack.readUInt8(offset) >> 4) & 7;
    const afterSize = skipSize(this.#pack, offset);
    const start = code === OFFSET_DELTA ? skipSize(this.#pack, afterSize) : afterSize;
    const distance = this.#pack.subarray(afterSize, start).reduce((sum, byte) => (sum + 1) * 128 + (byte & 0x7f), -1);
    const base = distance > 0 ? this.read(offset - distance) : null;
    const type = base?.type ?? TYPES[code - 1];
    if (!type) throw new Error("the history of a repository is damaged");
    const { buffer, engine } = inflateSync(this.#pack.subarray(start), { info: true }) as unknown as Inflated;
    // The result of `inflateSync` may be a view of a much larger buffer, which must not be kept.
    const content = base ? applyGitDelta(base.content, buffer) : Buffer.from(buffer);
    const object = { type, content, end: start + engine.bytesWritten };
    if (type === "blob") {
      this.#known.delete(this.#lastBlob);
      this.#lastBlob = offset;
    }
    this.#known.set(offset, object);
    return object;
  }
}

/** What `inflateSync` returns with `info`. */
interface Inflated {
  buffer: Buffer;
  engine: { bytesWritten: number };
}

/** Encodes the distance to a delta's base with seven bits per byte, highest bits first. */
function encodeDistance(distance: number): Buffer {
  const bytes = [distance & 0x7f];
  for (let rest = distance >>> 7; rest > 0; rest >>>= 7) bytes.unshift(0x80 | (--rest & 0x7f));
  return Buffer.from(bytes);
}

/** Encodes each number as a big-endian 32-bit integer. */
export function encodeUInt32s(numbers: number[]): Buffer {
  const bytes = Buffer.alloc(4 * numbers.length);
  for (const [at, number] of numbers.entries()) bytes.writeUInt32BE(number, 4 * at);
  return bytes;
}

export function withChecksum(parts: Buffer[]): Buffer {
  const digest = createHash("sha1");
  for (const part of parts) digest.update(part);
  return Buffer.concat([...parts, digest.digest()]);
}
