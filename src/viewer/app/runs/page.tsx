import type { ComponentChild, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import { costText, duration, grouped } from "../../../base/units.ts";
import { useResource, useShown } from "../data.ts";
import { Ending } from "../figures/square.tsx";
import { Pending } from "../parts/pending.tsx";
import { changed, href, type Query, type Route } from "../route.ts";
import { STATES, type State, stateOf } from "../words.ts";
import { type Column, chosen, FILTERS, type Line, linesOf, scoresIn, VALUES } from "./list.ts";

/** This many rows fill a screen. The rest are rendered after the first paint. */
const FIRST_ROWS = 60;

const WORDS: Column[] = ["run", "task", "end", "result"];
const HEADINGS: Record<Column, string> = {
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
  const { runs, scripted } = useShown().study;
  const outcome = useResource("outcome");
  const scores = scoresIn(outcome.value, query);
  const measure = query.get("measure");
  const measures = scores?.measures ?? [];
  const all = useMemo(() => linesOf(runs, scores, measure), [runs, measure && scores, measure]);
  const lines = useMemo(() => chosen(all, query), [all, query]);
  const go = (change: Query): void => location.replace(changed(route, change));
  const filter = (name: keyof typeof FILTERS, label: string, textOf?: (value: string) => string): VNode => {
    const values = [...new Set(all.flatMap((line) => FILTERS[name](line) ?? []))];
    const choose = (value?: string): void => go({ [name]: value });
    return <Select label={label} values={values} value={query.get(name)} textOf={textOf} choose={choose} />;
  };
  let table = <RunsTable lines={lines} route={route} />;
  if (measure && !outcome.value) table = <Pending of={outcome} />;
  else if (measure && !measures.includes(measure)) table = <p class="lead">This record has no such measure.</p>;
  else if (lines.length === 0) table = <p class="lead">No runs match these filters.</p>;
  return (
    <>
      <h1>
        {lines.length < runs.length && `${grouped(lines.length)} of `}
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
          choose={(id) => go({ measure: id, result: undefined })}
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
  textOf?: (value: string) => string;
  choose(value?: string): void;
}

function Select({ label, none = "all", values, value, textOf = String, choose }: SelectProps): VNode | null {
  const offered = value && !values.includes(value) ? [...values, value] : values;
  if (offered.length === 0) return null;
  return (
    <label>
      {label}{" "}
      <select value={value ?? ""} onChange={({ currentTarget }) => choose(currentTarget.value || undefined)}>
        <option value="">{none}</option>
        {offered.map((one) => (
          <option value={one}>{printable(textOf(one))}</option>
        ))}
      </select>
    </label>
  );
}

function RunsTable({ lines, route }: { lines: Line[]; route: Route }): VNode {
  const { query } = route;
  const [isPainted, setPainted] = useState(lines.length <= FIRST_ROWS);
  useEffect(() => setPainted(true), []);
  const [sort, measure] = [query.get("sort"), query.get("measure")];
  const columns = (Object.keys(HEADINGS) as Column[]).filter((column) => {
    return column === "task" ? lines[0]?.run.task : column !== "result" || measure;
  });
  const classOf = (column: Column): string | undefined => (WORDS.includes(column) ? undefined : "number");
  const heading = (column: Column): VNode => {
    const [first, second] = WORDS.includes(column) ? [column, `-${column}`] : [`-${column}`, column];
    const order = sort === column ? "ascending" : sort === `-${column}` ? "descending" : undefined;
    const turn = (): void => location.replace(changed(route, { sort: sort === first ? second : first }));
    return (
      <th scope="col" class={classOf(column)} aria-sort={order}>
        <button type="button" onClick={turn}>
          {column === "result" ? measure : HEADINGS[column]}
        </button>
      </th>
    );
  };
  const rows = useMemo(() => {
    return (isPainted ? lines : lines.slice(0, FIRST_ROWS)).map((line) => (
      <tr key={line.run.id}>
        {columns.map((column) => (
          <td class={classOf(column)}>{cellOf(column, line, query)}</td>
        ))}
      </tr>
    ));
  }, [lines, isPainted]);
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

function cellOf(column: Column, line: Line, query: URLSearchParams): ComponentChild {
  const { run } = line;
  if (column === "run") return <a href={href(["run", run.id], { among: String(query) || undefined })}>{run.id}</a>;
  if (column === "end") return <Ending state={stateOf(run)} />;
  if (column === "cost") return run.spent ? costText({ ...run.spent, scripted: false }) : "–";
  const value = VALUES[column](line);
  if (typeof value !== "number" || column === "result") return value ?? "–";
  return column === "time" ? duration(value) : grouped(value);
}
