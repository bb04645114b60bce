// The parts of `node:buffer` that reading a record needs. Text is converted by the browser's own fast codecs.
import { lacks } from "./lacks.ts";

type Encoding = "utf8" | "latin1" | "hex" | "base64";

const ENCODER = new TextEncoder();
/** Node keeps a byte order mark. */
const DECODER = new TextDecoder("utf-8", { ignoreBOM: true });
const STRICT_DECODER = new TextDecoder("utf-8", { fatal: true });
/** `String.fromCharCode` takes only a limited number of arguments. */
const MAX_ARGUMENTS = 8192;

class Bytes extends Uint8Array {
  override toString(encoding: Encoding = "utf8", start = 0, end = this.length): string {
    const bytes = this.#plain().subarray(Math.max(0, start), Math.max(0, end));
    if (encoding === "utf8") return DECODER.decode(bytes);
    if (encoding === "hex") return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    let latin1 = "";
    for (let at = 0; at < bytes.length; at += MAX_ARGUMENTS) {
      latin1 += String.fromCharCode(...bytes.subarray(at, at + MAX_ARGUMENTS));
    }
    if (encoding === "latin1") return latin1;
    if (encoding === "base64") return btoa(latin1);
    return lacks(`the encoding ${encoding}`);
  }

  equals(other: Uint8Array): boolean {
    return this.length === other.length && this.#holdsAt(other, 0);
  }

  compare(other: Uint8Array, otherStart = 0, otherEnd = other.length, start = 0, end = this.length): number {
    const [own, others] = [this.#plain().subarray(start, end), other.subarray(otherStart, otherEnd)];
    const shared = Math.min(own.length, others.length);
    let at = 0;
    while (at < shared && own[at] === others[at]) at++;
    return Math.sign((own[at] ?? -1) - (others[at] ?? -1));
  }

  /** Unlike a typed array's slice, a buffer's slice shares its memory. */
  override slice(start?: number, end?: number): Bytes {
    return asBuffer(this.subarray(start, end));
  }

  toJSON(): { type: "Buffer"; data: number[] } {
    return { type: "Buffer", data: [...this] };
  }

  override indexOf(value: number | string | Uint8Array, from = 0, encoding?: Encoding): number {
    if (typeof value === "number") return super.indexOf(value, from);
    const sought = Buffer.from(value, encoding);
    for (let at = from < 0 ? Math.max(0, this.length + from) : from; at + sought.length <= this.length; at++) {
      if (this.#holdsAt(sought, at)) return at;
    }
    return -1;
  }

  override lastIndexOf(value: number | string | Uint8Array, from = this.length, encoding?: Encoding): number {
    if (typeof value === "number") return super.lastIndexOf(value, from);
    const sought = Buffer.from(value, encoding);
    for (let at = Math.min(from < 0 ? this.length + from : from, this.length - sought.length); at >= 0; at--) {
      if (this.#holdsAt(sought, at)) return at;
    }
    return -1;
  }

  override includes(value: number | string | Uint8Array, from = 0): boolean {
    return this.indexOf(value, from) >= 0;
  }

  readUInt16LE(at: number): number {
    return this.#view().getUint16(at, true);
  }

  readUInt32LE(at: number): number {
    return this.#view().getUint32(at, true);
  }

  readBigUInt64LE(at: number): bigint {
    return this.#view().getBigUint64(at, true);
  }

  #holdsAt(sought: Uint8Array, at: number): boolean {
    for (let index = 0; index < sought.length; index++) if (this[at + index] !== sought[index]) return false;
    return true;
  }

  #plain(): Uint8Array {
    return new Uint8Array(this.buffer, this.byteOffset, this.length);
  }

  #view(): DataView {
    return new DataView(this.buffer, this.byteOffset, this.length);
  }
}

export const Buffer = {
  prototype: Bytes.prototype,
  alloc: (size: number): Bytes => new Bytes(size),
  allocUnsafe: (size: number): Bytes => new Bytes(size),
  byteLength: (text: string | Uint8Array): number => (typeof text === "string" ? ENCODER.encode(text) : text).length,
  isBuffer: (value: unknown): boolean => value instanceof Bytes,

  from(value: string | ArrayBuffer | ArrayLike<number>, encoding: Encoding = "utf8"): Bytes {
    if (typeof value === "string") return asBuffer(encode(value, encoding));
    return value instanceof ArrayBuffer ? new Bytes(value) : new Bytes(value);
  },

  concat(pieces: Uint8Array[], length = pieces.reduce((sum, piece) => sum + piece.length, 0)): Bytes {
    const all = new Bytes(length);
    let at = 0;
    for (const piece of pieces) {
      if (at < length) all.set(piece.subarray(0, length - at), at);
      at += piece.length;
    }
    return all;
  },
};

/** Shares the memory of `bytes`. */
export function asBuffer(bytes: Uint8Array): Bytes {
  return new Bytes(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
}

export function isUtf8(bytes: Uint8Array): boolean {
  try {
    STRICT_DECODER.decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** Like Node, this never refuses malformed hex or Base64. */
function encode(text: string, encoding: Encoding): Uint8Array {
  switch (encoding) {
    case "utf8":
      return ENCODER.encode(text);
    case "latin1":
      return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    case "hex":
      return Uint8Array.from(text.match(/[\da-f]{2}/giy) ?? [], (pair) => Number.parseInt(pair, 16));
    case "base64": {
      const digits = text
        .replace(/=.*/s, "")
        .replaceAll("-", "+")
        .replaceAll("_", "/")
        .replace(/[^\dA-Za-z+/]/g, "");
      return encode(atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits), "latin1");
    }
    default:
      return lacks(`the encoding ${encoding}`);
  }
}
