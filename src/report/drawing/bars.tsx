// Labelled bars on one axis, with their numbers in columns at the right.
import type { VNode } from "preact";
import {
  BOLD,
  colour,
  type Drawing,
  drawLegend,
  drawParagraph,
  Label,
  MUTED,
  maxTextWidth,
  PLAIN,
  stack,
  type TextStyle,
  translate,
} from "./text.tsx";

export interface Bar {
  /** Distinguishes the bars of one entry. */
  name: string;
  /** The link of the name in the viewer. */
  link?: Link;
  value: number | null;
  interval?: { low: number; high: number };
  /** Where the bar would end if unresolved runs had their highest values. */
  reach?: number | null;
  /** The segments of a stacked bar, which has no `value`. */
  parts?: BarSegment[];
  /** How many runs had each value, where `value` is their mean. */
  spread?: { value: number; runs: number }[];
  numbers: string[];
}

export interface BarSegment {
  value: number;
  text: string;
  fill: string;
  ink: string;
  /** The segment's link in the viewer. */
  link?: Link;
}

export interface Link {
  href: string;
  "aria-label": string;
}

export interface ChartEntry {
  text: string;
  /** The link of the text in the viewer. */
  link?: Link;
  bars: Bar[];
}

export interface ChartSection {
  heading: string | null;
  colour: string;
  entries: ChartEntry[];
}

export interface Chart {
  sections: ChartSection[];
  /** The headings of the bars' `numbers`. The first column is emphasised. */
  columns: string[];
  /** The ticks of the axis in ascending order, including 0. */
  ticks: { value: number; text: string }[];
}

const ROW_HEIGHT = 22;
const THICKNESS = 14;
/** Below this width, an entry's text is drawn above its bars. */
const NARROW = 640;
/** In a wider chart, the text is narrowed to leave at least this length for the axis. */
const SHORTEST_AXIS = 180;

interface ChartLayout {
  textWidth: number;
  isNarrow: boolean;
  nameWidth: number;
  /** The right edge of the bars' names. */
  nameEdge: number;
  /** Converts a value to its horizontal position. */
  x(value: number): number;
  /** The right edge of each column of numbers. */
  edges: number[];
}

export function drawBars(chart: Chart, width: number): Drawing {
  const layout = computeLayout(chart, width);
  const { x, edges } = layout;
  const heads = [
    ...chart.ticks
      .filter((_, n) => !layout.isNarrow || n === 0 || n === chart.ticks.length - 1)
      .map(({ value, text }) => ({ x: x(value), anchor: "middle" as const, text })),
    ...edges.map((edge, n) => ({ x: edge, anchor: "end" as const, text: chart.columns[n] ?? "" })),
  ].map(({ text, ...place }) => (
    <Label {...place} y={7} pen={MUTED}>
      {text}
    </Label>
  ));
  const sections = chart.sections.flatMap(({ heading, colour: paint, entries }, n) => [
    // The first heading shares the line of the axis.
    n > 0 ? 14 : heading === null || layout.isNarrow ? 0 : -22,
    ...(heading === null ? [] : [drawParagraph(heading, layout.textWidth, { size: 13, bold: true, colour: paint }), 4]),
    ...entries.map((entry) => drawEntry(entry, paint, chart, layout)),
  ]);
  const hasReach = listChartBars(chart).some(({ value, reach }) => reach != null && reach > (value ?? 0));
  const key = <rect y={2} width={16} height={12} fill="none" stroke={colour("muted")} stroke-dasharray="3 2" />;
  const keys = hasReach
    ? [12, drawLegend([{ key, text: "the highest value that unresolved runs could give" }], width)]
    : [];
  return stack([{ height: 20, nodes: <g>{heads}</g> }, ...sections, ...keys]);
}

function listChartBars({ sections }: Chart): Bar[] {
  return sections.flatMap(({ entries }) => entries).flatMap(({ bars }) => bars);
}

function computeLayout(chart: Chart, width: number): ChartLayout {
  const isNarrow = width < NARROW;
  const bars = listChartBars(chart);
  const edges: number[] = [];
  let right = width;
  for (const [column, heading] of [...chart.columns.slice(0, isNarrow ? 2 : undefined).entries()].reverse()) {
    edges.unshift(right);
    const texts = [heading, "00/00", ...bars.map(({ numbers }) => numbers[column] ?? "")];
    right -= maxTextWidth(texts, PLAIN) + (isNarrow ? 10 : 18);
  }
  const texts = chart.sections.flatMap(({ heading, entries }) => [heading ?? "", ...entries.map(({ text }) => text)]);
  const names = bars.map(({ name }) => name);
  const nameWidth = Math.min(maxTextWidth(names, PLAIN), Math.round(width * (isNarrow ? 0.3 : 0.18)));
  const room = Math.min(Math.round(width * 0.39), right - nameWidth - SHORTEST_AXIS - 28);
  const textWidth = isNarrow ? width : Math.min(room, maxTextWidth(texts, BOLD));
  const nameEdge = (isNarrow || textWidth === 0 ? 0 : textWidth + 12) + nameWidth;
  const left = nameEdge + (bars.some(({ spread }) => spread) ? 18 : 8);
  const least = chart.ticks[0]?.value ?? 0;
  const range = (chart.ticks.at(-1)?.value ?? 0) - least || 1;
  const length = Math.max(40, right - left - 8);
  return {
    textWidth,
    isNarrow,
    nameWidth,
    nameEdge,
    edges,
    x: (value) => Math.round((left + (length * (value - least)) / range) * 10) / 10,
  };
}

function drawEntry({ text, link, bars }: ChartEntry, paint: string, chart: Chart, layout: ChartLayout): Drawing {
  const label = text === "" ? stack([]) : drawLinked(text, link, layout.textWidth + 1, PLAIN);
  const rows = stack(bars.map((bar) => drawRow(bar, paint, layout)));
  const margin = bars.length > 1 ? 6 : 4;
  const height = (layout.isNarrow ? rows.height : Math.max(label.height, rows.height)) + 2 * margin;
  const rules = chart.ticks.map(({ value }) => (
    <path d={`M${layout.x(value)} 0v${height}`} stroke={colour(value === 0 ? "grey" : "line")} />
  ));
  const plot = <g>{[rules, translate(0, (height - rows.height) / 2, rows)]}</g>;
  if (layout.isNarrow) return stack([2, label, { height, nodes: plot }]);
  const top = bars.length > 1 ? margin + 2 : (height - label.height) / 2;
  return { height, nodes: <g>{[translate(0, top, label), plot]}</g> };
}

function drawLinked(text: string, link: Link | undefined, width: number, pen: TextStyle, anchor?: "end"): Drawing {
  const { height, nodes } = drawParagraph(text, width, pen, anchor);
  return {
    height,
    nodes: link ? (
      <a {...link} class="text-link">
        {nodes}
      </a>
    ) : (
      nodes
    ),
  };
}

function drawRow(bar: Bar, paint: string, layout: ChartLayout): Drawing {
  const name =
    bar.name === ""
      ? stack([])
      : drawLinked(bar.name, bar.link, layout.nameWidth + 1, { ...PLAIN, colour: "muted" }, "end");
  const height = Math.max(ROW_HEIGHT, name.height + 4);
  const shape = { nodes: drawBar(bar, paint, layout) };
  const nodes = [
    translate(layout.nameEdge, (height - name.height) / 2, name),
    translate(0, (height - ROW_HEIGHT) / 2, shape),
  ];
  return { height, nodes: <g>{nodes}</g> };
}

function drawBar(
  { value, interval, reach, parts = [], spread = [], numbers }: Bar,
  paint: string,
  layout: ChartLayout,
): VNode {
  const { x, edges } = layout;
  const middle = ROW_HEIGHT / 2;
  const span = (from: number, to: number): Record<string, number> => {
    return { x: x(Math.min(from, to)), width: Math.abs(x(to) - x(from)), y: middle - THICKNESS / 2, height: THICKNESS };
  };
  return (
    <g>
      {value !== null && <rect {...span(0, value)} fill={colour(`${paint}-bar`)} />}
      {value !== null && reach != null && reach > value && (
        <rect {...span(value, reach)} fill="none" stroke={colour(paint)} stroke-dasharray="3 2" />
      )}
      {value !== null && interval && (
        <g stroke={colour("ink")} stroke-width={1.25} fill={colour("ink")}>
          <path d={`M${x(interval.low)} ${middle - 3.5}v7m0 -3.5H${x(interval.high)}m0 -3.5v7`} fill="none" />
          <circle cx={x(value)} cy={middle} r={2.5} />
        </g>
      )}
      {drawSegments(parts, layout)}
      {spread.map(({ value, runs }) => translate(x(value), middle, { nodes: drawBubble(String(runs)) }))}
      {edges.map((edge, column) => (
        <Label x={edge} y={middle} pen={{ ...PLAIN, colour: column === 0 ? "ink" : "muted" }} anchor="end">
          {numbers[column] ?? ""}
        </Label>
      ))}
    </g>
  );
}

function drawSegments(parts: BarSegment[], { x }: ChartLayout): VNode[] {
  let sum = 0;
  return parts.map(({ value, text, fill, ink, link }) => {
    const from = x(sum);
    sum += value;
    const width = x(sum) - from;
    const pen = { size: 11, bold: true, colour: ink };
    const segment = (
      <g>
        <rect x={from} y={2} width={width} height={ROW_HEIGHT - 4} fill={colour(fill)} stroke={colour("card")} />
        {maxTextWidth([text], pen) + 2 < width && (
          <Label x={from + width / 2} y={ROW_HEIGHT / 2} pen={pen} anchor="middle">
            {text}
          </Label>
        )}
      </g>
    );
    return link ? <a {...link}>{segment}</a> : segment;
  });
}

/** Draws a circled number, centred on the origin. */
function drawBubble(text: string): VNode {
  const pen = { size: 11, bold: true };
  const width = Math.max(18, maxTextWidth([text], pen) + 6);
  return (
    <g>
      <rect x={-width / 2} y={-9} width={width} height={18} rx={9} fill={colour("card")} stroke={colour("ink")} />
      <Label y={0} pen={pen} anchor="middle">
        {text}
      </Label>
    </g>
  );
}

export const SHARE_TICKS: Chart["ticks"] = ["0", "0.25", "0.5", "0.75", "1"].map((text) => ({
  value: Number(text),
  text,
}));

/** Chooses round tick values that cover 0 and all of `values`. */
export function chooseTicks(values: number[]): Chart["ticks"] {
  const least = Math.min(0, ...values);
  const most = Math.max(0, ...values) || (least < 0 ? 0 : 1);
  const power = 10 ** Math.floor(Math.log10((most - least) / 5));
  const round = ([1, 2, 5].find((factor) => factor * power * 5 >= most - least) ?? 10) * power;
  const step = Number.isInteger(least) && Number.isInteger(most) ? Math.max(1, round) : round;
  const first = Math.floor(least / step);
  const notation = step < 1e-4 || step >= 1e14 ? "scientific" : step >= 1e4 ? "compact" : "standard";
  return Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, n) => {
    const value = (first + n) * step;
    return {
      value,
      text: value === 0 ? "0" : value.toLocaleString("en-US", { maximumSignificantDigits: 3, notation }),
    };
  });
}
