// Converts the checks of format 2, and their results, to the shapes of format 3.

import type { Stored } from "./types.ts";

const EVENT_FIELDS = ["type", "at", "result", "value", "reward", "code", "output", "detail", "seconds"];

export function upgradeChecks(design: Stored): Stored {
  // Format 2 was locked only if each task's solution passed every command that is about the whole run.
  const arms = design.arms.map(({ id }: Stored) => id);
  const proofs = design.tasks
    .filter(({ solution }: Stored) => solution !== null)
    .map(({ id }: Stored) => ({ task: id, arms, by: "solution", tests: [] }));
  const checks = design.measures.checks.map((check: Stored) => ({
    ...check,
    as: check.run === null ? "exact" : null,
    needs: null,
    junit: false,
    range: null,
    onFail: null,
    proofs: check.run !== null && check.turn === null ? proofs : [],
  }));
  return { ...design, measures: { ...design.measures, checks } };
}

/** Format 2 ignored unknown fields, so the fields of later formats must have no effect in its logs. */
export function upgradeCheckEvent(event: Stored): Stored {
  return Object.fromEntries(Object.entries(event).filter(([field]) => EVENT_FIELDS.includes(field)));
}
