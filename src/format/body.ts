// Stores exact bytes in an event. Text stays readable, and bytes that repeat an earlier request become references to
// it.
import { isUtf8 } from "node:buffer";
import * as z from "zod";

/** The maximum size of a request or a reply. */
export const BODY_LIMIT = 32 * 1024 * 1024;

/** UTF-8 text, other bytes, or `[offset, length]` in the base. */
const BodyPart = z.union([z.string(), z.tuple([z.int().min(0), z.int().min(0)]), z.object({ base64: z.string() })]);
type BodyPart = z.infer<typeof BodyPart>;

export const Parts = z.array(BodyPart);
export type Parts = z.infer<typeof Parts>;

/** The number of equal bytes that are needed to start a copy. */
const ANCHOR_BYTES = 48;
/** The maximum number of searches of the base for one body. This limits the time when nothing repeats. */
const MAX_SEARCHES = 64;

export function toParts(bytes: Buffer, base?: Buffer): Parts {
  const parts: Parts = [];
  let done = 0;
  let expected = 0;
  let at = 0;
  let stride = ANCHOR_BYTES;
  for (let searches = 0; base && searches < MAX_SEARCHES && at + ANCHOR_BYTES <= bytes.length; searches++) {
    const found = findAnchor(base, bytes.subarray(at, at + ANCHOR_BYTES), expected);
    if (found < 0) {
      at += stride;
      stride = Math.ceil(stride * 1.5);
      continue;
    }
    let start = at;
    while (start > done && bytes[start - 1] === base[found - (at - start) - 1]) start--;
    let end = at + sharedLength(bytes.subarray(at), base.subarray(found));
    // Copies start and stop between characters, so that the text around them stays text.
    while (start < end && insideCharacter(bytes, start)) start++;
    while (end > start && insideCharacter(bytes, end)) end--;
    if (end - start < ANCHOR_BYTES * 4) {
      // Short matches are everywhere in JSON, and chasing them would use up the searches.
      at += stride;
      stride = Math.ceil(stride * 1.5);
      continue;
    }
    parts.push(...encodeLiteral(bytes.subarray(done, start)), [found + (start - at), end - start]);
    expected = found + (end - at);
    done = end;
    at = end;
    stride = ANCHOR_BYTES;
  }
  return [...parts, ...encodeLiteral(bytes.subarray(done))];
}

/** Throws if the parts reach outside the base or past the limit. */
export function fromParts(parts: Parts, base: Buffer = Buffer.alloc(0)): Buffer {
  let size = 0;
  const pieces = parts.map((part) => {
    const piece = decodePart(part, base);
    size += piece.length;
    if (size > BODY_LIMIT) throw new Error("its body is larger than the limit");
    return piece;
  });
  return Buffer.concat(pieces, size);
}

function decodePart(part: BodyPart, base: Buffer): Buffer {
  if (typeof part === "string") return Buffer.from(part);
  if (!Array.isArray(part)) return Buffer.from(part.base64, "base64");
  const [offset, length] = part;
  if (offset + length > base.length) throw new Error("its body copies bytes that its base does not have");
  return base.subarray(offset, offset + length);
}

function encodeLiteral(bytes: Buffer): Parts {
  if (bytes.length === 0) return [];
  return [isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") }];
}

/** Prefers a match after the last copy, since requests keep their order. */
function findAnchor(base: Buffer, anchor: Buffer, expected: number): number {
  const ahead = base.indexOf(anchor, expected);
  return ahead >= 0 ? ahead : base.subarray(0, expected + anchor.length).indexOf(anchor);
}

function sharedLength(a: Buffer, b: Buffer): number {
  const maxLength = Math.min(a.length, b.length);
  let length = 0;
  for (let step = 1 << 16; step > 0; step >>= 2) {
    while (length + step <= maxLength && a.compare(b, length, length + step, length, length + step) === 0)
      length += step;
  }
  return length;
}

function insideCharacter(bytes: Buffer, at: number): boolean {
  return ((bytes[at] ?? 0) & 0xc0) === 0x80;
}
