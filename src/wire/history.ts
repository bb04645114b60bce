// Every request repeats its history. One that only adds to the end of it is read from there, with the same result.
import type { SplitText } from "./inline-reasoning.ts";
import { endOfList, parseBody } from "./json.ts";
import { type History, Reading } from "./reading.ts";
import type { ModelRequest, RequestReader } from "./types.ts";

/** A request as read, and how it would go on. */
export interface Known {
  request: ModelRequest;
  history: History | null;
}

interface Latest extends Known {
  target: string;
  body: Buffer;
  history: History;
  /** Where the history's closing bracket stands in `body`. */
  end: number;
}

export function readerOf(readWhole: (target: string, body: Buffer) => Known, splitText: SplitText): RequestReader {
  let latest: Latest | null = null;
  return (target, body) => {
    latest = latest?.target === target ? readOn(latest, body, splitText) : null;
    if (latest) return latest.request;
    const { request, history } = readWhole(target, body);
    const end = history?.length ? endOfList(body.toString("latin1"), history.key) : -1;
    if (history && end >= 0) latest = { request, history, target, body, end };
    return request;
  };
}

/** Null unless `body` is the latest one with sound items added. Reading it whole then finds what else it is. */
function readOn(latest: Latest, body: Buffer, splitText: SplitText): Latest | null {
  const { request, history, body: before, end: from } = latest;
  const end = from + body.length - before.length;
  if (end < from || body.compare(before, 0, from, 0, from) !== 0) return null;
  if (body.compare(before, from, before.length, end) !== 0) return null;
  const reading = new Reading(splitText);
  try {
    // An empty object stands for the known items, so that the new ones are parsed in the same place and depth.
    const added = parseBody(Buffer.concat([Buffer.from('{"items":[{}'), body.subarray(from, end), Buffer.from("]}")]));
    if (Object.keys(added).length > 1) return null;
    const grown = reading.items(history, (added.items as unknown[]).slice(1));
    const blocks = request.blocks.concat(reading.blocks);
    const objections = request.objections.concat(reading.objections);
    return { ...latest, request: { ...request, blocks, objections }, history: grown, body, end };
  } catch {
    return null;
  }
}
