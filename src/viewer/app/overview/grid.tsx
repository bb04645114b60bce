// Every run against every conclusion and behaviour. A cell opens its votes below its row, and has an address.
import { Fragment, type VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { RunGrades } from "../../../grade/types.ts";
import { marked } from "../../../report/drawing/figures.ts";
import { labelsIn, type Matrix, matrixOf, matrixSheet, type Page, pagesOf } from "../../../report/drawing/matrix.tsx";
import type { FigurePart } from "../../../report/layout/parts.ts";
import type { ResourceResult } from "../../resources.ts";
import { useResource, useShown } from "../data.ts";
import { SaveButton } from "../figures/figure.tsx";
import { moveWithArrows } from "../parts/arrows.ts";
import { Fold } from "../parts/fold.tsx";
import { Pending } from "../parts/pending.tsx";
import { LABELS, Mark, Verdict, Votes } from "../parts/votes.tsx";
import { changed, href, type Route } from "../route.ts";

interface GridProps {
  part: FigurePart;
  outcome: ResourceResult;
  route: Route;
}

interface Spot {
  run: string;
  item: string;
}

export function Grid({ part, outcome, route }: GridProps): VNode | null {
  const { study } = useShown();
  const { lock, results } = part;
  const scores = outcome.scores[lock];
  const [run = "", item = ""] = route.query.get("at")?.split("/") ?? [];
  const pages = useMemo(() => (scores ? pagesOf(study.runs, scores, results.measures) : []), [study.runs, scores]);
  const place = pages.findIndex(({ runs }) => runs.some(({ id }) => id === run));
  const open = place === -1 ? null : { run, item };
  const [turned, setTurned] = useState(0);
  const page = open ? place : turned;
  const show = (spot: Spot | null, to = page): void => {
    setTurned(to);
    location.replace(changed(route, { at: spot ? `${spot.run}/${spot.item}` : undefined }));
  };

  const shown = pages[page];
  if (!scores || !shown) return null;
  const matrix = matrixOf(shown, scores, results.measures);
  const sheet = marked(matrixSheet(matrix, shown), part, outcome.report);
  return (
    <section class="card" data-figure="grid">
      <h2>{sheet.title}</h2>
      <p class="hint">{sheet.subtitle} Open a cell to read the judges’ quotes.</p>
      <Cells matrix={matrix} lock={lock} open={open} show={show} />
      <div class="tools">
        <p class="key">
          {labelsIn(matrix).map((label) => (
            <Verdict label={label} />
          ))}
        </p>
        {pages.length > 1 && <Pager pages={pages} page={page} turnTo={(n) => show(null, n)} />}
        <SaveButton sheet={sheet} />
      </div>
    </section>
  );
}

interface CellsProps {
  matrix: Matrix;
  lock: number;
  open: Spot | null;
  show(spot: Spot | null): void;
}

function Cells({ matrix: { arms, rows }, lock, open, show }: CellsProps): VNode {
  const table = useRef<HTMLTableElement>(null);
  const focusOpen = (): void => table.current?.querySelector<HTMLElement>("[aria-expanded=true]")?.focus();
  // Also brings into view a cell that is opened by its address, as on the way back from a quoted message.
  useEffect(focusOpen, [open?.run, open?.item]);
  const onKey = (event: KeyboardEvent): void => {
    moveWithArrows(event);
    if (event.key !== "Escape") return;
    if (document.activeElement?.closest(".quotes")) focusOpen();
    show(null);
  };
  const columns = arms.flatMap(({ runs }) => runs.map((run, n) => ({ ...run, look: n === 0 ? "cell first" : "cell" })));
  const lines = rows.map(({ item, text, apart }, row) => (
    <Fragment key={item}>
      <tr class={apart ? "apart" : undefined}>
        <th scope="row" title={text}>
          {item}
        </th>
        {columns.map(({ id: run, labels, look }, column) => {
          const label = labels[row] ?? "ungraded";
          const isOpen = open?.run === run && open.item === item;
          return (
            <td key={run} class={look}>
              <button
                type="button"
                data-cell
                tabIndex={row + column === 0 ? 0 : -1}
                aria-label={`${run}, ${item}: ${LABELS[label]}`}
                aria-expanded={isOpen}
                onClick={() => show(isOpen ? null : { run, item })}
              >
                <Mark label={label} />
              </button>
            </td>
          );
        })}
        <td class="rest">{text}</td>
      </tr>
      {open?.item === item && (
        <tr>
          <td colSpan={columns.length + 2}>
            <Quotes {...open} lock={lock} text={text} />
          </td>
        </tr>
      )}
    </Fragment>
  ));
  return (
    <div class="scroll">
      <table ref={table} class="grid" onKeyDown={onKey}>
        <thead>
          <tr>
            <td />
            {arms.map(({ id, runs }) => (
              <th scope="colgroup" colSpan={runs.length} class="arm first">
                {id}
              </th>
            ))}
          </tr>
          <tr>
            <td />
            {columns.map(({ id, repeat, look }) => (
              <th scope="col" class={look} title={id}>
                {repeat}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{lines}</tbody>
      </table>
    </div>
  );
}

function Pager({ pages, page, turnTo }: { pages: Page[]; page: number; turnTo: (page: number) => void }): VNode {
  return (
    <select aria-label="Runs shown" value={page} onChange={({ currentTarget }) => turnTo(Number(currentTarget.value))}>
      {pages.map(({ name }, n) => (
        <option value={n}>{name}</option>
      ))}
    </select>
  );
}

function Quotes({ run, item, lock, text }: Spot & { lock: number; text: string }): VNode {
  const loaded = useResource("grades", run);
  const grades = loaded.value?.[lock];
  const cell = grades?.score.find((cell) => cell.item === item);
  return (
    <div class="quotes" aria-live="polite">
      <p>
        <a href={href(["run", run])}>{run}</a> · <strong>{text}</strong>
      </p>
      {grades && cell && <Votes cell={cell} grades={grades} />}
      {grades && <OtherViews item={item} grades={grades} />}
      {loaded.value?.length === 0 && (
        <p class="hint">The run failed after the subject had acted, so it is unresolved.</p>
      )}
      {!loaded.value && <Pending of={loaded} />}
    </div>
  );
}

const VIEWS = { draft: "In the subject’s draft", partner: "From a partner" };

/** With partners, the score is only the end of the story. */
function OtherViews({ item, grades }: { item: string; grades: RunGrades }): VNode {
  const cells = Object.entries(VIEWS).flatMap(([view, name]) => {
    const cell = grades.cells.find((one) => one.item === item && one.view === view);
    return cell && !grades.score.some((one) => one.item === item && one.view === view) ? { cell, name } : [];
  });
  return (
    <div class="views">
      {cells.map(({ cell, name }) => (
        <Fold key={name} summary={[`${name}: `, <Verdict label={cell.label} />]}>
          {() => <Votes cell={cell} grades={grades} />}
        </Fold>
      ))}
    </div>
  );
}
