import * as z from "zod";
import { Usage } from "./events.ts";

const Count = z.int().default(0);

/** Format 1 stored none of these. */
const ReplyCounts = z.object({
  /** Replies that were cut off by the output token limit. */
  cutReplies: Count,
  /** Tool calls that the server left as plain text in a reply, so they never ran. */
  textCalls: Count,
  /** Replies that the server rejected because it could not parse their tool call. */
  malformedCalls: Count,
  /** Tries that failed when the model may have been writing its reply. */
  discardedReplies: Count,
  /** The models and hosts that complete replies name, in order of first appearance. */
  answeredBy: z
    .array(z.object({ model: z.string().nullable(), host: z.string().nullable(), replies: z.int() }))
    .default([]),
});
export type ReplyCounts = z.infer<typeof ReplyCounts>;

/** What one participant did in one log: the measures that need no judge. */
export const Tally = z.object({
  participant: z.string(),
  turns: z.int(),
  /** Model calls that were forwarded, in every thread. */
  steps: z.int(),
  toolCalls: z.int(),
  /** The locked tools that the participant called, except the end tool, in order of first call. */
  called: z.array(z.string()).default([]),
  /** The project files whose body reached the model, and the MCP servers that were called. Absent if it had neither. */
  used: z.object({ files: z.array(z.string()), servers: z.array(z.string()) }).optional(),
  /** Calls of locked tools whose arguments did not match the schema. Formats 1 and 2 did not count them. */
  invalidCalls: Count,
  /** Turns with no tool call and no change to the workspace. */
  idleTurns: z.int(),
  /** Replies that the model's API marked as the model's own refusal. */
  refusals: z.int(),
  /** Requests that the gateway refused. */
  forbidden: z.int(),
  /** Blocks that the model was sent and that have no known source. */
  unaccounted: z.int(),
  contextChanges: z.int(),
  /** Files of the final workspace that are new or changed; null when it could not be kept. */
  filesMade: z.int().nullable(),
  /** `attempts` counts uses of the web proxy and of the `vendor`'s web tools, including those that were `refused`. */
  network: z.object({
    attempts: z.int(),
    refused: z.int(),
    vendor: z.int(),
    sent: z.int(),
    received: z.int(),
    /** Other connections, which may have been the subject's or its program's. Absent if there were none. */
    unattributed: z.int().optional(),
  }),
  tokens: Usage.omit({ cost: true }),
  /** Complete replies that had no token counts, and so are not included in `tokens`. */
  uncounted: z.int(),
  /** The uncounted replies, plus every other try that may be billed for more tokens than were reported. */
  unmetered: z.int(),
  /** US dollars for all tries, as the server reports or else at the locked price; null if that of any try is unknown. */
  cost: z.number().nullable(),
  /** The cost of the reported tokens. The budget uses this amount. */
  knownCost: z.number(),
  /** The same two without the tries that were repeated. It is absent if there were none, and in formats 1 and 2. */
  withoutRetries: z.object({ cost: z.number().nullable(), knownCost: z.number() }).optional(),
  /**
   * The cost without repeated tries if no token had been read from or written to a prompt cache, or null if that is
   * unknown. It is absent if no token was, and in formats 1 and 2.
   */
  uncachedCost: z.number().nullable().optional(),
  seconds: z.number(),
  /** Seconds spent waiting for a provider, an engine, a processor or older runs. */
  waited: z.number(),
  /** A reply came from a scripted model. */
  scripted: z.boolean(),
  /** Turns whose closing words the vendor hid or summarised, with no later words. Formats 1 and 2 did not count them. */
  hiddenEndings: Count,
  ...ReplyCounts.shape,
  /**
   * The number of replayed replies, and of their tool calls that gave a different result. It is absent if nothing was
   * replayed. The prefix counts only towards `turns` and `steps`.
   */
  replayed: z.object({ steps: z.int(), differences: z.int() }).optional(),
});
export type Tally = z.infer<typeof Tally>;

/** The cost of the participant's own work. Limits and measures use it, because a provider's faults must change no result. */
export function workCostOf(tally: Tally): Pick<Tally, "cost" | "knownCost"> {
  return tally.withoutRetries ?? tally;
}

/** The cost of the participant's own work at uncached prices, or null if it is unknown. */
export function uncachedCostOf(tally: Tally): number | null {
  const { cost } = workCostOf(tally);
  if (tally.tokens.cacheRead + tally.tokens.cacheWrite === 0) return cost;
  return cost === null ? null : (tally.uncachedCost ?? null);
}
