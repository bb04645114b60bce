// The cautions that are printed under every figure, so that they stay with a saved copy.
import { count } from "../../base/text.ts";
import type { Results, Runs } from "../types.ts";
import { listCaptions, type Warning } from "./table.ts";

/** `lock` is 0 or the number of an amendment. The warnings about the original result also apply to an amendment. */
export function figureCautions(results: Results & Runs, lock: number, originalWarnings: Warning[]): string[] {
  const { leftOut, runs, independent, warnings } = results;
  const failed = leftOut.filter(({ end }) => end !== null).length;
  const isGrown = warnings.some(({ code }) => code === "runs-added");
  const isProvisional = failed < leftOut.length || warnings.some(({ code }) => code === "ungraded");
  return [
    lock > 0 &&
      `After the fact: amendment ${lock} ${isGrown ? "added runs after results had been seen" : "changed the measures after runs had been recorded"}.`,
    !independent && "Not independent: a judge from a model family under study voted.",
    isProvisional && "Interim: not every run has ended and been graded.",
    runs.unresolved > 0 && `Unresolved: ${count(runs.unresolved, "run")} that failed after the agent had acted.`,
    failed > runs.unresolved && `Left out: ${count(failed - runs.unresolved, "run")} that failed.`,
    ...listCaptions([...originalWarnings, ...warnings]),
  ].filter((caution) => caution !== false);
}
