// Git's deltas, which describe one object as copies from another and inserted bytes. Locks pin the packs that are made
// of these, so `encodeDelta` must never give other bytes.
import { sharedEnds } from "./objects.ts";

const MAX_COPY_BYTES = 0xffffff;
const MAX_INSERT_BYTES = 0x7f;
/** The base is indexed in blocks of this size, so a shorter match may be missed. */
const BLOCK = 16;

/** Returns null if a delta would save little space. */
export function encodeDelta(base: Buffer, content: Buffer): Buffer | null {
  const parts = [encodeSize(base.length), encodeSize(content.length)];
  let [done, copied] = [0, 0];
  for (const { from, to, length } of findMatches(base, content)) {
    for (; done < to; done += MAX_INSERT_BYTES) {
      const inserted = content.subarray(done, Math.min(to, done + MAX_INSERT_BYTES));
      parts.push(Buffer.of(inserted.length), inserted);
    }
    for (let at = 0; at < length; at += MAX_COPY_BYTES) {
      const copy = Buffer.alloc(8, 0xff);
      copy.writeUInt32LE(from + at, 1);
      copy.writeUIntLE(Math.min(MAX_COPY_BYTES, length - at), 5, 3);
      parts.push(copy);
    }
    done = to + length;
    copied += length;
  }
  return copied < Math.max(64, content.length / 2) ? null : Buffer.concat(parts);
}

/** Yields the stretches of `content` that are also in `base`, in order. The last one ends where `content` does. */
export function* findMatches(base: Buffer, content: Buffer): Generator<{ from: number; to: number; length: number }> {
  const { prefix, suffix } = sharedEnds(base, content);
  const [baseEnd, end] = [base.length - suffix, content.length - suffix];
  yield { from: 0, to: 0, length: prefix };
  const bits = Math.max(4, Math.min(24, 33 - Math.clz32((baseEnd - prefix) >>> 4)));
  const blocks = new Uint32Array(2 ** bits);
  for (let at = prefix; at + BLOCK <= baseEnd; at += BLOCK) blocks[hashBlock(base, at) >>> (32 - bits)] ||= at + 1;
  for (let [at, done] = [prefix, prefix]; at + BLOCK <= end; at++) {
    const from = (blocks[hashBlock(content, at) >>> (32 - bits)] ?? 0) - 1;
    let [ahead, behind] = [0, 0];
    while (from >= 0 && at + ahead < end && base[from + ahead] === content[at + ahead]) ahead++;
    if (ahead < BLOCK) continue;
    while (at - behind > done && base[from - behind - 1] === content[at - behind - 1]) behind++;
    yield { from: from - behind, to: at - behind, length: behind + ahead };
    done = at + ahead;
    at = done - 1;
  }
  yield { from: baseEnd, to: end, length: suffix };
}

function hashBlock(bytes: Buffer, start: number): number {
  let hash = 0;
  for (let at = start; at < start + BLOCK; at += 4) hash = Math.imul(hash ^ bytes.readInt32LE(at), 0x9e3779b1);
  return hash;
}

/** Applies a delta that `encodeDelta` made. */
export function applyGitDelta(base: Buffer, delta: Buffer): Buffer {
  const parts: Buffer[] = [];
  for (let at = skipSize(delta, skipSize(delta, 0)); at < delta.length; ) {
    const code = delta.readUInt8(at++);
    const start = code === 0xff ? delta.readUInt32LE(at) : at;
    parts.push(
      code === 0xff ? base.subarray(start, start + delta.readUIntLE(at + 4, 3)) : delta.subarray(at, at + code),
    );
    at += code === 0xff ? 7 : code;
  }
  return Buffer.concat(parts);
}

/**
 * Encodes a size with seven bits per byte, lowest bits first. With a type, the first byte has the type and four bits.
 */
export function encodeSize(size: number, type?: number): Buffer {
  const groups = type === undefined ? [size % 128] : [(type << 4) | (size % 16)];
  for (let rest = Math.floor(size / (type === undefined ? 128 : 16)); rest > 0; rest = Math.floor(rest / 128)) {
    groups.push(rest % 128);
  }
  return Buffer.from(groups.map((group, at) => (at < groups.length - 1 ? group | 0x80 : group)));
}

/** Returns the position after the size that starts at `start`. */
export function skipSize(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes.readUInt8(at) & 0x80) at++;
  return at + 1;
}
