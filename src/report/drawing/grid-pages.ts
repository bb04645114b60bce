// The contents of the grid of runs against judged measures, split into pages.
import { formatThousands } from "../../base/units.ts";
import { groupBy } from "../../base/values.ts";
import { kindStyle } from "../../measures/styles.ts";
import type { RunStatus } from "../../record/status.ts";
import type { RunResult, RunScores } from "../scores.ts";
import type { MeasureReport } from "../types.ts";

export interface GridPage {
  /** An empty string if this is the only page. */
  name: string;
  number: number;
  /** The results of each run are in the order of `rows`. */
  arms: { id: string; runs: { id: string; repeat: string; results: RunResult[] }[] }[];
  rows: { item: string; text: string; startsGroup: boolean }[];
}

export const RUNS_PER_PAGE = 36;

/** In a study with tasks, each page has the runs of one task. */
export function listGridPages(allRuns: RunStatus[], scores: RunScores, measures: MeasureReport[]): GridPage[] {
  const shown = measures.filter(({ kind }) => kindStyle(kind).hasQuotes);
  if (shown.length === 0) return [];
  const rows = shown.map(({ id, text, group, kind }, n) => {
    return { item: id, text, startsGroup: n > 0 && (shown[n - 1]?.group !== group || shown[n - 1]?.kind !== kind) };
  });
  const indices = shown.map(({ id }) => scores.measures.indexOf(id));
  const resultsByRun = new Map(scores.runs.map(({ run, results }) => [run, results]));
  const toColumn = ({ id }: RunStatus): GridPage["arms"][number]["runs"][number] => {
    const results = indices.map((index) => resultsByRun.get(id)?.[index] ?? "ungraded");
    return { id, repeat: id.split("-").at(-1) ?? "", results };
  };
  const scored = allRuns.filter(({ id }) => resultsByRun.has(id));
  const pages = [...groupBy(scored, ({ task }) => task)].flatMap(([task, runs]) => splitRuns(task, runs));
  return pages.map(({ name, runs }, n) => {
    const arms = [...groupBy(runs, ({ arm }) => arm)].map(([id, armRuns]) => ({ id, runs: armRuns.map(toColumn) }));
    return { name, number: n + 1, arms, rows };
  });
}

function splitRuns(task: string | null, all: RunStatus[]): { name: string; runs: RunStatus[] }[] {
  if (all.length <= RUNS_PER_PAGE) return [{ name: task === null ? "" : `Task ${task}`, runs: all }];
  return Array.from({ length: Math.ceil(all.length / RUNS_PER_PAGE) }, (_, n) => {
    const start = n * RUNS_PER_PAGE;
    const runs = all.slice(start, start + RUNS_PER_PAGE);
    const range = `${formatThousands(start + 1)}–${formatThousands(start + runs.length)} of ${formatThousands(all.length)}`;
    return { name: task === null ? `Runs ${range}` : `Task ${task}, runs ${range}`, runs };
  });
}
