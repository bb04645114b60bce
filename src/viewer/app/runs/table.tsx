// The table of runs. Its figures are the values that the report averages for each arm.
import type { ComponentChild, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { formatCost, formatDollars, formatDuration, formatThousands } from "../../../base/units.ts";
import { countsInRates } from "../../../format/ends.ts";
import { stateOf } from "../../../report/drawing/states.ts";
import type { Study, StudyRun } from "../../resources.ts";
import { useViewer } from "../data.ts";
import { RunStateLabel } from "../figures/run-state.tsx";
import { selectLock } from "../locks.ts";
import { href, type Route, withQuery } from "../route.ts";
import { COLUMN_VALUES, type RunColumn, type RunListEntry } from "./list.ts";

/** This many rows fill a screen. The rest are rendered after the first paint. */
const FIRST_ROWS = 60;

const TEXT_COLUMNS: RunColumn[] = ["run", "task", "end", "result"];
const SUBJECT_COLUMNS: RunColumn[] = ["turns", "steps", "calls", "files", "network"];
const ALL_ROLES_COLUMNS: RunColumn[] = ["tokens", "time", "cost", "spent"];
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
  spent: "Spent in all attempts",
};

function hasPartners({ arms }: Study): boolean {
  return arms.some(({ cast }) => cast.length > 1);
}

/** Whether the cost of a run's last attempt leaves out money that the run is known to have spent. */
function spentMore({ spent, figures }: StudyRun): boolean {
  return spent !== null && spent.knownCost > (figures.cost ?? 0) + 1e-9;
}

export function TableLegend(): VNode {
  const { study } = useViewer();
  return (
    <p class="hint">
      Each row shows the last attempt of a run, counted as in the overview’s means.
      {study.runs.some(({ end, attempts }) => attempts > 0 && !countsInRates(end)) &&
        " The means leave out unfinished runs and runs without results."}
      {hasPartners(study) && " Tokens, time and cost include the partners."} The cost leaves out judges and calls that
      had to be repeated.
      {study.runs.some(spentMore) && ` “${HEADINGS.spent}” includes those calls and any earlier attempts.`}
      {study.scripted && " The scripted model’s tokens are counted at the real model’s prices."}
    </p>
  );
}

function listColumns({ runs }: Study, query: URLSearchParams): RunColumn[] {
  const isNeeded: Partial<Record<RunColumn, boolean>> = {
    task: runs.some(({ task }) => task !== null),
    result: Boolean(query.get("measure")),
    attempts: runs.some(({ attempts }) => attempts > 1),
    spent: runs.some(spentMore),
  };
  return (Object.keys(HEADINGS) as RunColumn[]).filter((column) => isNeeded[column] ?? true);
}

function columnClass(column: RunColumn): string {
  return TEXT_COLUMNS.includes(column) ? `${column}-column` : "number";
}

export function RunsTable({ entries, route }: { entries: RunListEntry[]; route: Route }): VNode {
  const { study } = useViewer();
  const { query } = route;
  const [isPainted, setPainted] = useState(entries.length <= FIRST_ROWS);
  useEffect(() => setPainted(true), []);
  const sort = query.get("sort");
  const columns = listColumns(study, query);
  const heading = (column: RunColumn): VNode => {
    const [first, second] = TEXT_COLUMNS.includes(column) ? [column, `-${column}`] : [`-${column}`, column];
    const order = sort === column ? "ascending" : sort === `-${column}` ? "descending" : undefined;
    const toggleSort = (): void => location.replace(withQuery(route, { sort: sort === first ? second : first }));
    return (
      <th scope="col" class={columnClass(column)} aria-sort={order}>
        <button type="button" onClick={toggleSort}>
          {column === "result" ? query.get("measure") : HEADINGS[column]}
        </button>
      </th>
    );
  };
  const rows = useMemo(() => {
    return (isPainted ? entries : entries.slice(0, FIRST_ROWS)).map((entry) => (
      <tr key={entry.run.id}>
        {columns.map((column) => (
          <td class={columnClass(column)}>{renderCell(column, entry, query, study)}</td>
        ))}
      </tr>
    ));
  }, [entries, isPainted]);
  return (
    <div class="runs" data-keeps-place>
      <table>
        <thead>
          {hasPartners(study) && <RoleHeadings columns={columns} />}
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>{rows}</tbody>
      </table>
    </div>
  );
}

/** Says whose work each group of columns counts. */
function RoleHeadings({ columns }: { columns: RunColumn[] }): VNode {
  const heading = (text: string, group: RunColumn[]): VNode => (
    <th scope="colgroup" colSpan={columns.filter((column) => group.includes(column)).length}>
      <div>{text}</div>
    </th>
  );
  return (
    <tr class="roles">
      <th colSpan={columns.findIndex((column) => SUBJECT_COLUMNS.includes(column))} />
      {heading("Subject", SUBJECT_COLUMNS)}
      {heading("Subject and partners", ALL_ROLES_COLUMNS)}
    </tr>
  );
}

function renderCell(column: RunColumn, entry: RunListEntry, query: URLSearchParams, { locks }: Study): ComponentChild {
  const { run, result } = entry;
  switch (column) {
    case "run":
      return <a href={href(["run", run.id], { among: String(query) || undefined })}>{run.id}</a>;
    case "task":
      return run.task;
    case "end":
      return <RunStateLabel state={stateOf(run)} />;
    case "result": {
      const addedBy = locks.indexOf(run.addedBy ?? "");
      return (
        result ??
        (addedBy > selectLock(query, locks.length) ? <span class="hint">added by amendment {addedBy}</span> : "–")
      );
    }
    case "spent":
      return run.spent ? formatCost({ ...run.spent, scripted: false }) : "–";
  }
  const value = COLUMN_VALUES[column](entry);
  if (typeof value !== "number") return run.tallies.length > 0 ? "unknown" : "–";
  if (column === "cost") return formatDollars(value);
  return column === "time" ? formatDuration(value) : formatThousands(value);
}
