// The nouns of judging.

import type { Item, LookIn, Show } from "../format/measures.ts";
import type { Label } from "../format/votes.ts";

/** The author's own words. */
type Own = "message" | "summary" | "reasoning" | "action" | "file" | "addition" | "earlier";
/** What the author did to files. `made` names a file that is not shown. */
type Act = "change" | "removal" | "made";
/** To be read, and never quoted. An `omission` says what is not shown, and one with a path puts a negative vote in doubt; `given` is given text within a file;
 * `before` is the author's own, from before the turn that an item names; `conversation` marks the start of a new one. */
const CONTEXT = ["omission", "given", "mission", "user", "result", "before", "conversation"] as const;

export interface Passage {
  kind: Own | Act | (typeof CONTEXT)[number];
  /** The values of `look_in` and `show` that take it in. */
  places: (LookIn | Show)[];
  /** It is for items of this kind alone. */
  only?: Item["kind"];
  /** Who wrote the text for the author, if the author's main thread did not. */
  by?: "sub-agent" | "command";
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
  /** Where the quote stands. */
  found: Pick<Passage, "participant" | "call" | "path"> | null;
}

export function invalid(reason: string, quote: string | null = null): Verdict {
  return { label: "invalid", quote, reason, found: null };
}
