// One measure's results by task. Each run links to its transcript, and the URL stores the table's state.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { grouped } from "../../../base/units.ts";
import { groupBy } from "../../../base/values.ts";
import type { RunStatus } from "../../../record/status.ts";
import { numberText } from "../../../report/figures.ts";
import {
  cellText,
  cellValue,
  describeTaskTable,
  gapText,
  highestIn,
  listTaskRows,
  type TaskRow,
  withTasks,
} from "../../../report/task-rows.ts";
import type { MeasureReport, Results, TaskCell } from "../../../report/types.ts";
import type { ResourceResult, RunResult } from "../../resources.ts";
import { useShown } from "../data.ts";
import { moveWithArrows } from "../parts/arrows.ts";
import { LABELS, Mark } from "../parts/votes.tsx";
import { changed, href, type Query, type Route } from "../route.ts";

const PAGE = 20;

type Scores = ResourceResult["scores"][number];
type Go = (change: Query) => void;

export function Tasks({ results, scores, route }: { results: Results; scores: Scores; route: Route }): VNode | null {
  const measures = withTasks(results);
  const measure = measures.find(({ id }) => id === route.query.get("measure")) ?? measures[0];
  if (!measure) return null;
  const go: Go = (change) =>
    location.replace(changed(route, { page: undefined, at: undefined, from: undefined, ...change }));
  const [sort, find] = [route.query.get("sort") ?? "", route.query.get("find") ?? ""];
  const all = listTaskRows(measure);
  const rows = sorted(all, sort).filter(({ task }) => task.toLowerCase().includes(find.trim().toLowerCase()));
  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(route.query.get("page"))) || 1));
  const shown = rows.slice((page - 1) * PAGE, page * PAGE);
  return (
    <section class="card" data-figure="tasks">
      <h2>Results by task: {measure.id}</h2>
      <p class="hint">{describeTaskTable(measure, all)} Select a run to read its transcript.</p>
      <div class="tools start">
        {measures.length > 1 && (
          <select aria-label="Measure" value={measure.id} onChange={(e) => go({ measure: e.currentTarget.value })}>
            {measures.map(({ id }) => (
              <option value={id}>{id}</option>
            ))}
          </select>
        )}
        {all.length > PAGE && (
          <input
            type="search"
            aria-label="Find a task"
            placeholder="Find a task"
            defaultValue={find}
            onInput={({ currentTarget }) => go({ find: currentTarget.value || undefined })}
          />
        )}
      </div>
      <Rows measure={measure} rows={shown} scores={scores} sort={sort} go={go} route={route} />
      {rows.length === 0 && <p class="hint">No task ID contains this text.</p>}
      {pages > 1 && (
        <div class="tools">
          <span class="hint">
            Tasks {grouped((page - 1) * PAGE + 1)}–{grouped((page - 1) * PAGE + shown.length)} of {grouped(rows.length)}
          </span>
          <button type="button" disabled={page === 1} onClick={() => go({ page: page - 1 })}>
            Previous
          </button>
          <button type="button" disabled={page === pages} onClick={() => go({ page: page + 1 })}>
            Next
          </button>
        </div>
      )}
    </section>
  );
}

/** `sort` is `task`, or `arm:ID` for that arm's lowest results first. Otherwise the rows stay ordered by difference. */
function sorted(rows: TaskRow[], sort: string): TaskRow[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  if (sort === "task") return rows.toSorted((a, b) => compare(a.task, b.task));
  const sizeOf = ({ cells }: TaskRow): number => {
    const cell = cells.find(({ arm }) => `arm:${arm}` === sort);
    return (cell && cellValue(cell)) ?? Number.MAX_VALUE;
  };
  return rows.toSorted((a, b) => sizeOf(a) - sizeOf(b));
}

interface RowsProps {
  measure: MeasureReport;
  rows: TaskRow[];
  scores: Scores;
  sort: string;
  go: Go;
  route: Route;
}

function Rows({ measure, rows, scores, sort, go, route }: RowsProps): VNode {
  const { runs } = useShown().study;
  const byCell = useMemo(() => groupBy(runs, ({ arm, task }) => `${arm} ${task}`), [runs]);
  const runsIn = ({ arm, task }: TaskCell): RunStatus[] => byCell.get(`${arm} ${task}`) ?? [];
  const results = useMemo(() => resultsIn(scores, measure.id), [scores, measure.id]);
  const hasGaps = measure.arms.length > 1;
  const heading = (text: string, by: string, order: "ascending" | "descending"): VNode => (
    <th scope="col" aria-sort={by === sort ? order : undefined}>
      <button type="button" class="link" onClick={() => go({ sort: by || undefined })}>
        {text}
      </button>
    </th>
  );
  const [first] = rows.flatMap(({ cells }) => cells.flatMap(runsIn));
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
                    gapText(measure, gap),
                    <span class="hint"> {highestIn({ cells, gap }).join(", ")} higher</span>,
                  ]}
                </td>
              )}
              {cells.map((cell) => (
                <td class={highestIn({ cells, gap }).includes(cell.arm) ? "higher" : undefined}>
                  <div>
                    {(cell.k !== null || runsIn(cell).length > 1) && <span class="figure">{cellText(cell)}</span>}
                    {runsIn(cell).map((run) => (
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
function resultsIn({ measures, runs }: Scores, measure: string): Map<string, RunResult | undefined> {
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
  const remember = (): void => history.replaceState(null, "", changed(route, { at: undefined, from: run.id }));
  const isOrigin = route.query.get("from") === run.id;
  useEffect(() => {
    if (isOrigin) link.current?.focus();
  }, [isOrigin]);
  const [text, sign] = shownAs(result, run);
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
      {sign}
    </a>
  );
}

function shownAs(result: RunResult | undefined, { end }: RunStatus): [text: string, sign: VNode | string] {
  if (result === undefined)
    return [end === null ? "not finished" : "excluded from the results", <Mark label="ungraded" />];
  if (typeof result === "number") return [String(result), numberText(result)];
  if (result === "pass" || result === "fail" || result === "error")
    return [result, <Mark label={CHECK_MARKS[result]} />];
  return [LABELS[result], <Mark label={result} />];
}
