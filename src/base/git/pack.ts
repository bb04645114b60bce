// Writes a Git pack and its index, both of version 2.
import { createHash } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { refuse } from "../errors.ts";
import { byCodeUnit } from "../values.ts";
import { type GitObject, OBJECT_TYPES, sharedEnds } from "./objects.ts";

const REF_DELTA = 7;
const HEADER_BYTES = 12;
/** Git's own default for a chain of deltas. */
const MAX_DELTA_DEPTH = 50;
const MAX_COPY_BYTES = 0xffffff;
const MAX_INSERT_BYTES = 0x7f;
/** An index stores an offset in 31 bits. */
const MAX_PACK_BYTES = 2 ** 31;

export interface GitPack {
  /** The files of `objects/pack`, by name. Empty if there are no objects. */
  files: Map<string, Buffer>;
  ids: ReadonlySet<string>;
}

/** An object that is similar to the previous object is stored as a delta. */
export class PackWriter {
  readonly #locations = new Map<string, { offset: number; crc: number }>();
  readonly #parts: Buffer[] = [];
  #bytes = HEADER_BYTES;
  #last: (GitObject & { id: string; depth: number }) | null = null;

  add(id: string, { type, content }: GitObject): void {
    if (this.#locations.has(id)) return;
    const base = this.#last?.type === type && this.#last.depth < MAX_DELTA_DEPTH ? this.#last : null;
    const delta = base && encodeDelta(base.content, content);
    const head = delta
      ? [encodeSize(delta.length, REF_DELTA), Buffer.from(base.id, "hex")]
      : [encodeSize(content.length, OBJECT_TYPES[type])];
    const part = Buffer.concat([...head, deflateSync(delta ?? content, { level: 1 })]);
    this.#locations.set(id, { offset: this.#bytes, crc: crc32(part) });
    this.#parts.push(part);
    this.#bytes += part.length;
    if (this.#bytes >= MAX_PACK_BYTES)
      refuse("The repository is larger than 2 GiB. Add large data files to its .gitignore.");
    this.#last = { type, content, id, depth: delta ? base.depth + 1 : 0 };
  }

  finish(): GitPack {
    const locations = [...this.#locations].sort(([a], [b]) => byCodeUnit(a, b));
    const ids = new Set(this.#locations.keys());
    if (ids.size === 0) return { files: new Map(), ids };
    const pack = withChecksum([Buffer.from("PACK"), encodeUInt32s([2, ids.size]), ...this.#parts]);
    const counts = new Array<number>(256).fill(0);
    for (const [index, [id]] of locations.entries()) counts.fill(index + 1, Number.parseInt(id.slice(0, 2), 16));
    const index = withChecksum([
      encodeUInt32s([0xff744f63, 2, ...counts]),
      Buffer.from(locations.map(([id]) => id).join(""), "hex"),
      encodeUInt32s(locations.map(([, { crc }]) => crc)),
      encodeUInt32s(locations.map(([, { offset }]) => offset)),
      pack.subarray(-20),
    ]);
    const name = `pack-${pack.subarray(-20).toString("hex")}`;
    return { files: new Map<string, Buffer>().set(`${name}.idx`, index).set(`${name}.pack`, pack), ids };
  }
}

/** Returns null if a delta would save little space. */
function encodeDelta(base: Buffer, content: Buffer): Buffer | null {
  const { prefix, suffix } = sharedEnds(base, content);
  if (prefix + suffix < Math.max(64, content.length / 4)) return null;
  const parts = [encodeSize(base.length), encodeSize(content.length), ...encodeCopies(0, prefix)];
  const middle = content.subarray(prefix, content.length - suffix);
  for (let at = 0; at < middle.length; at += MAX_INSERT_BYTES) {
    const inserted = middle.subarray(at, at + MAX_INSERT_BYTES);
    parts.push(Buffer.of(inserted.length), inserted);
  }
  return Buffer.concat([...parts, ...encodeCopies(base.length - suffix, suffix)]);
}

function* encodeCopies(start: number, length: number): Generator<Buffer> {
  for (let at = 0; at < length; at += MAX_COPY_BYTES) {
    const copy = Buffer.alloc(8, 0xff);
    copy.writeUInt32LE(start + at, 1);
    copy.writeUIntLE(Math.min(MAX_COPY_BYTES, length - at), 5, 3);
    yield copy;
  }
}

/**
 * Encodes a size with seven bits per byte, lowest bits first. With a type, the first byte has the type and four bits.
 */
function encodeSize(size: number, type?: number): Buffer {
  const groups = type === undefined ? [size % 128] : [(type << 4) | (size % 16)];
  for (let rest = Math.floor(size / (type === undefined ? 128 : 16)); rest > 0; rest = Math.floor(rest / 128)) {
    groups.push(rest % 128);
  }
  return Buffer.from(groups.map((group, at) => (at < groups.length - 1 ? group | 0x80 : group)));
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
