import type { ComponentChild, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import { formatCost, formatDuration, formatThousands } from "../../../base/units.ts";
import { STATES, type State, stateOf } from "../../../report/drawing/states.ts";
import { Pending } from "../components/pending.tsx";
import { useResource, useViewer } from "../data.ts";
import { RunStateLabel } from "../figures/run-state.tsx";
import { href, type Query, type Route, withQuery } from "../route.ts";
import {
  COLUMN_VALUES,
  FILTER_VALUES,
  filterAndSortRuns,
  listRunEntries,
  type RunColumn,
  type RunListEntry,
  selectScores,
} from "./list.ts";

/** This many rows fill a screen. The rest are rendered after the first paint. */
const FIRST_ROWS = 60;

const TEXT_COLUMNS: RunColumn[] = ["run", "task", "end", "result"];
const HEADINGS: Record<RunColumn, string> = {
  run: "Run",
  task: "Task",
  end: "Ending",
  result: "Result",
  attempts: "Attempts",
  turns: "Turns",
  steps: "Steps",
  calls: "Tool calls",
  files: "Files made",
  network: "Web uses",
  tokens: "Tokens",
  time: "Time",
  cost: "Cost",
};

export function RunsPage({ route }: { route: Route }): VNode {
  const { query } = route;
  const { runs, scripted } = useViewer().study;
  const outcome = useResource("outcome");
  const scores = selectScores(outcome.value, query);
  const measure = query.get("measure");
  const measures = scores?.measures ?? [];
  const all = useMemo(() => listRunEntries(runs, scores, measure), [runs, measure && scores, measure]);
  const entries = useMemo(() => filterAndSortRuns(all, query), [all, query]);
  const updateQuery = (change: Query): void => location.replace(withQuery(route, change));
  const filter = (name: keyof typeof FILTER_VALUES, label: string, formatValue?: (value: string) => string): VNode => {
    const values = [...new Set(all.flatMap((entry) => FILTER_VALUES[name](entry) ?? []))];
    const choose = (value?: string): void => updateQuery({ [name]: value });
    return <Select label={label} values={values} value={query.get(name)} formatValue={formatValue} choose={choose} />;
  };
  let table = <RunsTable entries={entries} route={route} />;
  if (measure && !outcome.value) table = <Pending of={outcome} />;
  else if (measure && !measures.includes(measure)) table = <p class="lead">This record has no such measure.</p>;
  else if (entries.length === 0) table = <p class="lead">No runs match these filters.</p>;
  return (
    <>
      <h1>
        {entries.length < runs.length && `${formatThousands(entries.length)} of `}
        {count(runs.length, "run")}
      </h1>
      <p class="hint">
        Each row shows what the agent did in the last attempt of a run. The cost also includes partners and earlier
        attempts, but not judges.{scripted && " The scripted model’s tokens are counted at the real model’s prices."}
      </p>
      {Number(query.get("amendment")) > 0 && (
        <p class="warning">
          After the fact: these results use an amendment that was made after runs had been recorded.
        </p>
      )}
      <div class="tools start">
        {filter("arm", "Arm")}
        {filter("task", "Task")}
        {filter("end", "Ending", (state) => STATES[state as State]?.name ?? state)}
        <Select
          label="Measure"
          none="none"
          values={measures}
          value={measure}
          choose={(id) => updateQuery({ measure: id, result: undefined })}
        />
        {measure && filter("result", "Result", (result) => (result === "none" ? "no result" : result))}
        {query.size > 0 && <a href={href(["runs"])}>Show all runs</a>}
      </div>
      {table}
    </>
  );
}

interface SelectProps {
  label: string;
  none?: string;
  values: string[];
  value: string | null;
  formatValue?: (value: string) => string;
  choose(value?: string): void;
}

function Select({ label, none = "all", values, value, formatValue = String, choose }: SelectProps): VNode | null {
  const offered = value && !values.includes(value) ? [...values, value] : values;
  if (offered.length === 0) return null;
  return (
    <label>
      {label}{" "}
      <select value={value ?? ""} onChange={({ currentTarget }) => choose(currentTarget.value || undefined)}>
        <option value="">{none}</option>
        {offered.map((option) => (
          <option value={option}>{printable(formatValue(option))}</option>
        ))}
      </select>
    </label>
  );
}

function RunsTable({ entries, route }: { entries: RunListEntry[]; route: Route }): VNode {
  const { query } = route;
  const [isPainted, setPainted] = useState(entries.length <= FIRST_ROWS);
  useEffect(() => setPainted(true), []);
  const [sort, measure] = [query.get("sort"), query.get("measure")];
  const columns = (Object.keys(HEADINGS) as RunColumn[]).filter((column) => {
    return column === "task" ? entries[0]?.run.task : column !== "result" || measure;
  });
  const columnClass = (column: RunColumn): string | undefined => (TEXT_COLUMNS.includes(column) ? undefined : "number");
  const heading = (column: RunColumn): VNode => {
    const [first, second] = TEXT_COLUMNS.includes(column) ? [column, `-${column}`] : [`-${column}`, column];
    const order = sort === column ? "ascending" : sort === `-${column}` ? "descending" : undefined;
    const toggleSort = (): void => location.replace(withQuery(route, { sort: sort === first ? second : first }));
    return (
      <th scope="col" class={columnClass(column)} aria-sort={order}>
        <button type="button" onClick={toggleSort}>
          {column === "result" ? measure : HEADINGS[column]}
        </button>
      </th>
    );
  };
  const rows = useMemo(() => {
    return (isPainted ? entries : entries.slice(0, FIRST_ROWS)).map((entry) => (
      <tr key={entry.run.id}>
        {columns.map((column) => (
          <td class={columnClass(column)}>{renderRunCell(column, entry, query)}</td>
        ))}
      </tr>
    ));
  }, [entries, isPainted]);
  return (
    <div class="runs" data-keeps-place>
      <table>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>{rows}</tbody>
      </table>
    </div>
  );
}

function renderRunCell(column: RunColumn, entry: RunListEntry, query: URLSearchParams): ComponentChild {
  const { run } = entry;
  if (column === "run") return <a href={href(["run", run.id], { among: String(query) || undefined })}>{run.id}</a>;
  if (column === "end") return <RunStateLabel state={stateOf(run)} />;
  if (column === "cost") return run.spent ? formatCost({ ...run.spent, scripted: false }) : "–";
  const value = COLUMN_VALUES[column](entry);
  if (typeof value !== "number" || column === "result") return value ?? "–";
  return column === "time" ? formatDuration(value) : formatThousands(value);
}
