import { frequencies } from "./distribution.ts";
import { assertInput, checkInteger, checkList } from "./input.ts";

interface SurvivalStep {
  turn: number;
  atRisk: number;
  ended: number;
  censored: number;
  /** The share still running after this turn. */
  survival: number;
}

/** The Kaplan-Meier curve. A run that did not end is censored, and is at risk on its last turn. */
export function kaplanMeier({ turns, ended }: { turns: readonly number[]; ended: readonly boolean[] }): {
  curve: SurvivalStep[];
} {
  checkList("turns", turns);
  checkList("ended", ended);
  assertInput(turns.length === ended.length, "turns and ended must have the same length.");
  for (const turn of turns) checkInteger("Each turn", turn, 0, Number.MAX_SAFE_INTEGER);
  for (const flag of ended) assertInput(typeof flag === "boolean", "ended must hold only true and false.");
  const endings = frequencies(turns.filter((_, run) => ended[run]));
  const curve: SurvivalStep[] = [];
  let atRisk = turns.length;
  let survival = 1;
  for (const [turn, leaving] of [...frequencies(turns)].sort(([a], [b]) => a - b)) {
    const ending = endings.get(turn) ?? 0;
    survival *= 1 - ending / atRisk;
    curve.push({ turn, atRisk, ended: ending, censored: leaving - ending, survival });
    atRisk -= leaving;
  }
  return { curve };
}
