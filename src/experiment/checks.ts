// Plans one check: validates its settings and fills in the defaults. Paths are relative to the check.
import { posix } from "node:path";
import { messageOf } from "../base/errors.ts";
import { ActionKind, type Check } from "../format/check.ts";
import { compileCheckPattern } from "../format/pattern.ts";
import { withDefaults } from "./fields/defaults.ts";
import type { Draft } from "./planned-text.ts";
import { type ReportProblem, withPathPrefix } from "./problems.ts";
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

export function planCheck(id: string, written: CheckSettings, reportProblem: ReportProblem): Draft<Check> {
  const check = withDefaults(CHECK.fields, written);
  const action = planAction(written, reportProblem);
  checkTexts(CHECK.fields, written, reportProblem);
  for (const answer of [check.expect].flat()) checkText(answer, ["expect"], reportProblem);
  checkCombination(written, reportProblem);
  const fault = check.pattern === null ? undefined : patternFault(check.pattern);
  if (fault) reportProblem(["pattern"], fault);
  return {
    id,
    ...check,
    as: check.expect === null ? null : check.as,
    ...(action && { action }),
    take: written.take ? takenPaths(written.take, withPathPrefix(reportProblem, "take")) : null,
    range: planRange(written, reportProblem),
    proofs: [],
  };
}

/** Refuses settings that would have no effect, or that contradict each other. */
function checkCombination(written: CheckSettings, reportProblem: ReportProblem): void {
  const [hasRun, isNumber] = [written.run != null, written.type === "number"];
  const kinds = (["run", "expect", ...ActionKind.options] as const).filter((key) => written[key] != null);
  if (kinds.length !== 1)
    reportProblem([], "Give exactly one of `run`, `expect`, `ran`, `called`, `loaded` and `changed`.");
  const refuseWithout = (setting: string, keys: (keyof CheckSettings)[]): void => {
    for (const key of keys) {
      if (written[key] != null) reportProblem([key], `This has no effect without \`${setting}\`. Remove it.`);
    }
  };
  if (written.expect == null) refuseWithout("expect", ["pattern", "as"]);
  if (!hasRun) refuseWithout("run", ["files", "minutes", "take", "restore", "needs", "junit"]);
  if (!written.junit) refuseWithout("junit: true", ["ignore_tests"]);
  if (!isNumber) refuseWithout("type: number", ["range", "on_fail"]);
  if (!hasRun && isNumber) {
    reportProblem(
      ["type"],
      written.expect == null
        ? "Only a `run` check can give a number. Remove this setting."
        : "An `expect` check passes or fails. Remove this setting. To compare answers as numbers, write `as: number`.",
    );
  }
  if (written.junit && isNumber) reportProblem(["junit"], "A `junit` check passes or fails. Remove `junit` or `type`.");
  if (written.junit && written.turn != null) {
    reportProblem(
      ["junit"],
      "A `junit` check takes its tests from the solution, so it cannot apply to one turn. Remove `junit` or `turn`.",
    );
  }
}

function planAction(written: CheckSettings, reportProblem: ReportProblem): Check["action"] {
  const kind = ActionKind.options.find((key) => written[key] != null);
  if (kind === undefined) return undefined;
  const text = written[kind] ?? "";
  if (kind === "ran" || kind === "called") {
    const fault = kind === "ran" ? patternFault(text, false) : undefined;
    if (fault) reportProblem([kind], fault);
    return { kind, target: text };
  }
  const path = kind === "loaded" ? text.replace(/^~\//, "") : text;
  if (/^(~|\/workspace\/)|\\/.test(path) || text.split("/").includes("..")) {
    reportProblem([kind], "Give a path from the top of the workspace, with / between its parts, such as tests/unit.");
  }
  if (kind === "changed" && /[{}]|^[!#]/.test(text)) {
    reportProblem([kind], "Write one pattern as in a .gitignore, without braces or a leading ! or #.");
  }
  return { kind, target: kind === "loaded" ? posix.join(".", text) : text.replace(/^\.\//, "/") };
}

function planRange({ range, on_fail: onFail }: CheckSettings, reportProblem: ReportProblem): Check["range"] {
  if (!range) return null;
  const [low = 0, high = 0] = range;
  if (low >= high) reportProblem(["range"], "Give the lowest value and then a higher one, such as [0, 1].");
  else if (onFail != null && (onFail < low || onFail > high)) {
    reportProblem(["on_fail"], `This is outside the range ${low} to ${high}. Change one of the two.`);
  }
  return [low, high];
}

function patternFault(written: string, needsGroup = true): string | undefined {
  if (written.includes("\b"))
    return "In double quotes YAML reads \\b as a backspace. Put the pattern in single quotes.";
  try {
    const { source, flags } = compileCheckPattern(written);
    const groups = (new RegExp(`${source}|`, flags).exec("")?.length ?? 1) - 1;
    return needsGroup && groups === 0 ? "Put ( ) around the part that is the answer." : undefined;
  } catch (error) {
    return `${messageOf(error)}. Write it in JavaScript's syntax.`;
  }
}

/** Refuses a path that can never match, because the check would then silently ignore every run's work. */
function takenPaths(written: string[], reportProblem: ReportProblem): string[] {
  return written.map((text, index) => {
    const path = posix.normalize(text).replace(/(?<=.)\/$/, "");
    if (/[*?\\]/.test(text))
      reportProblem([index], "Name a file or a folder, with / between its parts. Wildcards are not supported.");
    else if (path.startsWith("/") || text.split("/").includes("..")) {
      reportProblem([index], "Give a path inside the workspace, such as src, or inside the home, such as ~/.bashrc.");
    }
    return path;
  });
}
