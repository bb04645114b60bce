import { count, excerpt, truncateList } from "../../base/text.ts";
import { formatDollars } from "../../base/units.ts";
import type { GradeResult } from "../../grade/grade.ts";
import type { RunResult } from "../../run/execute.ts";
import type { RunHalt } from "../../run/progress.ts";
import { type Lines, quoted, styled } from "../text.ts";
import { endText } from "./ends.ts";
import { gradesLines } from "./grade.ts";
import { projectionLines } from "./price.ts";
import { summaryLines } from "./status.ts";

const HALT_MESSAGES: Record<RunHalt, string> = {
  interrupted: "Interrupted. Run the same command to resume.",
  budget:
    'Stopped: the rest of the budget is unlikely to cover another run and its grading. To continue, raise the budget with "pinspect amend".',
  outage: "Stopped: a model's server is not answering. No run has used up an attempt. Run the same command to resume.",
  ungraded:
    "Stopped: a locked look cannot be tested, because some of its runs lack a grade. Fix the cause, then run the same command to resume.",
  failing: "Stopped: ten attempts in a row gave no result. Fix the cause, then run the same command to resume.",
};

export function runLines(result: RunResult): Lines {
  const { out, stopped, runs, grading } = result;
  const missing = runs.filter(({ end }) => end === null).length;
  const failed = runs.filter(({ end }) => ["violation", "error", "crashed", "blocked"].includes(end ?? ""));
  const next =
    missing > 0
      ? `repeat the command to do more runs, or see the finished runs with "pinspect view ${quoted(out)}"`
      : grading
        ? `pinspect report ${quoted(out)}  (or verify, status, told, view)`
        : `pinspect verify ${quoted(out)}  (or status, told, grade, report, view)`;
  return [
    ...summaryLines(result),
    ...(grading ? gradingLines(grading, out) : [""]),
    ...truncateList(failed.map(({ id, end, detail }) => [`${id}: `, endText(end), `: ${excerpt(detail, 400)}`])),
    ...(stopped ? [styled("yellow", HALT_MESSAGES[stopped])] : []),
    ...projectionLines(result),
    `Record: ${out}`,
    ...(stopped === null ? [styled("dim", `Next: ${next}`)] : []),
  ];
}

function gradingLines(grading: GradeResult, out: string): Lines {
  const { calls, cost, scripted, failures } = grading;
  const scriptedJudgeHint = `A script given with --grade must answer the judges too. To use the built-in scripted judge instead, run "pinspect grade ${quoted(out)}".`;
  return [
    ...(calls > 0
      ? ["", `This command made ${count(calls, "judge call")}. All grading so far has cost ${formatDollars(cost)}.`]
      : []),
    ...gradesLines(grading),
    ...(scripted && failures.some(({ kind }) => kind === "judge") ? [styled("yellow", scriptedJudgeHint)] : []),
  ];
}
