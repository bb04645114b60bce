// Tries the checks of a design before it is locked, and adds to each check the proofs that it can run.
import { canonical } from "../base/hash.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import type { Experiment } from "../experiment/read.ts";
import { type CheckOutcome, type Proof, withoutProofs } from "../format/check.ts";
import type { Design } from "../format/design.ts";
import { refuseImpossibleActions } from "./action-checks.ts";
import type { TrialResult } from "./check-trial.ts";
import { refuseFaults } from "./faults.ts";
import type { LockMemory } from "./memory.ts";
import { type IsNew, inspectChecks, listTrialGroups, noteListedAnswers } from "./trial-groups.ts";
import { runTrials } from "./trials.ts";

export type TriedOutcome = Pick<CheckOutcome, "result" | "value" | "noAnswer" | "output" | "detail"> & {
  /** A verifier gave a reward of 1 or more. */
  isRewarded?: true;
};

/** The trial of one check on one task, in the arms where the check gets the same files and sandbox. */
export interface CheckTrial {
  check: string;
  /** Null without tasks. */
  task: string | null;
  arms: string[];
  untouched: TriedOutcome;
  /** Null if there is no solution to try it on. */
  solved: TriedOutcome | null;
  /** What proved that the check's command can run. Null if nothing did, and for an `expect` check. */
  provedBy: Proof["by"] | null;
  /** For a `junit` check, how many tests a run must pass, and how many others do not count. */
  tests: { required: number; ignored: number } | null;
  /** @deprecated Always empty: an unproved check that misses a module now stops the lock. */
  missingModules: string[];
}

/** The number of characters that are shown from the end of a check's output. */
const SHOWN_OUTPUT_LENGTH = 2000;

/**
 * Throws an input error that names each unreliable check and each task whose setup fails. For an amendment, `earlier` is the previous design. Checks
 * that it has already tried keep their proofs and are not tried again.
 */
export async function tryChecks(
  design: Design,
  { source, streamBlob }: Pick<Experiment, "source" | "streamBlob">,
  watch: Watch & { memory?: LockMemory },
  earlier: Design | null = null,
): Promise<{ design: Design; trials: CheckTrial[] }> {
  const earlierChecks = new Map(earlier?.measures.checks.map((check) => [canonical(withoutProofs(check)), check]));
  const unchanged = new Map(
    design.measures.checks.map((check) => [check.id, earlierChecks.get(canonical(withoutProofs(check)))]),
  );
  const [oldArms, oldTasks] = [earlier?.arms, earlier?.tasks].map((list) => new Set(list?.map(({ id }) => id)));
  const isNew: IsNew = (arm, task, check) =>
    (check && !unchanged.get(check.id)) || !oldArms?.has(arm.id) || (task !== null && !oldTasks?.has(task.id));
  const solution = source.solution ?? null;
  refuseFaults(inspectChecks(design, solution, isNew));
  refuseImpossibleActions(design, streamBlob);
  noteListedAnswers(design, isNew, watch);
  const results = await runTrials(listTrialGroups(design, solution, isNew), streamBlob, watch);

  const byCheck = groupBy(results, ({ check }) => check.id);
  const checks = design.measures.checks.map((check) => {
    const added = (byCheck.get(check.id) ?? []).flatMap((result) => toProof(result) ?? []);
    return { ...check, proofs: [...(unchanged.get(check.id)?.proofs ?? []), ...added] };
  });
  return { design: { ...design, measures: { ...design.measures, checks } }, trials: results.map(toTrial) };
}

/** The trial must have no fault. */
function toProof({ group, check, solved, needs, tests }: TrialResult): Proof | null {
  if (check.run === null || !(solved ?? needs)) return null;
  const by = solved ? "solution" : "needs";
  return { task: group.task?.id ?? null, arms: group.arms, by, tests: tests.required };
}

function toTrial(result: TrialResult): CheckTrial {
  const { group, check, untouched, solved, tests } = result;
  return {
    check: check.id,
    task: group.task?.id ?? null,
    arms: group.arms,
    untouched: summarizeOutcome(untouched),
    solved: solved && summarizeOutcome(solved),
    provedBy: toProof(result)?.by ?? null,
    tests: check.junit ? { required: tests.required.length, ignored: tests.ignored } : null,
    missingModules: [],
  };
}

function summarizeOutcome({ result, value, noAnswer, reward, output, detail }: CheckOutcome): TriedOutcome {
  const full = reward && (value ?? 0) >= 1 && { isRewarded: true as const };
  const optional = { ...(value !== undefined && { value }), ...(noAnswer && { noAnswer }), ...full };
  return { result, ...optional, output: output.slice(-SHOWN_OUTPUT_LENGTH), detail };
}
