// Adds up what one participant's calls used and cost.
import type { Event, EventOf } from "../format/events.ts";
import type { Price } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { callCost, isFree } from "../models/cost.ts";

type Try = EventOf<"reply" | "retry">;
type Reading = Pick<Tally, "tokens" | "uncounted" | "unmetered" | "cost" | "knownCost">;

export class Meter {
  readonly #price: Price | null;
  readonly #tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  /** The calls that went out and have no reply, and whether each offers the vendor's web tools, which have fees. */
  readonly #open = new Map<number, boolean>();
  #uncounted = 0;
  #unmetered = 0;
  #spent = 0;
  /** The cost at uncached prices. It is null once that of a call is unknown. */
  #uncached: number | null = 0;
  /** How many tries had token counts, and how many of those also had their cost. */
  #counted = 0;
  #reported = 0;

  constructor(price: Price | null) {
    this.#price = price;
  }

  get reading(): Reading {
    const [price, tokens, uncounted] = [this.#price, { ...this.#tokens }, this.#uncounted];
    const unmetered = this.#unmetered + this.#open.size;
    const knownCost = roundCost(this.#spent);
    const isPriced = price !== null || this.#reported === this.#counted;
    const isExact = isPriced && (unmetered === 0 || (price !== null && isFree(price)));
    return { tokens, uncounted, unmetered, cost: isExact ? knownCost : null, knownCost };
  }

  /** It is empty if no token was read from or written to a prompt cache. */
  get uncachedReading(): Pick<Tally, "uncachedCost"> {
    if (this.#tokens.cacheRead + this.#tokens.cacheWrite === 0) return {};
    return { uncachedCost: this.#uncached === null ? null : roundCost(this.#uncached) };
  }

  see(event: Event): void {
    if (event.type === "request" && event.verdict === "forwarded") this.#open.set(event.call, event.web.length > 0);
    else if (event.type === "reply" || event.type === "retry") this.#seeTry(event);
  }

  #seeTry(event: Try): void {
    const { usage, at } = event;
    if (usage) this.#spent += callCost(usage, this.#price, at) ?? 0;
    if (usage && this.#uncached !== null) {
      const cost = uncachedCallCost(usage, this.#price, at);
      this.#uncached = cost === null ? null : this.#uncached + cost;
    }
    const isReported = usage?.cost !== undefined;
    this.#counted += Number(usage !== null);
    this.#reported += Number(isReported);
    const mayHaveFees = event.type === "reply" && event.status === 200 && this.#open.get(event.call) === true;
    this.#unmetered += Number((mayHaveFees && !isReported) || isUnmetered(event));
    // A try that failed and was retried costs money, but its tokens do not count as the participant's work.
    if (event.type === "retry") return;
    this.#open.delete(event.call);
    for (const kind of ["input", "output", "cacheRead", "cacheWrite"] as const)
      this.#tokens[kind] += usage?.[kind] ?? 0;
    this.#uncounted += Number(event.complete && usage === null);
  }
}

/** Rounds to a billionth of a dollar, so that three calls of 0.7 reach a limit of 2.1. */
function roundCost(dollars: number): number {
  return Math.round(dollars * 1e9) / 1e9;
}

/** What a call would have cost without a prompt cache, or null if that is unknown. */
function uncachedCallCost(usage: NonNullable<Try["usage"]>, price: Price | null, at: string): number | null {
  const { input, output, cacheRead, cacheWrite } = usage;
  return callCost(cacheRead + cacheWrite === 0 ? usage : { input, output, cacheRead: 0, cacheWrite: 0 }, price, at);
}

/** Whether the provider may bill more than the try's token counts say. An error before any content is free. */
function isUnmetered(event: Try): boolean {
  const { status, broken, usage } = event;
  if (broken === "unreachable" || status >= 300) return false;
  if (event.partial && usage?.cost === undefined) return true;
  if (event.type === "retry") return broken !== null;
  const hasEnded = event.complete || event.stop !== null;
  // The token counts at the start of a stream do not include its output.
  return hasEnded ? usage === null : broken !== null || event.blocks.length > 0;
}
