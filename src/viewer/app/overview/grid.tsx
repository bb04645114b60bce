// Every run against every conclusion and behaviour. A cell opens its votes below its row.
import { Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunStatus } from "../../../audit/status.ts";
import type { Cell } from "../../../grade/types.ts";
import type { MeasureReport } from "../../../report/types.ts";
import type { Outcome } from "../../resources.ts";
import { useResource, useShown } from "../data.ts";
import { moveWithArrows } from "../parts/arrows.ts";
import { Pending } from "../parts/pending.tsx";
import { LABELS, Mark, Verdict, Votes } from "../parts/votes.tsx";
import { href } from "../route.ts";
import { groupBy } from "../words.ts";

/** Runs on one page of the grid. */
const PAGE = 36;

interface GridProps {
  /** 0 for the lock itself, else the amendment's number. */
  lock: number;
  measures: MeasureReport[];
  scores?: Outcome["scores"][number];
}

export function Grid({ lock, measures, scores }: GridProps): VNode | null {
  const { study } = useShown();
  const [first, setFirst] = useState(0);
  const [open, setOpen] = useState<{ run: string; item: string } | null>(null);
  if (!scores || scores.items.length === 0) return null;
  const labels = new Map(scores.runs.map(({ run, labels }) => [run, labels]));
  const counted = study.runs.filter(({ id }) => labels.has(id));
  const runs = counted.slice(first, first + PAGE);
  const classOf = (run: RunStatus, n: number): string => (runs[n - 1]?.arm === run.arm ? "cell" : "cell first");
  const textOf = (item: string): string | undefined => measures.find(({ id }) => id === item)?.text;
  const startsGroup = (row: number): boolean => row > 0 && measures[row]?.group !== measures[row - 1]?.group;
  const turnTo = (n: number): void => {
    setFirst(n);
    setOpen(null);
  };
  const close = (event: KeyboardEvent): void => (event.key === "Escape" ? setOpen(null) : moveWithArrows(event));

  const rows = scores.items.map((item, row) => (
    <Fragment key={item}>
      <tr class={startsGroup(row) ? "apart" : undefined}>
        <th scope="row" title={textOf(item)}>
          {item}
        </th>
        {runs.map((run, column) => {
          const label = labels.get(run.id)?.[row] ?? "ungraded";
          const isOpen = open?.run === run.id && open.item === item;
          return (
            <td key={run.id} class={classOf(run, column)}>
              <button
                type="button"
                data-cell
                tabIndex={row + column === 0 ? 0 : -1}
                aria-label={`${run.id}, ${item}: ${LABELS[label]}`}
                aria-expanded={isOpen}
                onClick={() => setOpen(isOpen ? null : { run: run.id, item })}
              >
                <Mark label={label} />
              </button>
            </td>
          );
        })}
        <td class="rest">{textOf(item)}</td>
      </tr>
      {open?.item === item && (
        <tr>
          <td colSpan={runs.length + 2}>
            <Quotes {...open} lock={lock} text={textOf(item)} />
          </td>
        </tr>
      )}
    </Fragment>
  ));
  return (
    <section class="card">
      <h2>Run by run</h2>
      <p class="hint">The panel’s label for each run. Open a cell to read the judges’ quotes.</p>
      <div class="scroll">
        <table class="grid" onKeyDown={close}>
          <thead>
            <tr>
              <td />
              {[...groupBy(runs, ({ arm }) => arm)].map(([arm, { length }]) => (
                <th scope="colgroup" colSpan={length} class="arm first" title={arm}>
                  <span>{arm}</span>
                </th>
              ))}
            </tr>
            <tr>
              <td />
              {runs.map((run, n) => (
                <th scope="col" class={classOf(run, n)} title={run.id}>
                  {run.id.split("-").at(-1)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>{rows}</tbody>
        </table>
      </div>
      <div class="tools">
        <Key labels={new Set(runs.flatMap(({ id }) => labels.get(id) ?? []))} />
        {counted.length > PAGE && <Pager first={first} total={counted.length} turnTo={turnTo} />}
      </div>
    </section>
  );
}

function Key({ labels }: { labels: Set<Cell["label"]> }): VNode {
  const order = Object.keys(LABELS);
  const used = [...labels].sort((a, b) => order.indexOf(a) - order.indexOf(b));
  return (
    <p class="key">
      {used.map((label) => (
        <Verdict label={label} />
      ))}
    </p>
  );
}

function Pager({ first, total, turnTo }: { first: number; total: number; turnTo: (first: number) => void }): VNode {
  const starts = Array.from({ length: Math.ceil(total / PAGE) }, (_, n) => n * PAGE);
  return (
    <select aria-label="Runs shown" value={first} onChange={({ currentTarget }) => turnTo(Number(currentTarget.value))}>
      {starts.map((start) => (
        <option value={start}>{`Runs ${start + 1}–${Math.min(total, start + PAGE)} of ${total}`}</option>
      ))}
    </select>
  );
}

function Quotes({ run, item, lock, text }: { run: string; item: string; lock: number; text?: string }): VNode {
  const loaded = useResource("grades", run);
  const grades = loaded.value?.[lock];
  const cell = grades?.score.find((cell) => cell.item === item);
  return (
    <div class="quotes" aria-live="polite">
      <p>
        <a href={href(["run", run])}>{run}</a> · <strong>{text}</strong>
      </p>
      {grades && cell ? <Votes cell={cell} grades={grades} /> : <Pending of={loaded} />}
    </div>
  );
}
