// Notices a server that drops part of a request without an error, as Ollama does when its window is full.
import { type EventOf, SCRIPTED_HEADER } from "../format/events.ts";
import { fewestTokens, LEAST_REAL_COUNT, SHARE, SMALLEST_WINDOW } from "../wire/tokens.ts";
import type { Block, ModelRequest } from "../wire/types.ts";

/** What a thread's calls so far show. */
interface ThreadCounts {
  blocks: Block[];
  /** The model and host that answered. Token counts from different servers cannot be compared. */
  server: string;
  /** The fewest tokens that the text of `blocks` can have. */
  fewest: number;
  /** Another lower bound: the server's previous count, plus the fewest tokens that can have been added since. */
  grown: number;
  /** What the server counted for `blocks`. */
  counted: number;
  /** The output of this turn's replies that had reasoning, which a server may leave out from the next turn on. */
  reasoning: number;
}

/** Below this many tokens, servers' own additions distort the counts too much, and a full window is unlikely. */
const MIN_PREDICTED_TOKENS = 1500;
/** How far a count may fall short of what earlier ones predict. */
const TOLERANCE = 0.975;
/** A text seldom has more than this many times its fewest tokens. */
const MAX_LIKELY_RATIO = 2;
/** The largest context window that a local server uses by default. */
const LARGEST_WINDOW = 2 ** 18;

/** Checks the token counts of one participant's calls. */
export class InputCheck {
  readonly #threads = new Map<string, ThreadCounts>();
  #countsAreReal = false;

  /** Call this with each complete reply. If input was dropped, returns the server's count and the minimum expected. */
  see(
    thread: string,
    { blocks, objections }: ModelRequest,
    reply: EventOf<"reply">,
  ): { counted: number; fewest: number } | null {
    const { input: counted = 0, output = 0 } = reply.usage ?? {};
    if (counted === 0 || SCRIPTED_HEADER in reply.headers) return null;
    // Such a request asks the vendor to shorten or change its context.
    if (objections.some(({ kind }) => kind === "hidden")) return null;
    const server = `${reply.model} ${reply.host}`;
    const last = this.#threads.get(thread);
    const before = last?.server === server && startsWith(blocks, last.blocks) ? last : undefined;
    const added = blocks.slice(before?.blocks.length ?? 0);
    const more = fewestTokens(added);
    const fewest = (before?.fewest ?? 0) + more;
    const newTurn = added.some(({ role }) => role === "user");
    const grown = before ? before.grown + more - (newTurn ? before.reasoning : 0) : 0;

    const reasoned = reply.blocks.some(({ kind, sealed }) => kind === "reasoning" || sealed !== undefined);
    const reasoning = (newTurn ? 0 : (last?.reasoning ?? 0)) + (reasoned ? output : 0);
    // What a vendor's own tools read is counted as input once, and media may count differently each time.
    const known = reply.hosted.length > 0 || blocks.some(({ kind }) => kind === "media") ? 0 : Math.max(grown, counted);
    this.#threads.set(thread, { blocks, server, fewest, grown: known, counted, reasoning });

    // Context windows are mostly powers of two. If this request may have crossed such a size, allow no tolerance.
    const window = 2 ** Math.ceil(Math.log2(counted));
    const isLocal = window <= LARGEST_WINDOW;
    const mayBeFull = isLocal && before && before.counted + MAX_LIKELY_RATIO * more > window;
    const predicted = Math.floor(grown * (mayBeFull ? 1 : TOLERANCE));
    // A single oversized text is truncated to exactly the window. Few texts have fewer tokens than pieces.
    const isCut = isLocal && counted === window && fewest > window * SHARE;
    const least = Math.max(fewest, grown >= MIN_PREDICTED_TOKENS ? predicted : 0, isCut ? window + 1 : 0);
    const isShort = counted < least && least >= SMALLEST_WINDOW && (this.#countsAreReal || counted >= LEAST_REAL_COUNT);
    this.#countsAreReal ||= counted + output >= LEAST_REAL_COUNT;
    return isShort ? { counted, fewest: least } : null;
  }
}

function startsWith(blocks: Block[], start: Block[]): boolean {
  return start.every(({ kind, text }, at) => blocks[at]?.text === text && blocks[at].kind === kind);
}
