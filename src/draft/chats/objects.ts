// Splits JSON into its top-level objects, so that only one conversation of a large export is in memory at a time.
import { type Fields, isFields, tryJson } from "../../wire/json.ts";

const [QUOTE, BACKSLASH, OPEN, CLOSE, NEWLINE] = Buffer.from('"\\{}\n');

/**
 * Yields the objects of a JSON list, of JSON lines, or of a file with one object. A broken or truncated object is null.
 */
export function* splitJsonObjects(pieces: Iterable<Buffer>): Generator<Fields | null> {
  let held: Buffer[] = [];
  let [depth, inString, escaped] = [0, false, false];
  for (const piece of pieces) {
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at];
      if (inString && byte === NEWLINE) {
        // A JSON string cannot contain a line break, so this line was truncated. Start again on the next line.
        [held, depth, inString, escaped] = [[], 0, false, false];
        yield null;
      } else if (inString) {
        [inString, escaped] = [escaped || byte !== QUOTE, !escaped && byte === BACKSLASH];
      } else if (byte === QUOTE) {
        inString = depth > 0;
      } else if (byte === OPEN) {
        if (depth++ === 0) start = at;
      } else if (byte === CLOSE && depth > 0 && --depth === 0) {
        const value = tryJson(Buffer.concat([...held, piece.subarray(start, at + 1)]).toString());
        held = [];
        yield isFields(value) ? value : null;
      }
    }
    if (depth > 0) held.push(Buffer.from(piece.subarray(start)));
  }
  if (depth > 0) yield null;
}
