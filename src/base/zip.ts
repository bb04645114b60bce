// Writes zip files one piece at a time, with Zip64 where needed. The same pieces give the same bytes on every machine.
import { crc32 } from "node:zlib";
import { Deflate, Zip, type ZipInputFile } from "fflate";

export type NamedContent = [name: string, content: Uint8Array | string | Iterable<Uint8Array>];

const DEFLATED = 8;
/** Zip files hold local time, so this date is the same in every time zone. */
const TIME = new Date(2000, 0, 1, 12);

export function* writeZip(entries: Iterable<NamedContent>): Generator<Uint8Array> {
  const output: Uint8Array[] = [];
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    output.push(piece);
  });
  for (const [filename, content] of entries) {
    // fflate keeps each entry until the end, so the compressor and its buffers are not attached to the entry.
    const entry: ZipInputFile = { filename, size: 0, crc: 0, compression: DEFLATED, mtime: TIME };
    zip.add(entry);
    const deflate = new Deflate((piece, final) => entry.ondata?.(null, piece, final));
    const data = typeof content === "string" ? Buffer.from(content) : content;
    let held: Uint8Array | null = null;
    for (const piece of data instanceof Uint8Array ? [data] : data) {
      if (held) deflate.push(held);
      held = piece;
      entry.size += piece.length;
      entry.crc = piece.length > 0 ? crc32(piece, entry.crc) : entry.crc;
      yield* output.splice(0);
    }
    deflate.push(held ?? new Uint8Array(0), true);
    yield* output.splice(0);
  }
  zip.end();
  yield* output;
}
