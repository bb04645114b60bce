// The schema of a model in a lock.

import * as z from "zod";
import { Name } from "./names.ts";

export const Api = z.enum(["anthropic", "openai-chat", "openai-responses", "gemini"]);
export type Api = z.infer<typeof Api>;

/** US dollars per million tokens. A cache write lasts five minutes, or an hour. */
export const Rates = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  cacheWriteHour: z.number(),
});
export type Rates = z.infer<typeof Rates>;

/** The rates for all tokens of a call that meets every condition that is not null. */
export const Tier = Rates.extend({
  /** The call has more input tokens than this. */
  above: z.number().nullable(),
  /** The call ends on this day or later, in UTC. */
  from: z.iso.date().nullable(),
  /** The call ends at the first time of day or later and before the second, in UTC. They may span midnight. */
  hours: z.tuple([z.iso.time(), z.iso.time()]).nullable(),
});
export type Tier = z.infer<typeof Tier>;

/** The last tier that a call qualifies for replaces the base rates. */
export const Price = Rates.extend({ tiers: z.array(Tier) });
export type Price = z.infer<typeof Price>;

/**
 * How a model's server writes reasoning into the text of a reply: not at all, between tags at the start of the text, or
 * before a closing tag alone, because the chat template has put the opening tag into the prompt.
 */
export const InlineReasoning = z.enum(["none", "tagged", "close-only"]);
export type InlineReasoning = z.infer<typeof InlineReasoning>;

/** A model as one client calls it. A provider may serve several APIs, and the agent decides which one is used. */
export const Model = z.object({
  /** Its key under `models`. */
  name: Name,
  id: z.string(),
  family: z.string(),
  provider: z.string().nullable(),
  api: Api,
  /** The base URL as that vendor's SDK takes it. */
  url: z.string(),
  /** The variable that holds the key; null when the server needs none. */
  keyEnv: z.string().nullable(),
  /** Request fields as the API names them. */
  settings: z.record(z.string(), z.json()),
  price: Price.nullable(),
  inlineReasoning: InlineReasoning,
});
export type Model = z.infer<typeof Model>;
