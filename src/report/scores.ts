// Every run's own results, for the figures that show single runs.
import { calledMeasure, measuredTools } from "../format/tools.ts";
import type { Cell, CheckResult, Grades } from "../grade/types.ts";
import { type StoredRecord, underLock } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";
import { calledIn, hasValue, isUnresolved } from "./outcomes.ts";

/** Of one run on one measure. */
export type RunResult = Cell["label"] | "pass" | "fail" | "error" | number;

/** By run: the labels in the order of `items`, the results in that of `checks`. */
export interface RunScores {
  items: string[];
  checks: string[];
  runs: { run: string; labels: Cell["label"][]; results: RunResult[] }[];
}

/** `all` has the grades under the lock and then each amendment. */
export function scoresOf(record: StoredRecord, all: Grades[]): RunScores[] {
  return all.map(({ runs }, n) => {
    const { design, runs: planned } = underLock(record, record.locks[n]);
    const tools = measuredTools(design.arms);
    const called = new Map(planned.map((run) => [run.id, tools.map((tool) => calledResult(run, tool))]));
    const graded = [...runs.values()];
    const items = graded[0]?.score.map(({ item }) => item) ?? [];
    const checks = graded[0]?.checks.map(({ check }) => check) ?? [];
    const numbers = new Set(design.measures.checks.filter(({ type }) => type === "number").map(({ id }) => id));
    const open = (ids: string[]): "unresolved"[] => ids.map(() => "unresolved");
    return {
      items,
      checks: [...checks, ...tools.map(calledMeasure)],
      runs: [
        ...graded.map(({ run, score, checks }) => ({
          run,
          labels: score.map(({ label }) => label),
          results: [...checks.map((one) => resultOf(one, numbers.has(one.check))), ...(called.get(run) ?? [])],
        })),
        ...planned
          .filter(isUnresolvedRun)
          .map(({ id }) => ({ run: id, labels: open(items), results: [...open(checks), ...(called.get(id) ?? [])] })),
      ],
    };
  });
}

function resultOf({ result, value }: CheckResult, isNumber: boolean): RunResult {
  if (result === "error" || result === "ungraded") return result;
  return isNumber || result === "number" ? (value ?? "unresolved") : result;
}

function calledResult(run: RunState, tool: string): RunResult {
  const outcome = calledIn(run, tool);
  if (!hasValue(outcome)) return "not-observable";
  if (isUnresolved(outcome)) return "unresolved";
  return outcome.least === 1 ? "present" : "absent";
}
