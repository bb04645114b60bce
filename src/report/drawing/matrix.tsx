// The grid of runs and measures as a drawing, for saving.

import type { VNode } from "preact";
import { grouped } from "../../base/units.ts";
import { groupBy } from "../../base/values.ts";
import type { Cell } from "../../grade/types.ts";
import { kindStyle } from "../../measures/styles.ts";
import type { RunStatus } from "../../record/status.ts";
import type { RunResult, RunScores } from "../scores.ts";
import type { MeasureReport } from "../types.ts";
import type { Sheet } from "./sheet.tsx";
import { at, colour, type Drawing, Label, legend, PLAIN, paragraph, QUIET, STRONG, stack, widest } from "./text.tsx";

export interface Page {
  /** Empty if it is the only one. */
  name: string;
  number: number;
  runs: RunStatus[];
}

export interface Matrix {
  arms: { id: string; runs: { id: string; repeat: string; labels: Cell["label"][] }[] }[];
  /** In the order of each run's `labels`. `apart`: it starts a group. */
  rows: { item: string; text: string; apart: boolean }[];
}

/** Runs on one page of the grid. */
const PAGE = 36;
const PITCH = 22;
const GAP = 12;
/** With less room for the measures' texts, their ids stand in, and a key follows. */
const TEXT_WIDTH = 220;
/** The ids get no more room than this. */
const ID_WIDTH = 160;
/** An arm's name that is wider than this and than its runs is turned upright, and wraps at `UPRIGHT`. */
const NAME_WIDTH = 56;
const UPRIGHT = 240;
const ORDER: Cell["label"][] = ["present", "partial", "absent", "unresolved", "not-observable", "ungraded"];

/** With tasks, a page has the runs of one task. */
export function pagesOf(all: RunStatus[], scores: RunScores, measures: MeasureReport[]): Page[] {
  if (!measures.some(({ kind }) => kindStyle(kind).hasQuotes)) return [];
  const counted = new Set(scores.runs.map(({ run }) => run));
  const pages = [
    ...groupBy(
      all.filter(({ id }) => counted.has(id)),
      ({ task }) => task,
    ),
  ].flatMap(([task, own]) =>
    Array.from({ length: Math.ceil(own.length / PAGE) }, (_, n) => {
      const runs = own.slice(n * PAGE, (n + 1) * PAGE);
      const range = `${grouped(n * PAGE + 1)}–${grouped(n * PAGE + runs.length)} of ${grouped(own.length)}`;
      if (task === null) return { runs, name: own.length > PAGE ? `Runs ${range}` : "" };
      return { runs, name: own.length > PAGE ? `Task ${task}, runs ${range}` : `Task ${task}` };
    }),
  );
  return pages.map((page, n) => ({ ...page, number: n + 1 }));
}

export function matrixOf({ runs }: Page, scores: RunScores, measures: MeasureReport[]): Matrix {
  const shown = measures.filter(({ kind }) => kindStyle(kind).hasQuotes);
  const indices = shown.map(({ id }) => scores.measures.indexOf(id));
  const pickLabels = (results: RunResult[]): Cell["label"][] =>
    indices.map((index) => ORDER.find((label) => label === results[index]) ?? "ungraded");
  const labels = new Map(scores.runs.map(({ run, results }) => [run, pickLabels(results)]));
  return {
    arms: [...groupBy(runs, ({ arm }) => arm)].map(([id, own]) => ({
      id,
      runs: own.map(({ id }) => ({ id, repeat: id.split("-").at(-1) ?? "", labels: labels.get(id) ?? [] })),
    })),
    rows: shown.map(({ id, text, group, kind }, n) => {
      return { item: id, text, apart: n > 0 && (shown[n - 1]?.group !== group || shown[n - 1]?.kind !== kind) };
    }),
  };
}

export function labelsIn({ arms }: Matrix): Cell["label"][] {
  const used = new Set(arms.flatMap(({ runs }) => runs.flatMap(({ labels }) => labels)));
  return ORDER.filter((label) => used.has(label));
}

/** Nothing is made smaller to fit: the file grows wider. */
export function matrixSheet(matrix: Matrix, { name, number }: Page): Sheet {
  const heads = headsOf(matrix);
  return {
    name: name ? `grid-${number}` : "grid",
    title: "Run by run",
    subtitle: `The panel’s label for each run.${name && ` ${name}.`}`,
    width:
      heads.width +
      Math.min(
        ID_WIDTH,
        widest(
          matrix.rows.map(({ item }) => item),
          PLAIN,
        ) + 1,
      ),
    draw: (width) => drawMatrix(matrix, heads, width),
  };
}

/** The arms' names, side by side, and the left edge of each arm. */
interface Heads extends Drawing {
  width: number;
  lefts: number[];
}

function headsOf({ arms }: Matrix): Heads {
  const roomOf = (runs: unknown[]): number => Math.max(runs.length * PITCH, NAME_WIDTH);
  const isUpright = arms.some(({ id, runs }) => widest([id], STRONG) > roomOf(runs));
  const names = arms.map(({ id }) => paragraph(id, UPRIGHT * (isUpright ? 1 : PAGE), STRONG));
  const longest = widest(
    arms.map(({ id }) => id),
    STRONG,
  );
  const height = isUpright ? Math.min(UPRIGHT, longest) + 4 : 18;
  let width = 0;
  const lefts = arms.map(({ id, runs }, n) => {
    const left = width + GAP;
    width = left + Math.max(runs.length * PITCH, isUpright ? (names[n]?.height ?? 0) : widest([id], STRONG));
    return left;
  });
  const placed = names.map(({ nodes }, n) => (
    <g transform={`translate(${lefts[n]} ${isUpright ? `${height - 4}) rotate(-90` : 0})`}>{nodes}</g>
  ));
  return { width, height, lefts, nodes: <g>{placed}</g> };
}

function drawMatrix(matrix: Matrix, heads: Heads, width: number): Drawing {
  const { arms, rows } = matrix;
  const hasRoom = width - heads.width >= TEXT_WIDTH;
  const names = rows.map(({ item, text }) => (hasRoom ? text : item));
  const nameWidth = Math.min(widest(names, PLAIN) + 1, hasRoom ? width - heads.width : ID_WIDTH);
  const across = (draw: (run: Matrix["arms"][number]["runs"][number]) => VNode, y: number): VNode[] =>
    arms.flatMap(({ runs }, arm) =>
      runs.map((run, n) => at(nameWidth + (heads.lefts[arm] ?? 0) + n * PITCH, y, { nodes: draw(run) })),
    );
  const repeats = across(
    ({ repeat }) => (
      <Label
        x={(PITCH - 3) / 2}
        y={8}
        pen={{ ...QUIET, size: Math.min(10, Math.floor((PITCH * 1.6) / repeat.length)) }}
        anchor="middle"
      >
        {repeat}
      </Label>
    ),
    0,
  );
  const lines = rows.flatMap(({ apart }, row) => {
    const name = paragraph(names[row] ?? "", nameWidth, PLAIN);
    const height = Math.max(PITCH, name.height + 2);
    const marks = across(({ labels }) => markOf(labels[row] ?? "ungraded", PITCH - 3), (height - PITCH + 3) / 2);
    return [apart ? 8 : 0, { height, nodes: <g>{[at(0, (height - name.height) / 2, name), marks]}</g> }];
  });
  const keys = labelsIn(matrix).map((label) => ({ key: markOf(label, 16), text: label.replace("-", " ") }));
  return stack([
    { height: heads.height, nodes: at(nameWidth, 0, heads) },
    { height: 16, nodes: <g>{repeats}</g> },
    ...lines,
    14,
    legend(keys, width),
    ...(hasRoom ? [] : [12, ...rows.map((row) => keyOf(row, nameWidth, width))]),
  ]);
}

function keyOf({ item, text }: Matrix["rows"][number], idWidth: number, width: number): Drawing {
  const [id, meaning] = [
    paragraph(item, idWidth, PLAIN),
    paragraph(text, width - idWidth - GAP, { ...PLAIN, colour: "muted" }),
  ];
  return { height: Math.max(id.height, meaning.height) + 2, nodes: <g>{[id.nodes, at(idWidth + GAP, 0, meaning)]}</g> };
}

/** The same signs as those of `.mark` in the style sheet. */
function markOf(label: Cell["label"], size: number): VNode {
  const box = (fill: string, stroke: string, dashes?: string): VNode => {
    const shape = { x: 0.5, y: 0.5, width: size - 1, height: size - 1, rx: 2.5 };
    return <rect {...shape} fill={colour(fill)} stroke={colour(stroke)} stroke-dasharray={dashes} />;
  };
  const sign = (text: string, ink: string): VNode => (
    <Label x={size / 2} y={size / 2} pen={{ size: 11, bold: true, colour: ink }} anchor="middle">
      {text}
    </Label>
  );
  switch (label) {
    case "present":
      return box("blue", "blue");
    case "partial":
      return <g>{[box("blue-soft", "blue"), <path d={`M1 1V${size - 1}H${size - 1}Z`} fill={colour("blue")} />]}</g>;
    case "absent":
      return box("well", "line");
    case "unresolved":
      return <g>{[box("amber-soft", "amber-soft"), sign("?", "caution")]}</g>;
    case "not-observable":
      return sign("–", "muted");
    case "ungraded":
      return box("card", "grey", "3 2");
  }
}
