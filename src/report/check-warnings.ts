// What a reader must know about how the checks came to their results.
import { count } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import { type Check, findProof } from "../format/check.ts";
import type { CheckResult, Grades } from "../grade/types.ts";
import type { RunState } from "../record/runs.ts";
import { listed } from "./figures.ts";
import { isInRange } from "./outcomes.ts";
import type { Sample } from "./sample.ts";
import type { Warning } from "./types.ts";

type GradedRun = CheckResult & { run: RunState };

/** How much of the end of a check's output a warning shows. */
const SHOWN = { lines: 8, characters: 800 };

export function checkWarnings(checks: Check[], sample: Sample, grades: Grades): Warning[] {
  return checks.flatMap((check) => {
    const graded = sample.runs.flatMap((run): GradedRun[] => {
      const found = grades.runs.get(run.id)?.checks.find((one) => one.check === check.id);
      return found && found.result !== "ungraded" ? [{ ...found, run }] : [];
    });
    return [
      ...unprovedWarning(check, graded),
      ...takeWarning(check, graded),
      ...countedWarnings(check, graded, [...sample.arms.keys()]),
    ];
  });
}

/** A run that passes proves a check as well as a solution does. */
function unprovedWarning(check: Check, graded: GradedRun[]): Warning[] {
  if (check.run === null) return [];
  const unproved = graded.filter(({ run, result }) => result !== "error" && !findProof(check, run));
  const hasPassed = ({ result, value, noAnswer }: GradedRun): boolean =>
    result !== "fail" && !noAnswer && !(check.verifier && (value ?? 0) <= 0);
  const example = unproved.find(({ output }) => output.trim() !== "") ?? unproved[0];
  if (!example || unproved.some(hasPassed)) return [];
  const success = check.verifier ? "got a reward from" : check.type === "number" ? "got a number from" : "passed";
  const where =
    unproved.some(({ run }) => run.task) && check.proofs.length > 0 ? " on the tasks without a solution" : "";
  const message =
    `No run ${success} the check "${check.id}"${where}, and nothing proves that it can run. The check itself may be ` +
    `broken. A solution or \`needs\` would show that. In run ${example.run.id}: ${example.detail}.`;
  const output = example.output.trim().slice(-SHOWN.characters).split("\n").slice(-SHOWN.lines).join("\n");
  return [{ code: "unproved-check", message, check: check.id, output }];
}

/** A subject may be meant to make a path, so only one that no run had is likely to be mistyped. */
function takeWarning({ id, take }: Check, graded: GradedRun[]): Warning[] {
  const lists = graded.flatMap(({ absentPaths }) => (absentPaths ? [absentPaths] : []));
  const paths = take?.filter((path) => lists.length > 0 && lists.every((absent) => absent.includes(path))) ?? [];
  if (paths.length === 0) return [];
  const message =
    `The check "${id}" takes ${listed(paths.map((path) => JSON.stringify(path)))}, which no run was given and no run ` +
    "made. If `take` is mistyped, the check did not see the subject's work. Amend the record to correct it.";
  return [{ code: "nothing-taken", message, check: id }];
}

/** The warnings that count runs by arm. */
function countedWarnings(check: Check, graded: GradedRun[], armIds: string[]): Warning[] {
  const byArm = groupBy(graded, ({ run }) => run.arm.id);
  const warn = (code: Warning["code"], applies: (one: GradedRun) => boolean, say: (runs: string) => string) => {
    const total = graded.filter(applies).length;
    if (total === 0) return [];
    const arms = armIds.map((arm) => {
      const own = byArm.get(arm) ?? [];
      return { arm, k: own.filter(applies).length, n: own.length };
    });
    const counts = arms.filter(({ k }) => k > 0).map(({ arm, k, n }) => `${k} of ${n} in ${arm}`);
    return [{ code, message: say(`${count(total, "run")} (${listed(counts)})`), check: check.id, arms }];
  };
  const name = `The check "${check.id}"`;
  const withoutNumber =
    check.onFail === null
      ? "Their values are unresolved. To give such runs a value, set `on_fail`."
      : `They count as ${check.onFail}.`;
  return [
    ...warn(
      "no-answer",
      ({ noAnswer }) => noAnswer === true,
      (runs) =>
        check.run === null
          ? `${name} found no answer in ${runs}. They fail, so the rate also measures the form of the replies.`
          : `${name} gave no number in ${runs}. ${withoutNumber}`,
    ),
    ...warn(
      "check-stopped",
      ({ stopped }) => stopped !== undefined,
      (runs) => `${name} ran out of time or memory, or was killed, in ${runs}. Each did so twice, and has failed.`,
    ),
    ...warn(
      "outside-range",
      ({ value }) => value !== null && !isInRange(check, value),
      (runs) =>
        `${name} gave a value outside ${check.range?.join(" to ")} in ${runs}. The values count as they are, and the ` +
        "range does not bound unresolved runs.",
    ),
    ...warn(
      "files-omitted",
      ({ omittedFiles }) => omittedFiles !== undefined,
      (runs) => `${name} ran without some of the subject's files in ${runs}, because they exceed the record's limits.`,
    ),
  ];
}
