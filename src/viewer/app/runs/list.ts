// Filters and sorts runs as the URL specifies, for the table of runs and the Previous and Next links.
import type { Tally } from "../../../format/tally.ts";
import { stateOf } from "../../../report/drawing/states.ts";
import type { RunResult, StudyResults, StudyRun } from "../../resources.ts";

type Scores = StudyResults["scores"][number];

export interface RunListEntry {
  run: StudyRun;
  /** The run's result on the selected measure, or null if it has none. */
  result: RunResult | null;
}

export type SortValue = string | number | null;

const fromSubjectTally =
  (value: (tally: Tally) => number | null) =>
  ({ run }: RunListEntry): SortValue =>
    run.tallies[0] ? value(run.tallies[0]) : null;

/** The value by which each column is sorted. */
export const COLUMN_VALUES = {
  run: ({ run }) => run.id,
  task: ({ run }) => run.task,
  end: ({ run }) => stateOf(run),
  result: ({ result }) => result,
  attempts: ({ run }) => run.attempts,
  turns: fromSubjectTally(({ turns }) => turns),
  steps: fromSubjectTally(({ steps }) => steps),
  calls: fromSubjectTally(({ toolCalls }) => toolCalls),
  files: fromSubjectTally(({ filesMade }) => filesMade),
  network: fromSubjectTally(({ network }) => network.attempts),
  tokens: fromSubjectTally(({ tokens }) => tokens.input + tokens.output),
  time: fromSubjectTally(({ seconds }) => seconds),
  cost: ({ run: { spent } }) => spent?.cost ?? (spent?.knownCost || null),
} satisfies Record<string, (entry: RunListEntry) => SortValue>;

export type RunColumn = keyof typeof COLUMN_VALUES;

/** The value that each filter compares with its query parameter. */
export const FILTER_VALUES = {
  arm: ({ run }) => run.arm,
  task: ({ run }) => run.task,
  end: ({ run }) => stateOf(run),
  result: ({ result }) => (typeof result === "number" ? "number" : (result ?? "none")),
} satisfies Record<string, (entry: RunListEntry) => string | null>;

export function selectScores(outcome: StudyResults | undefined, query: URLSearchParams): Scores | undefined {
  return outcome?.scores[Number(query.get("amendment") ?? 0)];
}

export function listRunEntries(runs: StudyRun[], scores: Scores | undefined, measure: string | null): RunListEntry[] {
  const index = scores?.measures.indexOf(measure ?? "") ?? -1;
  const results = new Map(scores?.runs.map(({ run, results }) => [run, results[index]]));
  return runs.map((run) => ({ run, result: results.get(run.id) ?? null }));
}

/** `sort` is a column name, with a leading minus for descending order. Runs without a value always come last. */
export function filterAndSortRuns(entries: RunListEntry[], query: URLSearchParams): RunListEntry[] {
  const only = query.get("only")?.split(",");
  const filters = Object.entries(FILTER_VALUES).filter(([name]) => query.get(name));
  const matching = entries.filter((entry) => {
    return (
      (only?.includes(entry.run.id) ?? true) &&
      filters.every(([name, readValue]) => readValue(entry) === query.get(name))
    );
  });
  const sort = query.get("sort") ?? "";
  const column = Object.entries(COLUMN_VALUES).find(([name]) => sort === name || sort === `-${name}`)?.[1];
  if (!column) return matching;
  const sign = sort.startsWith("-") ? -1 : 1;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const rank = (value: SortValue): number => (value === null ? 2 : Number(typeof value === "string"));
  return matching.sort((one, other) => {
    const [a, b] = [column(one), column(other)];
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return rank(a) - rank(b) || sign * compare(String(a), String(b));
  });
}
