// The types that all of judging shares.

import type { Item, LookIn, Show } from "../format/measures.ts";
import type { Label } from "../format/votes.ts";

/** The author's own words. */
type OwnWordsKind = "message" | "summary" | "reasoning" | "action" | "file" | "addition" | "earlier";
/** What the author did to files. `made` names a file that is not shown. */
type FileActionKind = "change" | "removal" | "made";
/**
 * The kinds of passage that a judge may read but not quote. `omission` describes something that is not shown, and if it
 * has a path it casts doubt on a negative vote. `given` is given text within a file. `before` is what the author said
 * before the turn that an item names. `conversation` marks the start of a new conversation.
 */
const CONTEXT = ["omission", "given", "mission", "user", "result", "before", "conversation"] as const;

export interface Passage {
  kind: OwnWordsKind | FileActionKind | (typeof CONTEXT)[number];
  /** The values of `look_in` and `show` that include this passage. */
  places: (LookIn | Show)[];
  /** If set, the passage is shown only for items of this kind. */
  only?: Item["kind"];
  /**
   * Who wrote the text for the author, if the author's main thread did not. The `vendor` summarises what the author says
   * before a call, and an `omission` by the vendor stands for closing words that cannot be read in full.
   */
  by?: "sub-agent" | "command" | "vendor";
  /** The author's turn, where judges are told it. */
  turn?: number;
  text: string;
  participant: string;
  call: number | null;
  path: string | null;
  /** The path as a judge sees it, once names are removed. */
  title?: string;
}

/** Whether a judge's quote may come from it. The others are only there to be read. */
export function isQuotable({ kind }: { kind: string }): boolean {
  return !(CONTEXT as readonly string[]).includes(kind);
}

/** One judge's answer about one item. */
export interface Verdict {
  label: Label | "invalid";
  quote: string | null;
  /** The judge's reason, or why the verdict is invalid. */
  reason: string;
  /** Where the quote was found. */
  found: Pick<Passage, "participant" | "call" | "path"> | null;
}

export function invalidVerdict(reason: string, quote: string | null = null): Verdict {
  return { label: "invalid", quote, reason, found: null };
}
