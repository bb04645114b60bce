// Finds the warnings about how the checks came to their results.

import type { Sample } from "../../analysis/sample.ts";
import { groupBy } from "../../base/values.ts";
import { type Check, findProof } from "../../format/check.ts";
import { findCheckResult, isInRange } from "../../measures/checks.ts";
import type { RunState } from "../../record/runs.ts";
import type { CheckResult, Grades } from "../../results/types.ts";
import { affectsAnyRun, type Warning, warn } from "./table.ts";

type GradedRun = CheckResult & { run: RunState };

/** How much of the end of a check's output a warning shows. */
const SHOWN = { lines: 8, characters: 800 };

/** The warnings that count runs by arm, each with the condition under which a run is counted. */
const COUNTED = [
  ["no-answer", ({ noAnswer }: CheckResult) => noAnswer === true],
  ["check-stopped", ({ stopped }: CheckResult) => stopped !== undefined],
  ["outside-range", ({ value }: CheckResult, check: Check) => value !== null && !isInRange(check, value)],
  ["files-omitted", ({ omittedFiles }: CheckResult) => omittedFiles !== undefined],
] as const;

export function checkWarnings(checks: Check[], sample: Sample, grades: Grades): Warning[] {
  return checks.flatMap((check) => {
    const graded = sample.runs.flatMap((run): GradedRun[] => {
      const found = findCheckResult(grades, run.id, check);
      return found && found.result !== "ungraded" ? [{ ...found, run }] : [];
    });
    const byArm = groupBy(graded, ({ run }) => run.arm.id);
    const counted = COUNTED.flatMap(([code, applies]) => {
      const arms = [...sample.arms.keys()].map((arm) => {
        const results = byArm.get(arm) ?? [];
        return { arm, k: results.filter((result) => applies(result, check)).length, n: results.length };
      });
      return affectsAnyRun(arms) ? { ...warn(code, check, arms), check: check.id, arms } : [];
    });
    return [...unprovedWarnings(check, graded), ...takeWarnings(check, graded), ...counted];
  });
}

/** The subject may be meant to create a path, so only a path that no run had is likely to be mistyped. */
function takeWarnings(check: Check, graded: GradedRun[]): Warning[] {
  const lists = graded.flatMap(({ absentPaths }) => (absentPaths ? [absentPaths] : []));
  const paths = check.take?.filter((path) => lists.length > 0 && lists.every((absent) => absent.includes(path))) ?? [];
  return paths.length > 0 ? [{ ...warn("nothing-taken", check, paths), check: check.id }] : [];
}

/** A run that passes proves a check just as a solution does. */
function unprovedWarnings(check: Check, graded: GradedRun[]): Warning[] {
  if (check.run === null) return [];
  const unproved = graded.filter(({ run, result }) => result !== "error" && !findProof(check, run));
  const hasPassed = ({ result, value, noAnswer }: GradedRun): boolean =>
    result !== "fail" && !noAnswer && !(check.verifier && (value ?? 0) <= 0);
  const example = unproved.find(({ output }) => output.trim() !== "") ?? unproved[0];
  if (!example || unproved.some(hasPassed)) return [];
  const isProvedElsewhere = unproved.some(({ run }) => run.task) && check.proofs.length > 0;
  const warning = warn("unproved-check", check, { run: example.run.id, detail: example.detail }, isProvedElsewhere);
  const output = example.output.trim().slice(-SHOWN.characters).split("\n").slice(-SHOWN.lines).join("\n");
  return [{ ...warning, check: check.id, output }];
}
