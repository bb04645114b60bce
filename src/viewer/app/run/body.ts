// Rebuilds a request's bytes from the stored deltas.
import type { RequestDelta } from "../../resources.ts";
import { decodeBase64 } from "../source.ts";

/** A byte range of one request's body, and its offset in the result. */
interface CopyRange {
  start: number;
  end: number;
  to: number;
}

type BodyPiece = Uint8Array | [offset: number, length: number];

/** Walks back through the base requests and copies each byte once. Rebuilding every earlier body would be quadratic. */
export function rebuildBody(request: RequestDelta, deltas: RequestDelta[]): Uint8Array<ArrayBuffer> {
  const earlier = new Map(deltas.map((delta) => [delta.call, delta]));
  const size = decodePieces(request).reduce((sum, piece) => sum + pieceLength(piece), 0);
  const body = new Uint8Array(size);
  let ranges: CopyRange[] = [{ start: 0, end: size, to: 0 }];
  for (
    let delta: RequestDelta | undefined = request;
    delta && ranges.length > 0;
    delta = earlier.get(delta.base ?? 0)
  ) {
    earlier.delete(delta.call);
    ranges = copyRanges(body, decodePieces(delta), ranges);
  }
  return body;
}

/** Copies the ranges that the pieces contain literally, and returns the ranges that must come from the base request. */
function copyRanges(body: Uint8Array, pieces: BodyPiece[], ranges: CopyRange[]): CopyRange[] {
  const fromBase: CopyRange[] = [];
  let offset = 0;
  for (const piece of pieces) {
    for (const range of ranges) {
      const start = Math.max(range.start - offset, 0);
      const end = Math.min(range.end - offset, pieceLength(piece));
      if (start >= end) continue;
      const to = range.to + offset + start - range.start;
      if (Array.isArray(piece)) fromBase.push({ start: piece[0] + start, end: piece[0] + end, to });
      else body.set(piece.subarray(start, end), to);
    }
    offset += pieceLength(piece);
  }
  return fromBase;
}

function decodePieces({ body }: RequestDelta): BodyPiece[] {
  return body.map((part) => {
    if (typeof part === "string") return new TextEncoder().encode(part);
    return Array.isArray(part) ? part : decodeBase64(part.base64);
  });
}

function pieceLength(piece: BodyPiece): number {
  return Array.isArray(piece) ? piece[1] : piece.length;
}
