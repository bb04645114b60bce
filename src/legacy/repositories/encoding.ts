// Format 2 has no packs in its listings. Its file `.git` holds the history itself, after the line of JSON. Each object
// is four 32-bit words and then its middle part. The words are its type, the lengths of the prefix and the suffix that
// it shares with the previous object, and the length of the middle part.
import { type GitObject, OBJECT_TYPES, type ObjectType, sharedEnds } from "../../base/git/objects.ts";
import { encodeUInt32s } from "../../base/git/pack.ts";

const TYPES = Object.keys(OBJECT_TYPES) as ObjectType[];
const RECORD_BYTES = 16;

export function withInlineHistory(header: Buffer, history: Iterable<GitObject>): Buffer {
  const parts = [header];
  let last: Buffer = Buffer.alloc(0);
  for (const { type, content } of history) {
    const { prefix, suffix } = sharedEnds(last, content);
    const middle = content.subarray(prefix, content.length - suffix);
    parts.push(Buffer.concat([encodeUInt32s([OBJECT_TYPES[type], prefix, suffix, middle.length]), middle]));
    last = content;
  }
  return Buffer.concat(parts);
}

/** Yields the objects in a file `.git`. Later formats have none there. */
export function* readInlineHistory(bytes: Buffer): Generator<GitObject> {
  let last: Buffer = Buffer.alloc(0);
  for (let at = bytes.indexOf("\n") + 1; at < bytes.length; ) {
    const word = (index: number): number => bytes.readUInt32BE(at + 4 * index);
    const [type, prefix, suffix, length] = [TYPES[word(0) - 1], word(1), word(2), word(3)];
    if (!type || prefix + suffix > last.length) throw new Error("the history of a repository is damaged");
    at += RECORD_BYTES + length;
    last = Buffer.concat([
      last.subarray(0, prefix),
      bytes.subarray(at - length, at),
      last.subarray(last.length - suffix),
    ]);
    yield { type, content: last };
  }
}
