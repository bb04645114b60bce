// Every request repeats the history of the one before. If a request only appends to that history, only the new items
// are read, which gives the same result as reading all of it.

import { BlockCollector, type History } from "./collector.ts";
import type { SplitText } from "./inline-reasoning.ts";
import { endOfList, parseBody } from "./json.ts";
import type { ModelRequest, RequestReader } from "./types.ts";

export interface ParsedRequest {
  request: ModelRequest;
  /** Null for a request that has no history, such as a search. */
  history: History | null;
}

interface PreviousRequest extends ParsedRequest {
  target: string;
  body: Buffer;
  history: History;
  /** The offset in `body` of the bracket that closes the history. */
  end: number;
}

export function incrementalReader(
  parseInFull: (target: string, body: Buffer) => ParsedRequest,
  splitText: SplitText,
): RequestReader {
  let previous: PreviousRequest | null = null;
  return (target, body) => {
    previous = previous?.target === target ? readAppendedItems(previous, body, splitText) : null;
    if (previous) return previous.request;
    const { request, history } = parseInFull(target, body);
    const end = history?.length ? endOfList(body.toString("latin1"), history.key) : -1;
    if (history && end >= 0) previous = { request, history, target, body, end };
    return request;
  };
}

/** Returns null unless `body` is the previous body with valid items appended. The caller then parses it in full. */
function readAppendedItems(previous: PreviousRequest, body: Buffer, splitText: SplitText): PreviousRequest | null {
  const { request, history, body: before, end: from } = previous;
  const end = from + body.length - before.length;
  if (end < from || body.compare(before, 0, from, 0, from) !== 0) return null;
  if (body.compare(before, from, before.length, end) !== 0) return null;
  const collector = new BlockCollector(splitText);
  try {
    // An empty object stands for the known items, so that the new items are parsed at the same position and depth.
    const added = parseBody(Buffer.concat([Buffer.from('{"items":[{}'), body.subarray(from, end), Buffer.from("]}")]));
    if (Object.keys(added).length > 1) return null;
    const extended = collector.readItems(history, (added.items as unknown[]).slice(1));
    const blocks = request.blocks.concat(collector.blocks);
    const objections = request.objections.concat(collector.objections);
    return { ...previous, request: { ...request, blocks, objections }, history: extended, body, end };
  } catch {
    return null;
  }
}
