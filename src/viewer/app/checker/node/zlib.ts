// The parts of `node:zlib` that reading a zip file needs.
import { inflateSync } from "fflate";
import { asBuffer } from "./buffer.ts";

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let sum = byte;
  for (let bit = 0; bit < 8; bit++) sum = sum & 1 ? 0xedb88320 ^ (sum >>> 1) : sum >>> 1;
  return sum;
});

export function crc32(bytes: Uint8Array, previous = 0): number {
  let sum = ~previous;
  for (let at = 0; at < bytes.length; at++) sum = (CRC_TABLE[(sum ^ (bytes[at] ?? 0)) & 0xff] ?? 0) ^ (sum >>> 8);
  return ~sum >>> 0;
}

export function inflateRawSync(packed: Uint8Array, { maxOutputLength }: { maxOutputLength: number }): Uint8Array {
  // fflate cuts the output at the end of `out`, so a further byte reveals output that is too long.
  const output = inflateSync(packed, { out: new Uint8Array(maxOutputLength + 1) });
  if (output.length > maxOutputLength) throw new RangeError("The output is too long.");
  return asBuffer(output);
}
