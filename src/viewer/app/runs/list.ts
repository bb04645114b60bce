// Filters and sorts runs as the URL specifies, for the table of runs and the Previous and Next links.
import type { Tally } from "../../../format/tally.ts";
import type { ResourceResult, RunResult, StudyRun } from "../../resources.ts";
import { stateOf } from "../words.ts";

type Scores = ResourceResult["scores"][number];

export interface Line {
  run: StudyRun;
  /** The run's result on the selected measure, or null if it has none. */
  result: RunResult | null;
}

export type Value = string | number | null;

const ofSubject =
  (value: (tally: Tally) => number | null) =>
  ({ run }: Line): Value =>
    run.tallies[0] ? value(run.tallies[0]) : null;

/** The value by which each column is sorted. */
export const VALUES = {
  run: ({ run }) => run.id,
  task: ({ run }) => run.task,
  end: ({ run }) => stateOf(run),
  result: ({ result }) => result,
  attempts: ({ run }) => run.attempts,
  turns: ofSubject(({ turns }) => turns),
  steps: ofSubject(({ steps }) => steps),
  calls: ofSubject(({ toolCalls }) => toolCalls),
  files: ofSubject(({ filesMade }) => filesMade),
  network: ofSubject(({ network }) => network.attempts),
  tokens: ofSubject(({ tokens }) => tokens.input + tokens.output),
  time: ofSubject(({ seconds }) => seconds),
  cost: ({ run: { spent } }) => spent?.cost ?? (spent?.knownCost || null),
} satisfies Record<string, (line: Line) => Value>;

export type Column = keyof typeof VALUES;

/** The value that each filter compares with its query parameter. */
export const FILTERS = {
  arm: ({ run }) => run.arm,
  task: ({ run }) => run.task,
  end: ({ run }) => stateOf(run),
  result: ({ result }) => (typeof result === "number" ? "number" : (result ?? "none")),
} satisfies Record<string, (line: Line) => string | null>;

export function scoresIn(outcome: ResourceResult | undefined, query: URLSearchParams): Scores | undefined {
  return outcome?.scores[Number(query.get("amendment") ?? 0)];
}

export function linesOf(runs: StudyRun[], scores: Scores | undefined, measure: string | null): Line[] {
  const index = scores?.measures.indexOf(measure ?? "") ?? -1;
  const results = new Map(scores?.runs.map(({ run, results }) => [run, results[index]]));
  return runs.map((run) => ({ run, result: results.get(run.id) ?? null }));
}

/** `sort` is a column name, with a leading minus for descending order. Runs without a value always come last. */
export function chosen(lines: Line[], query: URLSearchParams): Line[] {
  const only = query.get("only")?.split(",");
  const filters = Object.entries(FILTERS).filter(([name]) => query.get(name));
  const kept = lines.filter((line) => {
    return (only?.includes(line.run.id) ?? true) && filters.every(([name, of]) => of(line) === query.get(name));
  });
  const sort = query.get("sort") ?? "";
  const column = Object.entries(VALUES).find(([name]) => sort === name || sort === `-${name}`)?.[1];
  if (!column) return kept;
  const sign = sort.startsWith("-") ? -1 : 1;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const rank = (value: Value): number => (value === null ? 2 : Number(typeof value === "string"));
  return kept.sort((one, other) => {
    const [a, b] = [column(one), column(other)];
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return rank(a) - rank(b) || sign * compare(String(a), String(b));
  });
}
