// A path on Linux is any bytes, and a path in a record is text. These functions convert between the two without loss.
//
// In a name that is not UTF-8, each byte from 0x80 up becomes the private-use character U+10FE00 plus that byte. A name
// that already holds such a character is escaped in the same way, so no two names get the same text.
import { isUtf8 } from "node:buffer";

const ESCAPE_BASE = 0x10fe00;
const ESCAPED_BYTE = /([\u{10fe80}-\u{10feff}])/u;

export function decodePath(bytes: Buffer): string {
  const text = bytes.toString();
  if (isUtf8(bytes) && text.search(ESCAPED_BYTE) < 0) return text;
  return Array.from(bytes, (byte) => String.fromCodePoint(byte < 0x80 ? byte : ESCAPE_BASE + byte)).join("");
}

export function encodePath(text: string): Buffer {
  const parts = text.split(ESCAPED_BYTE).map((part, index) => {
    return index % 2 === 0 ? Buffer.from(part) : Buffer.of((part.codePointAt(0) ?? 0) - ESCAPE_BASE);
  });
  return Buffer.concat(parts);
}
