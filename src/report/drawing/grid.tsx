// Draws the grid of runs against judged measures, both for the viewer and for saved files.
import type { VNode } from "preact";
import type { Cell } from "../../results/types.ts";
import { type GridPage, RUNS_PER_PAGE } from "./grid-pages.ts";
import { drawMark } from "./mark.tsx";
import type { SvgFigure } from "./sheet.tsx";
import {
  BOLD,
  type Drawing,
  drawLegend,
  drawParagraph,
  Label,
  MUTED,
  maxTextWidth,
  PLAIN,
  stack,
  translate,
} from "./text.tsx";

export interface GridCell {
  run: string;
  item: string;
  label: Cell["label"];
}

export interface GridOptions {
  /** The distance from one cell to the next. */
  pitch?: number;
  /** Wraps a cell's mark, so that a page can make it a button. */
  wrapCell?(cell: GridCell, mark: VNode): VNode;
}

/** The grid in pieces, so that a page can keep the names in view and show quotes between the rows. */
export interface GridPieces {
  nameWidth: number;
  /** The width of the names and the cells together. */
  width: number;
  header: Drawing;
  /** `gap` is the space above the row. */
  rows: { item: string; gap: number; height: number; name: VNode; cells: VNode[] }[];
  footer: (Drawing | number)[];
}

const PITCH = 22;
const GAP = 12;
/** If there is less room than this for the measures' texts, the rows show ids and a key explains them. */
const TEXT_WIDTH = 220;
const MAX_ID_WIDTH = 160;
/** An arm's name is turned upright if it is wider than this and than its cells. It then wraps at `UPRIGHT_LENGTH`. */
const ARM_NAME_WIDTH = 56;
const UPRIGHT_LENGTH = 240;
const LEGEND_ORDER: Cell["label"][] = ["present", "partial", "absent", "unresolved", "not-observable", "ungraded"];

/** A saved file grows wider if the grid needs more room, so nothing is scaled down. */
export function gridFigure(page: GridPage): SvgFigure {
  const { name, number } = page;
  return {
    name: name ? `grid-${number}` : "grid",
    title: "Run by run",
    subtitle: `The panel’s label for each run.${name && ` ${name}.`}`,
    width: drawGrid(page, 0).width,
    draw: (width) => {
      const { header, rows, footer } = drawGrid(page, width);
      const lines = rows.flatMap(({ gap, height, name, cells }) => [gap, { height, nodes: <g>{[name, cells]}</g> }]);
      return stack([header, ...lines, ...footer]);
    },
  };
}

export function drawGrid(page: GridPage, width: number, { pitch = PITCH, wrapCell }: GridOptions = {}): GridPieces {
  const arms = drawArmNames(page, pitch);
  const showsTexts = width - arms.width >= TEXT_WIDTH;
  const names = page.rows.map(({ item, text }) => (showsTexts ? text : item));
  const nameWidth = Math.min(maxTextWidth(names, PLAIN) + 1, showsTexts ? width - arms.width : MAX_ID_WIDTH);
  const columns = page.arms.flatMap(({ runs }, arm) =>
    runs.map((run, n) => ({ ...run, x: nameWidth + (arms.lefts[arm] ?? 0) + n * pitch })),
  );
  const repeats = columns.map(({ repeat, x }) => {
    const pen = { ...MUTED, size: Math.min(10, Math.floor((pitch * 1.6) / repeat.length)) };
    return (
      <Label x={x + (pitch - 3) / 2} y={arms.height + 8} pen={pen} anchor="middle">
        {repeat}
      </Label>
    );
  });
  const rows = page.rows.map(({ item, startsGroup }, row) => {
    const name = drawParagraph(names[row] ?? "", nameWidth, PLAIN);
    const height = Math.max(pitch, name.height + 2);
    const cells = columns.map(({ id: run, results, x }) => {
      const label = LEGEND_ORDER.find((known) => known === results[row]) ?? "ungraded";
      const mark = drawMark(label, pitch - 3);
      return translate(x, (height - pitch + 3) / 2, { nodes: wrapCell?.({ run, item, label }, mark) ?? mark });
    });
    return { item, gap: startsGroup ? 8 : 0, height, name: translate(0, (height - name.height) / 2, name), cells };
  });
  const used = LEGEND_ORDER.filter((label) => columns.some(({ results }) => results.includes(label)));
  const keys = used.map((label) => ({ key: drawMark(label, 16), text: label.replace("-", " ") }));
  const meanings = showsTexts ? [] : [12, ...page.rows.map((row) => drawMeaning(row, nameWidth, width))];
  return {
    nameWidth,
    width: nameWidth + arms.width,
    header: { height: arms.height + 16, nodes: <g>{[translate(nameWidth, 0, arms), repeats]}</g> },
    rows,
    footer: [14, drawLegend(keys, width), ...meanings],
  };
}

/** Draws the arms' names side by side. `lefts` has the left edge of each arm. */
function drawArmNames({ arms }: GridPage, pitch: number): Drawing & { width: number; lefts: number[] } {
  const isUpright = arms.some(
    ({ id, runs }) => maxTextWidth([id], BOLD) > Math.max(runs.length * pitch, ARM_NAME_WIDTH),
  );
  const ids = arms.map(({ id }) => id);
  const names = ids.map((id) => drawParagraph(id, UPRIGHT_LENGTH * (isUpright ? 1 : RUNS_PER_PAGE), BOLD));
  const height = isUpright ? Math.min(UPRIGHT_LENGTH, maxTextWidth(ids, BOLD)) + 4 : 18;
  let width = 0;
  const lefts = arms.map(({ id, runs }, n) => {
    const left = width + GAP;
    width = left + Math.max(runs.length * pitch, isUpright ? (names[n]?.height ?? 0) : maxTextWidth([id], BOLD));
    return left;
  });
  const placed = names.map(({ nodes }, n) => (
    <g transform={`translate(${lefts[n]} ${isUpright ? `${height - 4}) rotate(-90` : 0})`}>{nodes}</g>
  ));
  return { width, height, lefts, nodes: <g>{placed}</g> };
}

function drawMeaning({ item, text }: GridPage["rows"][number], idWidth: number, width: number): Drawing {
  const id = drawParagraph(item, idWidth, PLAIN);
  const meaning = drawParagraph(text, width - idWidth - GAP, { ...PLAIN, colour: "muted" });
  return {
    height: Math.max(id.height, meaning.height) + 2,
    nodes: <g>{[id.nodes, translate(idWidth + GAP, 0, meaning)]}</g>,
  };
}
