// The grid of runs and measures as a drawing, for saving.
import type { VNode } from "preact";
import type { Cell } from "../../../grade/types.ts";
import { LABELS } from "../parts/votes.tsx";
import { at, colour, type Drawing, Label, legend, PLAIN, paragraph, QUIET, STRONG, stack, widest } from "./text.tsx";

export interface Matrix {
  arms: { id: string; runs: { id: string; repeat: string; labels: Cell["label"][] }[] }[];
  /** In the order of each run's `labels`. `apart`: it starts a group. */
  rows: { item: string; text: string; apart: boolean }[];
}

const PITCH = 22;
const GAP = 12;
/** With less room for the measures' texts, their ids stand in. */
const TEXT_WIDTH = 220;
/** The ids get no more room than this. */
const ID_WIDTH = 160;

export function labelsIn({ arms }: Matrix): Cell["label"][] {
  const order = Object.keys(LABELS);
  const used = new Set(arms.flatMap(({ runs }) => runs.flatMap(({ labels }) => labels)));
  return [...used].sort((a, b) => order.indexOf(a) - order.indexOf(b));
}

export function drawMatrix(matrix: Matrix, width: number): Drawing {
  const { arms, rows } = matrix;
  const spans = arms.map(({ id, runs }) => Math.max(runs.length * PITCH, widest(id.split(/(?<=-)/), STRONG) + 2) + GAP);
  const natural = spans.reduce((sum, span) => sum + span, 0);
  const hasRoom = width - natural >= TEXT_WIDTH;
  const names = rows.map(({ item, text }) => (hasRoom ? text : item));
  const nameWidth = Math.min(widest(names, PLAIN) + 1, hasRoom ? width - natural : ID_WIDTH);
  const scale = Math.min(1, (width - nameWidth) / natural);
  const pitch = Math.floor(PITCH * scale * 10) / 10;
  const lefts = spans.map((_, n) =>
    Math.round(spans.slice(0, n).reduce((x, span) => x + span * scale, nameWidth + GAP)),
  );
  const across = (draw: (run: Matrix["arms"][number]["runs"][number]) => VNode, y: number): VNode[] =>
    arms.flatMap(({ runs }, arm) => runs.map((run, n) => at((lefts[arm] ?? 0) + n * pitch, y, { nodes: draw(run) })));

  const heads = arms.map(({ id }, n) => paragraph(id, ((spans[n] ?? 0) - GAP) * scale, STRONG));
  const height = Math.max(...heads.map((head) => head.height));
  const repeats = across(({ repeat }) => {
    const pen = { ...QUIET, size: Math.min(10, Math.floor((pitch * 1.6) / repeat.length)) };
    return (
      <Label x={(pitch - 3) / 2} y={8} pen={pen} anchor="middle">
        {repeat}
      </Label>
    );
  }, 0);
  const lines = rows.flatMap(({ apart }, row) => {
    const name = paragraph(names[row] ?? "", nameWidth, PLAIN);
    const height = Math.max(pitch, name.height + 2);
    const marks = across(({ labels }) => markOf(labels[row] ?? "ungraded", pitch - 3), (height - pitch + 3) / 2);
    return [apart ? 8 : 0, { height, nodes: <g>{[at(0, (height - name.height) / 2, name), marks]}</g> }];
  });
  const keys = labelsIn(matrix).map((label) => ({ key: markOf(label, 16), text: LABELS[label] }));
  return stack([
    { height, nodes: <g>{heads.map((head, n) => at(lefts[n] ?? 0, height - head.height, head))}</g> },
    { height: 16, nodes: <g>{repeats}</g> },
    ...lines,
    14,
    legend(keys, width),
  ]);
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
