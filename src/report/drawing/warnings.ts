// The warnings that must go wherever a figure goes, in short.
import { count } from "../../base/text.ts";
import type { Results, Runs, Warning } from "../types.ts";

export function cautionsOf({ leftOut, runs, independent, warnings }: Results & Runs, lock: number): string[] {
  const failed = leftOut.filter(({ end }) => end !== null).length;
  const isGrown = warnings.some(({ code }) => code === "runs-added");
  const isProvisional = failed < leftOut.length || warnings.some(({ code }) => code === "ungraded");
  return [
    lock > 0 &&
      `After the fact: amendment ${lock} ${isGrown ? "added runs once results had been seen" : "changed the measures when runs existed"}.`,
    !independent && "Not independent: a judge of a subject’s or partner’s family voted.",
    isProvisional && "Interim: not every run has ended and been graded.",
    runs.unresolved > 0 && `Unresolved: ${count(runs.unresolved, "run")} that failed after the subject had acted.`,
    failed > runs.unresolved && `Left out: ${count(failed - runs.unresolved, "run")} that failed.`,
  ].filter((caution) => caution !== false);
}

/** Those for a figure that sets arms against each other. */
export function confoundsIn(warnings: Warning[]): string[] {
  const has = (wanted: Warning["code"]): boolean => warnings.some(({ code }) => code === wanted);
  return [
    has("endings-differ") && "The arms ended differently, which may explain a difference.",
    has("limits") && "Some runs were stopped by a limit.",
    has("crashes") && "Some runs crashed.",
    has("unproved-check") && "No run passed an unproved check, which may be broken.",
    has("model-changed") && "The model or host that answered changed within the study.",
    has("prefix-settles") && "The replayed steps alone may change a check’s outcome.",
    has("prefix-uncounted") &&
      "What the parent did in the replayed steps is not counted, so a rate may fall with them.",
  ].filter((caution) => caution !== false);
}
