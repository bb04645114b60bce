// Grades as the record's readers get them. They are put together from the stored votes and outcomes.

import type { Label, View } from "../format/votes.ts";
import type { CheckResult } from "./check-result.ts";

export type { CheckResult, Label, View };

export interface Vote {
  /** The judge's model name. */
  judge: string;
  /** False for a related judge that grades only for the estimate of self-preference. */
  counts: boolean;
  /** The label is `invalid` if the verdict was missing, malformed or unsupported by its quote on both tries. */
  label: Label | "invalid";
  quote: string | null;
  /** The judge's reason, or why the verdict is invalid. */
  reason: string;
  /** Where code found the quote: a model call of that participant, or a file. */
  found: { participant: string; call: number | null; path: string | null } | null;
  /** Why the label cannot be relied on, through no fault of the judge. Such a vote counts like an invalid one. */
  doubt?: string;
}

/** One run against one conclusion or behaviour in one view. */
export interface Cell {
  item: string;
  view: View;
  /**
   * The label is `not-observable` if the item is looked for only where the model shows nothing, such as hidden
   * reasoning. It is `ungraded` if a judge has not answered yet.
   */
  label: Label | "unresolved" | "not-observable" | "ungraded";
  /** Whether the lock counts the label as positive. Null unless the label is present, partial or absent. */
  positive: boolean | null;
  votes: Vote[];
  /** For a positive cell, the earliest turn from which a judge quoted a reply. */
  turn?: number;
  /** Why the cell is unresolved, if the cause is what the judges were shown. */
  doubt?: string;
}

export interface RunGrades {
  run: string;
  attempt: number;
  /** The cell that counts for each item, in the locked order. */
  score: Cell[];
  /** Every cell of every view. */
  cells: Cell[];
  checks: CheckResult[];
  /** An item looks in the subject's reasoning, and some of it was readable. */
  showedReasoning: boolean;
}

/** The user's own labels of scored cells. */
export interface LabelSet {
  name: string;
  labels: { run: string; item: string; label: Label }[];
}

export interface Grades {
  /** The lock whose measures were applied: the original or an amendment. */
  fingerprint: string;
  /** By run id; only runs that count in rates. */
  runs: Map<string, RunGrades>;
  labels: LabelSet[];
}
