// A hash-chained log: each line is {"hash":"H","event":E}, where H = SHA-256(previous H + the bytes of E).
import { sha256 } from "../base/hash.ts";

const HEAD = /^\{"hash":"([0-9a-f]{64})","event":$/;
const HEAD_BYTES = '{"hash":"","event":'.length + 64;
/** Limits the time and memory that a corrupt file can use. */
const MAX_FAULTS = 1000;
const NEWLINE = 0x0a;
const CLOSING_BRACE = 0x7d;

/** Closes a line that a crash cut short, so that it can never be read as whole. */
export const TORN_MARK = " [torn]\n";

function link(previous: string, event: string | Uint8Array): string {
  return sha256(typeof event === "string" ? previous + event : Buffer.concat([Buffer.from(previous), event]));
}

export function chainLine(previous: string, event: unknown): { hash: string; line: string } {
  const json = JSON.stringify(event);
  const hash = link(previous, json);
  return { hash, line: `{"hash":"${hash}","event":${json}}\n` };
}

export interface Link<T> {
  hash: string;
  event: T;
  /** From 1. */
  line: number;
  /** Any lines directly before this line that a crash cut short. */
  torn: Buffer;
}

export interface Chain<T> {
  links: Link<T>[];
  /** The faults, each with its line number. Reading continues after a fault, so that all faults are found. */
  faults: string[];
  /** What follows the last whole line: a write that a crash cut short, or that is still going on. */
  tail: Buffer;
}

/** `read` is called with each line's JSON in order, and throws if the JSON is not a valid event. */
export function readChain<T>(bytes: Buffer, seed: string, read: (stored: unknown) => T): Chain<T> {
  const links: Link<T>[] = [];
  const faults: string[] = [];
  let previous: string | null = seed;
  let wholeUntil = 0;
  let start = 0;
  for (let line = 1, end = bytes.indexOf(NEWLINE); end >= 0; line++, end = bytes.indexOf(NEWLINE, start)) {
    if (faults.length >= MAX_FAULTS)
      return { links, faults: [...faults, `reading stops at line ${line}`], tail: Buffer.alloc(0) };
    const text = bytes.subarray(start, end + 1);
    const torn = bytes.subarray(wholeUntil, start);
    start = end + 1;
    if (text.toString("latin1", Math.max(0, text.length - TORN_MARK.length)) === TORN_MARK) continue;
    wholeUntil = start;

    const hash = text.at(-2) === CLOSING_BRACE ? HEAD.exec(text.toString("latin1", 0, HEAD_BYTES))?.[1] : undefined;
    if (hash === undefined) {
      faults.push(`line ${line} is not a line of a log`);
      previous = null;
      continue;
    }
    const json = text.subarray(HEAD_BYTES, -2);
    const event = tryParseEvent(json, read);
    if (previous !== null && link(previous, json) !== hash) {
      faults.push(`line ${line} does not match its hash: it was changed or moved, or a line before it was removed`);
    } else if (event === undefined) {
      faults.push(`line ${line} is not an event of this format`);
    }
    if (event !== undefined) links.push({ hash, event, line, torn });
    previous = hash;
  }
  return { links, faults, tail: bytes.subarray(wholeUntil) };
}

function tryParseEvent<T>(json: Buffer, read: (stored: unknown) => T): T | undefined {
  try {
    return read(JSON.parse(json.toString()));
  } catch {
    return undefined;
  }
}
