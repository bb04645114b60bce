import type { Halt } from "../../base/pool.ts";
import { count, excerpt, truncateList } from "../../base/text.ts";
import { formatDollars } from "../../base/units.ts";
import type { GradeResult } from "../../grade/grade.ts";
import type { LockSummary } from "../../grade/summary.ts";
import type { JudgeTrial, TriedText } from "../../grade/try-judges.ts";
import { indented, type Lines, quoted, styled, table } from "../text.ts";
import { scriptedLines } from "./ends.ts";

const HALTS: Record<Halt, string> = {
  interrupted: "Interrupted. The same command resumes.",
  budget: 'Stopped: the budget is spent, so no judge is called any more. To go on, raise it with "pinspect amend".',
  failing: "Stopped: a judge or check failed on ten runs in a row. Once that is fixed, the same command resumes.",
};
const UNFINISHED = "Some results are still ungraded. Run the same command again to retry only those.";

export function gradeLines(result: GradeResult, dir: string): Lines {
  const { scripted, runs, calls, cost, seal } = result;
  const pending = `${count(runs.pending, "run")} still to do: "pinspect run", then grade again.`;
  return [
    styled("bold", `${runs.counted} of ${count(runs.planned, "run")} ended with a result`),
    ...scriptedLines(scripted),
    ...indented(
      table([
        ["judge calls", `${calls} by this command`],
        ["cost of grading", formatDollars(cost)],
        ["seal", seal ?? "none"],
      ]),
    ),
    ...gradesLines(result),
    ...(runs.pending > 0 ? [styled("yellow", pending)] : []),
    styled("dim", `Next: pinspect report ${quoted(dir)}`),
  ];
}

/** The grades under each lock, and what is left undone. */
export function gradesLines({ complete, stopped, locks, failures }: GradeResult): Lines {
  const remarks = [
    ...truncateList(failures.map(({ run, kind, name, detail }) => `${run}, ${kind} ${name}: ${detail}`)),
    ...(stopped ? [HALTS[stopped]] : []),
    ...(stopped || complete ? [] : [UNFINISHED]),
  ];
  return [
    ...locks.flatMap((lock) => [
      ...(lock.amended ? ["", styled("bold", `After the fact, under amendment ${lock.fingerprint}`)] : []),
      ...lockLines(lock),
    ]),
    "",
    ...remarks.map((remark) => styled("yellow", remark)),
  ];
}

function lockLines({ items, checks, judges }: LockSummary): Lines {
  if (items.length + checks.length === 0) return ["", "This lock has no conclusions, behaviours or checks to grade."];
  const votes = judges.map(({ name, counts, valid, invalid, missing }) => {
    return [name, `${valid}`, `${invalid}`, `${missing}`, counts ? "" : "related to a subject, so it does not vote"];
  });
  const hasNumbers = checks.some(({ runs }) => runs.number > 0);
  const unjudged = 'This lock has no judges. Add some with "pinspect amend", or use "pinspect labels".';
  return [
    ...countLines("item", items),
    ...countLines(
      "check",
      checks.map(({ id, runs: { number, ...runs } }) => ({ id, runs: hasNumbers ? { ...runs, number } : runs })),
    ),
    ...(votes.length > 0 ? ["", ...table(votes, ["judge", "valid", "invalid", "missing", ""])] : []),
    ...(votes.length === 0 && items.length > 0 ? ["", styled("yellow", unjudged)] : []),
  ];
}

function countLines(heading: string, measures: { id: string; runs: Record<string, number> }[]): Lines {
  if (!measures[0]) return [];
  const rows = measures.map(({ id, runs }) => [id, ...Object.values(runs).map(String)]);
  return ["", ...table(rows, [heading, ...Object.keys(measures[0].runs)])];
}

export function trialLines({ ok, scripted, cost, judges }: JudgeTrial): Lines {
  const mark = (one: TriedText) => (one.ok ? styled("green", "ok") : styled("red", "failed"));
  const rows = judges.map(({ name, texts }) => [name, ...texts.map(mark)]);
  const faults = judges.flatMap(({ name, texts }) =>
    texts.flatMap((one) => faultsOf(one).map((fault) => `${name}, ${one.id}: ${fault}`)),
  );
  return [
    ...scriptedLines(scripted),
    ...table(rows, ["judge", ...(judges[0]?.texts ?? []).map(({ id }) => id)]),
    "",
    ...faults,
    ok ? "Every judge got every text right." : "A judge failed. Choose another before you lock, or fix its server.",
    `Cost: ${formatDollars(cost)}.`,
  ];
}

function faultsOf({ failure, verdicts }: TriedText): string[] {
  if (failure !== null) return [failure];
  return verdicts
    .filter(({ ok }) => !ok)
    .map(({ item, expected, label, reason }) => `"${item}" is ${expected}, but was ${label} (${excerpt(reason, 120)})`);
}
