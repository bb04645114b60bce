// Some Claude models return what they say before a tool call as a reasoning block, which is called a progress update.
// The vendor either leaves it empty or fills it with a summary.
import type { Placement } from "../format/events.ts";
import type { Model } from "../format/model.ts";
import { mayWriteUpdates } from "../models/claude.ts";
import type { Block, ModelRequest } from "../wire/types.ts";

export type UpdateMode = Placement["updates"];

/** Adds to a request's placement how progress updates will appear in its reply. */
export function withUpdateMode(placement: Placement, model: Model, request: ModelRequest | null): Placement {
  if (!mayWriteUpdates(model)) return placement;
  return { ...placement, updates: request?.display === "updates" ? "shown" : "unmarked" };
}

/** The reasoning blocks that are directly before a call. Only these can be updates. */
export function possibleUpdates<T extends Block>(blocks: T[], mode: UpdateMode): T[] {
  return mode ? blocks.filter(({ kind }, at) => kind === "reasoning" && blocks[at + 1]?.kind === "call") : [];
}

/** The blocks that are certainly the vendor's summaries of what the model said. */
export function summarisedUpdates<T extends Block>(blocks: T[], mode: UpdateMode): T[] {
  return mode === "shown" ? possibleUpdates(blocks, mode).filter(({ text }) => text.trim() !== "") : [];
}
