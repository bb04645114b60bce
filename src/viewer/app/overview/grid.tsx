// The grid of runs and judged measures. Each cell has its own URL, and opens its votes below its row.
import { type ComponentChild, Fragment, type VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { annotateFigure } from "../../../report/drawing/figures.ts";
import { drawGrid, type GridCell, gridFigure } from "../../../report/drawing/grid.tsx";
import { type GridPage, listGridPages } from "../../../report/drawing/grid-pages.ts";
import { FONT, stack } from "../../../report/drawing/text.tsx";
import type { FigurePart } from "../../../report/layout/parts.ts";
import type { RunGrades } from "../../../results/types.ts";
import type { StudyResults } from "../../resources.ts";
import { moveWithArrows } from "../components/arrows.ts";
import { Fold } from "../components/fold.tsx";
import { Pending } from "../components/pending.tsx";
import { LABEL_NAMES, LabelBadge, Votes } from "../components/votes.tsx";
import { useResource, useViewer } from "../data.ts";
import { SaveButton } from "../figures/figure.tsx";
import { useWidth } from "../figures/width.ts";
import { href, type Route, withQuery } from "../route.ts";

interface GridProps {
  part: FigurePart;
  outcome: StudyResults;
  route: Route;
}

type GridPosition = Pick<GridCell, "run" | "item">;

/** The media query from touch.css, and the cell size to use when it matches. */
const TOUCH = { query: "(pointer: coarse), (max-width: 600px)", pitch: 43 };

export function Grid({ part, outcome, route }: GridProps): VNode | null {
  const { study } = useViewer();
  const { lock, results } = part;
  const scores = outcome.scores[lock];
  const [run = "", item = ""] = route.query.get("at")?.split("/") ?? [];
  const pages = useMemo(
    () => (scores ? listGridPages(study.runs, scores, results.measures) : []),
    [study.runs, scores],
  );
  const openPage = pages.findIndex(({ arms }) => arms.some(({ runs }) => runs.some(({ id }) => id === run)));
  const open = openPage === -1 ? null : { run, item };
  const [selectedPage, setSelectedPage] = useState(0);
  const page = open ? openPage : selectedPage;
  const show = (position: GridPosition | null, to = page): void => {
    setSelectedPage(to);
    location.replace(withQuery(route, { at: position ? `${position.run}/${position.item}` : undefined }));
  };

  const currentPage = pages[page];
  if (!currentPage) return null;
  const sheet = annotateFigure(gridFigure(currentPage), part, outcome.report);
  return (
    <section class="card" data-figure="grid">
      <h2>{sheet.title}</h2>
      <p class="hint">{sheet.subtitle} Select a cell to read the judges’ quotes.</p>
      <GridCells page={currentPage} lock={lock} open={open} show={show} />
      <div class="tools">
        {pages.length > 1 && <Pager pages={pages} page={page} selectPage={(n) => show(null, n)} />}
        <SaveButton sheet={sheet} />
      </div>
    </section>
  );
}

interface GridCellsProps {
  page: GridPage;
  lock: number;
  open: GridPosition | null;
  show(position: GridPosition | null): void;
}

function GridCells({ page, lock, open, show }: GridCellsProps): VNode {
  const frame = useRef<HTMLElement>(null);
  const frameWidth = useWidth(frame);
  const focusOpen = (): void => frame.current?.querySelector<SVGElement>("[aria-expanded=true]")?.focus();
  // This also scrolls to a cell that the URL opens, for example after going back from a quoted message.
  useEffect(focusOpen, [open?.run, open?.item, frameWidth > 0]);
  const onKey = (event: KeyboardEvent): void => {
    moveWithArrows(event);
    if (event.key !== "Escape") return;
    if (document.activeElement?.closest(".quotes")) focusOpen();
    show(null);
  };
  const wrapCell = ({ run, item, label }: GridCell, mark: VNode): VNode => {
    const isOpen = open?.run === run && open.item === item;
    const isFirst = run === page.arms[0]?.runs[0]?.id && item === page.rows[0]?.item;
    const toggle = (event: Event): void => {
      if (event instanceof KeyboardEvent && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      show(isOpen ? null : { run, item });
    };
    const name = `${run}, ${item}: ${LABEL_NAMES[label]}`;
    const button = {
      role: "button",
      tabindex: isFirst ? 0 : -1,
      "aria-label": name,
      "aria-expanded": isOpen,
      onClick: toggle,
      onKeyDown: toggle,
    } as const;
    return (
      <g data-cell {...button}>
        <title>{name}</title>
        {mark}
      </g>
    );
  };
  const pitch = matchMedia(TOUCH.query).matches ? TOUCH.pitch : undefined;
  const { nameWidth, width, header, rows, footer } = drawGrid(page, frameWidth, { pitch, wrapCell });
  // Until the frame has been measured, the key would be wrapped to one letter on each line.
  const key = stack(frameWidth > 0 ? footer : []);
  return (
    <section ref={frame} class="grid" aria-label="Labels by run" onKeyDown={onKey}>
      <div class="scroll">
        <div style={{ minWidth: width }}>
          <GridSvg class="arms" width={width} height={header.height}>
            {header.nodes}
          </GridSvg>
          {rows.map(({ item, gap, height, name, cells }, row) => (
            <Fragment key={item}>
              <div class="line" style={{ marginTop: gap }}>
                <GridSvg width={width} height={height}>
                  {cells}
                </GridSvg>
                <GridSvg class="name" width={nameWidth} height={height}>
                  {name}
                </GridSvg>
              </div>
              {open?.item === item && <Quotes {...open} lock={lock} text={page.rows[row]?.text ?? ""} />}
            </Fragment>
          ))}
        </div>
      </div>
      <GridSvg width={frameWidth} height={key.height}>
        {key.nodes}
      </GridSvg>
    </section>
  );
}

function GridSvg({
  children,
  ...props
}: {
  class?: string;
  width: number;
  height: number;
  children: ComponentChild;
}): VNode {
  return (
    <svg role="presentation" font-family={FONT} {...props}>
      {children}
    </svg>
  );
}

function Pager({
  pages,
  page,
  selectPage,
}: {
  pages: GridPage[];
  page: number;
  selectPage: (page: number) => void;
}): VNode {
  return (
    <select
      aria-label="Runs shown"
      value={page}
      onChange={({ currentTarget }) => selectPage(Number(currentTarget.value))}
    >
      {pages.map(({ name }, n) => (
        <option value={n}>{name}</option>
      ))}
    </select>
  );
}

function Quotes({ run, item, lock, text }: GridPosition & { lock: number; text: string }): VNode {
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
        <p class="hint">This run failed after the agent had started work, so its result is unresolved.</p>
      )}
      {!loaded.value && <Pending of={loaded} />}
    </div>
  );
}

const VIEW_NAMES = { draft: "In the subject’s draft", partner: "In the partners’ messages" };

/** Shows the labels of the earlier views. In a study with partners, only the final view is scored. */
function OtherViews({ item, grades }: { item: string; grades: RunGrades }): VNode {
  const cells = Object.entries(VIEW_NAMES).flatMap(([view, name]) => {
    const cell = grades.cells.find((candidate) => candidate.item === item && candidate.view === view);
    return cell && !grades.score.some((candidate) => candidate.item === item && candidate.view === view)
      ? { cell, name }
      : [];
  });
  return (
    <div class="views">
      {cells.map(({ cell, name }) => (
        <Fold key={name} summary={[`${name}: `, <LabelBadge label={cell.label} />]}>
          {() => <Votes cell={cell} grades={grades} />}
        </Fold>
      ))}
    </div>
  );
}
