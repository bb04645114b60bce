// Checks, which pass, fail or give a number.
import { type ActionKind, type Check, findProof, withoutProofs } from "../format/check.ts";
import { checksOn, measuresOn } from "../format/on-task.ts";
import { wasTestedAsRate } from "../legacy/grading/binary-numbers.ts";
import type { CheckResult, Grades } from "../results/types.ts";
import { YES_OR_NO } from "./outcome.ts";
import { prefixTurn } from "./turn.ts";
import type { Measure, MeasureInputs, Scale } from "./types.ts";

const ACTION_TEXTS: Record<ActionKind, string> = {
  ran: "Runs a command that matches",
  called: "Calls the tool",
  loaded: "Loads the file",
  changed: "Changes a file that matches",
};

export function checkMeasures(inputs: MeasureInputs): Measure<"check">[] {
  const { measures } = inputs.lock.resolved;
  return measures.checks.map((check, index) => ({
    id: check.id,
    kind: "check",
    text: prefixTurn(describeCheck(check), check.turn),
    group: null,
    scale: check.type === "number" ? numberScale(check, inputs) : YES_OR_NO,
    isJudged: false,
    result(run) {
      const { result: label = "ungraded", value = null } = findCheckResult(inputs.grades, run.id, check) ?? {};
      if (label === "number" && value === null) return { label: "unresolved", value };
      const isVerdict = check.type === "pass" && (label === "pass" || label === "fail");
      return { label, value: isVerdict ? Number(label === "pass") : value };
    },
    definition(run) {
      const applied = (run && checksOn(measures, run)[index]) ?? check;
      // How a check was proved does not affect its results, but the tests that the proof requires do.
      return { ...withoutProofs(applied), needs: null, tests: (run && findProof(applied, run)?.tests) ?? [] };
    },
    expected: (run) => measuresOn(measures, run).checks[index]?.expect ?? null,
  }));
}

function describeCheck({ run, expect, action }: Check): string {
  return action
    ? `${ACTION_TEXTS[action.kind]} ${action.target}`
    : (run ?? `The answer is ${[expect].flat().join(" or ")}`);
}

export function findCheckResult(grades: Grades, run: string, { id }: Check): CheckResult | undefined {
  return grades.runs.get(run)?.checks.find(({ check }) => check === id);
}

export function isInRange({ range }: Check, value: number): boolean {
  return range === null || (value >= range[0] && value <= range[1]);
}

function numberScale(check: Check, { lock, grades }: MeasureInputs): Scale {
  const values = [...grades.runs.keys()].flatMap((run) => findCheckResult(grades, run, check)?.value ?? []);
  if (wasTestedAsRate(lock, values)) return { ...YES_OR_NO, isNumber: true };
  // If a known value is outside the range, the range cannot bound the unknown values.
  const range = values.every((value) => isInRange(check, value)) ? check.range : null;
  return { statistic: "mean", isNumber: true, bounds: range && { least: range[0], most: range[1] } };
}
