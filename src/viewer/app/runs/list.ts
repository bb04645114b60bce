// Filters and sorts runs as the URL specifies, for the table of runs and the Previous and Next links.
import type { TallyId } from "../../../measures/tallies.ts";
import { stateOf } from "../../../report/drawing/states.ts";
import type { RunResult, StudyResults, StudyRun } from "../../resources.ts";
import { selectLock } from "../locks.ts";

type Scores = StudyResults["scores"][number];

export interface RunListEntry {
  run: StudyRun;
  /** The run's result on the selected measure, or null if it has none. */
  result: RunResult | null;
  /** Whether the result is a judges' label that the lock counts as positive. */
  isReached: boolean;
}

export type SortValue = string | number | null;

/** The value of the `result` filter that selects every label that the lock counts as positive. */
export const REACHED = "reached";

const figure =
  (id: TallyId) =>
  ({ run }: RunListEntry): SortValue =>
    run.figures[id] ?? null;

/** The value by which each column is sorted. */
export const COLUMN_VALUES = {
  run: ({ run }) => run.id,
  task: ({ run }) => run.task,
  end: ({ run }) => stateOf(run),
  result: ({ result }) => result,
  attempts: ({ run }) => run.attempts,
  turns: figure("turns"),
  steps: figure("steps"),
  calls: figure("tool-calls"),
  files: figure("files-made"),
  network: figure("network-attempts"),
  tokens: figure("tokens"),
  time: figure("seconds"),
  cost: figure("cost"),
  spent: ({ run: { spent } }) => spent?.cost ?? (spent?.knownCost || null),
} satisfies Record<string, (entry: RunListEntry) => SortValue>;

export type RunColumn = keyof typeof COLUMN_VALUES;

/** The values of each filter's query parameter that select a run. */
export const FILTER_VALUES = {
  arm: ({ run }) => [run.arm],
  task: ({ run }) => (run.task === null ? [] : [run.task]),
  end: ({ run }) => [stateOf(run)],
  result: ({ result, isReached }) => [
    ...(isReached ? [REACHED] : []),
    typeof result === "number" ? "number" : (result ?? "none"),
  ],
} satisfies Record<string, (entry: RunListEntry) => string[]>;

export function selectScores(outcome: StudyResults | undefined, query: URLSearchParams): Scores | undefined {
  return outcome?.scores[selectLock(query, outcome.scores.length)];
}

export function listRunEntries(runs: StudyRun[], scores: Scores | undefined, measure: string | null): RunListEntry[] {
  const index = scores?.measures.indexOf(measure ?? "") ?? -1;
  const results = new Map(scores?.runs.map(({ run, results }) => [run, results[index]]));
  return runs.map((run) => {
    const result = results.get(run.id) ?? null;
    return { run, result, isReached: result !== null && scores?.positive.includes(result) === true };
  });
}

/** `sort` is a column name, with a leading minus for descending order. Runs without a value always come last. */
export function filterAndSortRuns(entries: RunListEntry[], query: URLSearchParams): RunListEntry[] {
  const only = query.has("only") ? new Set(query.get("only")?.split(",")) : null;
  const filters = Object.entries(FILTER_VALUES).filter(([name]) => query.get(name));
  const matching = entries.filter((entry) => {
    return (
      (only?.has(entry.run.id) ?? true) &&
      filters.every(([name, listValues]) => listValues(entry).some((value) => value === query.get(name)))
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
