// Plans one check: validates its settings and fills in the defaults. Paths are relative to the check.
import { posix } from "node:path";
import { messageOf } from "../base/errors.ts";
import type { Check } from "../format/check.ts";
import { compileCheckPattern } from "../format/pattern.ts";
import { withDefaults } from "./fields/defaults.ts";
import type { Draft } from "./planned-text.ts";
import { type Complain, under } from "./problems.ts";
import { CHECK, type CheckSettings } from "./settings/measures.ts";
import { checkText, checkTexts } from "./texts.ts";

/**
 * `checksOn` gives this check each Harbor task's own files, variables and time. `lock` has seen each verifier write a reward
 * for the untouched task, so a missing reward is the subject's doing. Harbor's own mean counts it as 0 too.
 */
export const REWARD: Check = {
  id: "reward",
  type: "number",
  run: "chmod +x /tests/test.sh; /tests/test.sh",
  expect: null,
  as: null,
  pattern: null,
  files: [],
  minutes: 10,
  take: null,
  turn: null,
  needs: null,
  junit: false,
  range: [0, 1],
  onFail: 0,
  proofs: [],
  verifier: { env: {} },
};

export function planCheck(id: string, written: CheckSettings, complain: Complain): Draft<Check> {
  const check = withDefaults(CHECK.fields, written);
  checkTexts(CHECK.fields, written, complain);
  for (const answer of [check.expect].flat()) checkText(answer, ["expect"], complain);
  checkCombination(written, complain);
  const fault = check.pattern === null ? undefined : patternFault(check.pattern);
  if (fault) complain(["pattern"], fault);
  return {
    id,
    ...check,
    as: check.run === null ? check.as : null,
    take: written.take ? takenPaths(written.take, under(complain, "take")) : null,
    range: planRange(written, complain),
    proofs: [],
  };
}

/** Refuses settings that would have no effect, or that contradict each other. */
function checkCombination(written: CheckSettings, complain: Complain): void {
  const [hasRun, isNumber] = [written.run != null, written.type === "number"];
  if (hasRun === (written.expect != null)) complain([], "Give either `run` or `expect`.");
  const refuseWithout = (setting: string, keys: (keyof CheckSettings)[]): void => {
    for (const key of keys) {
      if (written[key] != null) complain([key], `This has no effect without \`${setting}\`. Remove it.`);
    }
  };
  if (hasRun) refuseWithout("expect", ["pattern", "as"]);
  else refuseWithout("run", ["files", "minutes", "take", "needs", "junit"]);
  if (!isNumber) refuseWithout("type: number", ["range", "on_fail"]);
  if (!hasRun && isNumber) {
    complain(
      ["type"],
      "An `expect` check passes or fails. Remove this setting. To compare answers as numbers, write `as: number`.",
    );
  }
  if (written.junit && isNumber) complain(["junit"], "A `junit` check passes or fails. Remove `junit` or `type`.");
  if (written.junit && written.turn != null) {
    complain(
      ["junit"],
      "A `junit` check takes its tests from the solution, so it cannot apply to one turn. Remove `junit` or `turn`.",
    );
  }
}

function planRange({ range, on_fail: onFail }: CheckSettings, complain: Complain): Check["range"] {
  if (!range) return null;
  const [low = 0, high = 0] = range;
  if (low >= high) complain(["range"], "Give the lowest value and then a higher one, such as [0, 1].");
  else if (onFail != null && (onFail < low || onFail > high)) {
    complain(["on_fail"], `This is outside the range ${low} to ${high}. Change one of the two.`);
  }
  return [low, high];
}

function patternFault(written: string): string | undefined {
  if (written.includes("\b"))
    return "In double quotes YAML reads \\b as a backspace. Put the pattern in single quotes.";
  try {
    const { source, flags } = compileCheckPattern(written);
    const groups = (new RegExp(`${source}|`, flags).exec("")?.length ?? 1) - 1;
    return groups === 0 ? "Put ( ) around the part that is the answer." : undefined;
  } catch (error) {
    return `${messageOf(error)}. Write it in JavaScript's syntax.`;
  }
}

/** Refuses a path that can never match, because the check would then silently ignore every run's work. */
function takenPaths(written: string[], complain: Complain): string[] {
  return written.map((text, index) => {
    const path = posix.normalize(text).replace(/(?<=.)\/$/, "");
    if (/[*?\\]/.test(text))
      complain([index], "Name a file or a folder, with / between its parts. Wildcards are not supported.");
    else if (path.startsWith("/") || text.split("/").includes("..")) {
      complain([index], "Give a path inside the workspace, such as src, or inside the home, such as ~/.bashrc.");
    }
    return path;
  });
}
