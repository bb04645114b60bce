import * as z from "zod";
import { Check } from "./check.ts";
import { MeasuredTurn } from "./conversation.ts";
import { Model } from "./model.ts";
import { Name } from "./names.ts";
import { Template } from "./values.ts";

export const LookIn = z.enum(["messages", "files", "final", "reasoning", "actions"]);
export type LookIn = z.infer<typeof LookIn>;

/** The context that a judge may be shown in addition to the subject's words. The judge may not quote it. */
export const Show = z.enum(["mission", "user", "results", "earlier"]);
export type Show = z.infer<typeof Show>;

/** A conclusion or a behaviour: what judges look for. */
export const Item = z.object({
  id: Name,
  kind: z.enum(["conclusion", "behaviour"]),
  text: z.string(),
  group: z.string().nullable(),
  lookIn: z.array(LookIn),
  show: z.array(Show),
  turn: MeasuredTurn,
  /** The id of the model that drafted the text. It is absent unless the experiment file names one. */
  draftedBy: z.string().optional(),
});
export type Item = z.infer<typeof Item>;

export const Judge = z.object({
  model: Model,
  /** True if the judge is in the same family as a subject or partner in any arm. */
  related: z.boolean(),
  /** The maximum number of transcript characters in one call. */
  context: z.int(),
  /**
   * Request fields that override the model's settings to enforce the answer's schema, unless the server rejects them.
   */
  structuredOutput: Model.shape.settings.nullable(),
});
export type Judge = z.infer<typeof Judge>;

export const Measures = z.object({
  items: z.array(Item),
  checks: z.array(Check),
  judges: z.array(Judge),
  positive: z.array(z.enum(["present", "partial"])),
  allowRelatedJudges: z.boolean(),
  /** The judges' instructions. */
  prompt: z.string(),
  /** Further instructions, each of which is sent only with a question that needs it. Null if the lock has none. */
  notes: z
    .partialRecord(z.enum(["standing", "context", "changes", "turns", "authors", "updates"]), z.string())
    .nullable(),
  /** The minimum number of characters in a quote. */
  shortestQuote: z.int(),
  /** These words are replaced by "[name]", unless the run's mission, values or items use them. */
  hiddenNames: z.array(z.string()),
  /** Patterns as in a `.gitignore`. Judges are not shown these files, and `filesMade` does not count them. */
  ignore: z.array(z.string()),
  /** The texts that contain values that differ from run to run. `measuresOn` fills them in. */
  templates: z.array(Template),
});
export type Measures = z.infer<typeof Measures>;
