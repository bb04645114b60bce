// Rebuilds a request's bytes from the stored deltas.
import type { Delta } from "../../resources.ts";
import { bytesOf } from "../source.ts";

/** A byte range of one request's body, and its offset in the result. */
interface Wanted {
  start: number;
  end: number;
  to: number;
}

type Piece = Uint8Array | [offset: number, length: number];

/** Walks back through the base requests and copies each byte once. Rebuilding every earlier body would be quadratic. */
export function bodyOf(request: Delta, deltas: Delta[]): Uint8Array<ArrayBuffer> {
  const earlier = new Map(deltas.map((delta) => [delta.call, delta]));
  const size = piecesOf(request).reduce((sum, piece) => sum + lengthOf(piece), 0);
  const body = new Uint8Array(size);
  let wanted: Wanted[] = [{ start: 0, end: size, to: 0 }];
  for (let delta: Delta | undefined = request; delta && wanted.length > 0; delta = earlier.get(delta.base ?? 0)) {
    earlier.delete(delta.call);
    wanted = fill(body, piecesOf(delta), wanted);
  }
  return body;
}

/** Copies the ranges that the pieces contain literally, and returns the ranges that must come from the base request. */
function fill(body: Uint8Array, pieces: Piece[], wanted: Wanted[]): Wanted[] {
  const fromBase: Wanted[] = [];
  let offset = 0;
  for (const piece of pieces) {
    for (const range of wanted) {
      const start = Math.max(range.start - offset, 0);
      const end = Math.min(range.end - offset, lengthOf(piece));
      if (start >= end) continue;
      const to = range.to + offset + start - range.start;
      if (Array.isArray(piece)) fromBase.push({ start: piece[0] + start, end: piece[0] + end, to });
      else body.set(piece.subarray(start, end), to);
    }
    offset += lengthOf(piece);
  }
  return fromBase;
}

function piecesOf({ body }: Delta): Piece[] {
  return body.map((part) => {
    if (typeof part === "string") return new TextEncoder().encode(part);
    return Array.isArray(part) ? part : bytesOf(part.base64);
  });
}

function lengthOf(piece: Piece): number {
  return Array.isArray(piece) ? piece[1] : piece.length;
}
