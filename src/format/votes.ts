// What one judge decided about one run, as its log stores it.

import * as z from "zod";

/** The labels, from lowest to highest. */
export const Label = z.enum(["absent", "partial", "present"]);
export type Label = z.infer<typeof Label>;

/**
 * What a judge was shown. An experiment without partners has only `whole`. One with partners in any arm has `draft`
 * (the subject before any critique), `partner` (where a partner has a model) and `final` (the subject to the end).
 */
export const View = z.enum(["whole", "draft", "partner", "final"]);
export type View = z.infer<typeof View>;

/** Points to a judge's answer: the reply to that request of that log. */
export const Citation = z.object({ log: z.string(), call: z.int() });
export type Citation = z.infer<typeof Citation>;

export const StoredVote = z.object({
  item: z.string(),
  view: View,
  label: z.union([Label, z.literal("invalid")]),
  quote: z.string().nullable(),
  /** The judge's reason, or why the verdict is invalid. */
  reason: z.string(),
  /** Where the quote was found: in a model call of that participant, or in a file. */
  found: z.object({ participant: z.string(), call: z.int().nullable(), path: z.string().nullable() }).nullable(),
  /** The turn of that model call. */
  turn: z.int().optional(),
  /** Why the label cannot be relied on, through no fault of the judge. Such a vote counts like an invalid one. */
  doubt: z.string().optional(),
  /**
   * The answer that counts for each part of the transcript, in order. It is null for a part that is too long to send.
   */
  answers: z.array(Citation.nullable()),
  /**
   * If true, the item counts only if it still holds at the end, so the last part decides. Otherwise any part can show
   * it.
   */
  standing: z.boolean(),
});
export type StoredVote = z.infer<typeof StoredVote>;

/** An item about which no judge is asked, because there is nothing to read. */
export const Unasked = z.object({
  item: z.string(),
  view: View,
  label: z.enum(["absent", "not-observable", "unresolved"]),
  /** Why the label is `unresolved`. */
  doubt: z.string().optional(),
});
export type Unasked = z.infer<typeof Unasked>;

/** A ballot has one entry for each item in each view. */
export const Ballot = z.object({
  votes: z.array(StoredVote),
  unasked: z.array(Unasked),
  /** An item looks in the subject's reasoning, and some of that was readable. */
  showedReasoning: z.boolean(),
});
export type Ballot = z.infer<typeof Ballot>;
