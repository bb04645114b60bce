// Writes zip files one entry at a time. The same entries give the same bytes on every machine.
import { Zip, ZipDeflate } from "fflate";
import { PInspectError } from "./errors.ts";
import { zipExcess } from "./unzip.ts";

export type NamedContent = [name: string, content: Uint8Array | string];

/** Gives the zip file in pieces, holding one entry at a time. `remedy` ends the message for going past a limit. */
export function* zipped(entries: Iterable<NamedContent>, remedy: string): Generator<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    pieces.push(piece);
  });
  let [files, bytes] = [0, 0];
  for (const [name, content] of entries) {
    const data = typeof content === "string" ? Buffer.from(content) : content;
    bytes += data.length;
    const excess = zipExcess({ files: ++files, bytes, fileBytes: data.length });
    if (excess) throw new PInspectError("input", `The zip file would hold ${excess}. ${remedy}`);
    const entry = new ZipDeflate(name);
    // Zip files hold local time, so this date is the same in every time zone.
    entry.mtime = new Date(2000, 0, 1, 12);
    zip.add(entry);
    entry.push(data, true);
    yield* pieces.splice(0);
  }
  zip.end();
  yield* pieces;
}
