// One measure's results by task. Each run links to its transcript, and the URL stores the table's state.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { formatThousands } from "../../../base/units.ts";
import { groupBy } from "../../../base/values.ts";
import type { RunStatus } from "../../../record/status.ts";
import { formatNumber } from "../../../report/figures.ts";
import {
  cellValue,
  describeTaskTable,
  formatTaskCell,
  formatTaskGap,
  listHighestArms,
  listTaskMeasures,
  listTaskRows,
  type TaskRow,
} from "../../../report/task-rows.ts";
import type { MeasureReport, Results, TaskCell } from "../../../report/types.ts";
import type { RunResult, StudyResults } from "../../resources.ts";
import { moveWithArrows } from "../components/arrows.ts";
import { LABEL_NAMES, LabelIcon } from "../components/votes.tsx";
import { useViewer } from "../data.ts";
import { href, type Query, type Route, withQuery } from "../route.ts";

const TASKS_PER_PAGE = 20;

type Scores = StudyResults["scores"][number];
type UpdateQuery = (change: Query) => void;

export function TaskResults({
  results,
  scores,
  route,
}: {
  results: Results;
  scores: Scores;
  route: Route;
}): VNode | null {
  const measures = listTaskMeasures(results);
  const measure = measures.find(({ id }) => id === route.query.get("measure")) ?? measures[0];
  if (!measure) return null;
  const updateQuery: UpdateQuery = (change) =>
    location.replace(withQuery(route, { page: undefined, at: undefined, from: undefined, ...change }));
  const [sort, find] = [route.query.get("sort") ?? "", route.query.get("find") ?? ""];
  const all = listTaskRows(measure);
  const rows = sortTaskRows(all, sort).filter(({ task }) => task.toLowerCase().includes(find.trim().toLowerCase()));
  const pages = Math.max(1, Math.ceil(rows.length / TASKS_PER_PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(route.query.get("page"))) || 1));
  const pageRows = rows.slice((page - 1) * TASKS_PER_PAGE, page * TASKS_PER_PAGE);
  return (
    <section class="card" data-figure="tasks">
      <h2>Results by task: {measure.id}</h2>
      <p class="hint">{describeTaskTable(measure, all)} Select a run to read its transcript.</p>
      <div class="tools start">
        {measures.length > 1 && (
          <select
            aria-label="Measure"
            value={measure.id}
            onChange={(e) => updateQuery({ measure: e.currentTarget.value })}
          >
            {measures.map(({ id }) => (
              <option value={id}>{id}</option>
            ))}
          </select>
        )}
        {all.length > TASKS_PER_PAGE && (
          <input
            type="search"
            aria-label="Find a task"
            placeholder="Find a task"
            defaultValue={find}
            onInput={({ currentTarget }) => updateQuery({ find: currentTarget.value || undefined })}
          />
        )}
        {pages > 1 && <Pager page={page} total={rows.length} selectPage={(to) => updateQuery({ page: to })} />}
      </div>
      <TaskTable
        measure={measure}
        rows={pageRows}
        scores={scores}
        sort={sort}
        updateQuery={updateQuery}
        route={route}
      />
      {rows.length === 0 && <p class="hint">No task ID contains this text.</p>}
    </section>
  );
}

/** The pager is above the table, because the pages differ in height and anything below them moves. */
function Pager({ page, total, selectPage }: { page: number; total: number; selectPage(page: number): void }): VNode {
  const [first, last] = [(page - 1) * TASKS_PER_PAGE + 1, Math.min(page * TASKS_PER_PAGE, total)];
  // A button with `disabled` would lose the keyboard's focus.
  const button = (text: string, to: number, isEnabled: boolean): VNode => (
    <button type="button" aria-disabled={!isEnabled} onClick={() => isEnabled && selectPage(to)}>
      {text}
    </button>
  );
  return (
    <div class="pager">
      <span class="hint" aria-live="polite">
        Tasks {formatThousands(first)}–{formatThousands(last)} of {formatThousands(total)}
      </span>
      {button("Previous", page - 1, page > 1)}
      {button("Next", page + 1, last < total)}
    </div>
  );
}

/** `sort` is `task`, or `arm:ID` for that arm's lowest results first. Otherwise the rows stay ordered by difference. */
function sortTaskRows(rows: TaskRow[], sort: string): TaskRow[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  if (sort === "task") return rows.toSorted((a, b) => compare(a.task, b.task));
  const sortValue = ({ cells }: TaskRow): number => {
    const cell = cells.find(({ arm }) => `arm:${arm}` === sort);
    return (cell && cellValue(cell)) ?? Number.MAX_VALUE;
  };
  return rows.toSorted((a, b) => sortValue(a) - sortValue(b));
}

interface TaskTableProps {
  measure: MeasureReport;
  rows: TaskRow[];
  scores: Scores;
  sort: string;
  updateQuery: UpdateQuery;
  route: Route;
}

function TaskTable({ measure, rows, scores, sort, updateQuery, route }: TaskTableProps): VNode {
  const { runs } = useViewer().study;
  const byCell = useMemo(() => groupBy(runs, ({ arm, task }) => `${arm} ${task}`), [runs]);
  const runsInCell = ({ arm, task }: TaskCell): RunStatus[] => byCell.get(`${arm} ${task}`) ?? [];
  const results = useMemo(() => mapResultsByRun(scores, measure.id), [scores, measure.id]);
  const hasGaps = measure.arms.length > 1;
  const heading = (text: string, by: string, order: "ascending" | "descending"): VNode => (
    <th scope="col" aria-sort={by === sort ? order : undefined}>
      <button type="button" class="link" onClick={() => updateQuery({ sort: by || undefined })}>
        {text}
      </button>
    </th>
  );
  const [first] = rows.flatMap(({ cells }) => cells.flatMap(runsInCell));
  return (
    <div class="scroll">
      <table class="tasks" onKeyDown={moveWithArrows}>
        <thead>
          <tr>
            {heading("Task", "task", "ascending")}
            {hasGaps && heading("Difference", "", "descending")}
            {measure.arms.map(({ arm }) => heading(arm, `arm:${arm}`, "ascending"))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ task, cells, gap }) => (
            <tr key={task}>
              <th scope="row">{task}</th>
              {hasGaps && (
                <td>
                  {gap && [
                    formatTaskGap(measure, gap),
                    <span class="hint"> {listHighestArms({ cells, gap }).join(", ")} higher</span>,
                  ]}
                </td>
              )}
              {cells.map((cell) => (
                <td class={listHighestArms({ cells, gap }).includes(cell.arm) ? "higher" : undefined}>
                  <div>
                    {(cell.k !== null || runsInCell(cell).length > 1) && (
                      <span class="figure">{formatTaskCell(cell)}</span>
                    )}
                    {runsInCell(cell).map((run) => (
                      <RunLink run={run} result={results.get(run.id)} isFirst={run === first} route={route} />
                    ))}
                  </div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Maps run ids to results. A run that is not counted in the rates has no entry. */
function mapResultsByRun({ measures, runs }: Scores, measure: string): Map<string, RunResult | undefined> {
  const index = measures.indexOf(measure);
  return new Map(runs.map(({ run, results }) => [run, results[index]]));
}

const CHECK_MARKS = { pass: "present", fail: "absent", error: "unresolved" } as const;

interface RunLinkProps {
  run: RunStatus;
  result: RunResult | undefined;
  isFirst: boolean;
  route: Route;
}

function RunLink({ run, result, isFirst, route }: RunLinkProps): VNode {
  // Going back from the transcript focuses this link again.
  const link = useRef<HTMLAnchorElement>(null);
  const remember = (): void => history.replaceState(null, "", withQuery(route, { at: undefined, from: run.id }));
  const wasOpened = route.query.get("from") === run.id;
  useEffect(() => {
    if (wasOpened) link.current?.focus();
  }, [wasOpened]);
  const [text, icon] = describeResult(result, run);
  const description = `${run.id}: ${text}`;
  return (
    <a
      ref={link}
      onClick={remember}
      data-cell
      href={href(["run", run.id])}
      title={description}
      aria-label={description}
      tabIndex={isFirst ? 0 : -1}
    >
      {icon}
    </a>
  );
}

function describeResult(result: RunResult | undefined, { end }: RunStatus): [text: string, icon: VNode | string] {
  if (result === undefined) {
    const reason = end === "not-needed" ? "not needed" : "excluded from the results";
    return [end === null ? "not finished" : reason, <LabelIcon label="ungraded" />];
  }
  if (typeof result === "number") return [String(result), formatNumber(result)];
  if (result === "pass" || result === "fail" || result === "error")
    return [result, <LabelIcon label={CHECK_MARKS[result]} />];
  return [LABEL_NAMES[result], <LabelIcon label={result} />];
}
