// Decides from its trial whether a check may be locked.
import { excerpt, formatCommandOutput } from "../base/text.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import type { TrialResult } from "./check-trial.ts";

/**
 * Matches the messages of shells and common runtimes for a missing program, module or network. This is a guess, so it
 * may only stop the lock of an unproved check. Missing paths are not matched, because the subject may be meant to
 * create them.
 */
const MISSING_DEPENDENCY =
  /: [\w.+-]+: (?:command )?not found$|^env: .[\w.+-]+.: No such file|No module named|Cannot find (?:module|package) '[^./]|Can't locate \S+ in @INC|cannot load such file|(?:not|unable to) resolve host|failure (?:in name resolution|resolving)|Name or service not known|Network is unreachable|Connection refused|\bE(?:AI_AGAIN|NOTFOUND|CONNREFUSED)\b/m;

const INSTALL_ADVICE =
  "Fetch the missing dependency with `install`, or add it to a `sandbox.image` or the check's files.";

/** Returns the rest of a sentence that starts with the check's name, or null if the check is reliable. */
export function findCheckFault(trial: TrialResult): string | null {
  const { check, untouched, needs, solved, solutionFailure } = trial;
  const withOutput = (outcome: CheckOutcome, text: string): string => text + formatCommandOutput("It", outcome.output);
  if (needs && needs.result !== "pass") {
    return withOutput(needs, `cannot work: its \`needs\` command failed (${needs.detail}). ${INSTALL_ADVICE}`);
  }
  // A missing reward can be blamed on the subject only if the untouched workspace gets a reward.
  if (check.verifier && untouched.noAnswer) {
    return withOutput(untouched, `writes no reward for the untouched workspace: ${untouched.detail}.`);
  }
  const outside = [untouched, solved].find((outcome) => isOutsideRange(check, outcome?.value));
  if (outside) {
    return withOutput(outside, `gave ${outside.value}, which is outside its \`range\`. Fix the range or the command.`);
  }
  if (solved) {
    const fault = findSolutionFault(trial, solved);
    return fault && withOutput(solved, fault) + solutionFailure;
  }
  if (needs || check.run === null) return null;
  if (untouched.stopped === "resources") {
    return (
      "exceeds the memory or disk limit on the untouched workspace. Raise `sandbox.memory` or `sandbox.disk`. If the subject is " +
      "meant to fix that, prove that the check can run: add a solution or `needs`."
    );
  }
  if (!MISSING_DEPENDENCY.test(untouched.output)) return null;
  const proof = check.verifier
    ? "If the subject is meant to provide it, give the task a solution/solve.sh that provides it."
    : `${INSTALL_ADVICE} If the subject is meant to provide it, prove that the check can run: add a solution, or a ` +
      "`needs` command that exits with 0, such as `needs: python3 -m pytest --version`.";
  const line = untouched.output.split("\n").find((one) => MISSING_DEPENDENCY.test(one)) ?? "";
  const text = `seems to lack a program, a module or the network (${JSON.stringify(excerpt(line, 160))}). Checks run offline.`;
  return withOutput(untouched, `${text} ${proof}`);
}

function findSolutionFault({ check, untouched, tests }: TrialResult, solved: CheckOutcome): string | null {
  if (check.verifier) {
    const reward = solved.noAnswer ? null : (solved.value ?? null);
    if (reward !== null && (reward >= 1 || reward > (untouched.value ?? 0))) return null;
    const hint = "A solution runs offline, and only the files that it leaves reach the verifier.";
    return `does not reward the task's solution (${solved.detail}). ${hint}`;
  }
  if (solved.noAnswer || solved.result === "fail" || solved.result === "error") {
    return `does not accept the solution (${solved.detail}). Fix the solution or the check.`;
  }
  if (!check.junit || tests.required.length > 0) return null;
  return (
    "reports no test that passes after the solution. Have the command write JUnit XML to $CHECK_JUNIT, as " +
    '`pytest --junitxml="$CHECK_JUNIT"` does, or fix the solution.'
  );
}

/** The range of a verifier is only Harbor's convention, which a task need not follow. */
function isOutsideRange({ range, verifier }: Check, value: number | undefined): boolean {
  return !verifier && range !== null && value !== undefined && (value < range[0] || value > range[1]);
}
