// Uses stop reasons and token counts to tell whether a reply was cut off, and whether the server read all of the input.
import type { Block, ModelReply, Usage } from "./types.ts";

const TOKEN_LIMIT_STOPS = ["max_tokens", "length", "max_output_tokens", "MAX_TOKENS"];

/** Whether the reply was cut by the limit on output tokens. */
export function isCutOff({ stop }: Pick<ModelReply, "stop">): boolean {
  return TOKEN_LIMIT_STOPS.includes(stop ?? "");
}

export function mentionsTokenLimit(message: unknown): boolean {
  return typeof message === "string" && /token limit reached/i.test(message);
}

/** Matches units that take at least one token: words, numbers, punctuation, line breaks, and some CJK characters. */
const PIECE =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]{1,4}|[^\s\p{L}\p{N}]?\p{L}[\p{L}\p{M}'’]{0,23}|\p{N}{1,6}|[^\s\p{L}\p{N}]+[\r\n]*|\n\s*/gu;
/** The minimum number of tokens for each unit, which allows for tokenizers that join some units. */
export const SHARE = 0.8;
/** Token counts that never exceed this are placeholders, because no context window is so small. */
export const LEAST_REAL_COUNT = 256;
/** A text with fewer tokens than this fits any context window. */
export const SMALLEST_WINDOW = 512;

/** A lower bound on the tokens in these blocks. Reasoning and tools are not counted, because a server may omit them. */
export function fewestTokens(blocks: Pick<Block, "kind" | "text">[]): number {
  let pieces = 0;
  for (const { kind, text } of blocks) {
    // A chat template may write a call's arguments without JSON's punctuation and escapes.
    if (kind === "call") pieces += text.match(/ \S/g)?.length ?? 0;
    else if (kind === "text" || kind === "result") pieces += text.match(PIECE)?.length ?? 0;
  }
  return Math.floor(pieces * SHARE);
}

/** False if the server counted too few input tokens to have read all of these blocks. True if it counted none. */
export function coversInput(usage: Usage | null, blocks: Pick<Block, "kind" | "text">[]): boolean {
  if (usage === null || usage.input < LEAST_REAL_COUNT) return true;
  const fewest = fewestTokens(blocks);
  return fewest <= usage.input || fewest < SMALLEST_WINDOW;
}
