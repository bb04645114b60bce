// Labelled bars on one axis, with their numbers in columns at the right.
import type { VNode } from "preact";
import { at, colour, type Drawing, Label, legend, PLAIN, paragraph, QUIET, STRONG, stack, widest } from "./text.tsx";

export interface Bar {
  /** Tells apart the bars of one entry. */
  name: string;
  value: number | null;
  interval?: { low: number; high: number };
  /** Where the bar would end if unresolved runs counted. */
  reach?: number | null;
  /** Stretches that follow each other from 0, in place of a value. */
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
  /** Where it leads on a page. */
  link?: { href: string; "aria-label": string };
}

export interface Entry {
  text: string;
  bars: Bar[];
}

export interface Section {
  heading: string | null;
  colour: string;
  entries: Entry[];
}

export interface Chart {
  sections: Section[];
  /** The headings of the bars' `numbers`. The first column is the one that matters. */
  columns: string[];
  /** The values on the axis, rising. 0 is one of them. */
  ticks: { value: number; text: string }[];
}

const ROW = 22;
const THICKNESS = 14;
/** Below this width an entry's text stands above its bars. */
const NARROW = 640;
/** Above it, the text gives way to an axis of this length. */
const SHORTEST_AXIS = 180;

interface Layout {
  textWidth: number;
  isNarrow: boolean;
  nameWidth: number;
  /** The right edge of the bars' names. */
  nameEdge: number;
  /** The place of a value. */
  x(value: number): number;
  /** The right edge of each column of numbers. */
  edges: number[];
}

export function drawBars(chart: Chart, width: number): Drawing {
  const layout = layoutOf(chart, width);
  const { x, edges } = layout;
  const heads = [
    ...chart.ticks
      .filter((_, n) => !layout.isNarrow || n === 0 || n === chart.ticks.length - 1)
      .map(({ value, text }) => ({ x: x(value), anchor: "middle" as const, text })),
    ...edges.map((edge, n) => ({ x: edge, anchor: "end" as const, text: chart.columns[n] ?? "" })),
  ].map(({ text, ...place }) => (
    <Label {...place} y={7} pen={QUIET}>
      {text}
    </Label>
  ));
  const sections = chart.sections.flatMap(({ heading, colour: paint, entries }, n) => [
    // The first heading shares the line of the axis.
    n > 0 ? 14 : heading === null || layout.isNarrow ? 0 : -22,
    ...(heading === null ? [] : [paragraph(heading, layout.textWidth, { size: 13, bold: true, colour: paint }), 4]),
    ...entries.map((entry) => drawEntry(entry, paint, chart, layout)),
  ]);
  const hasReach = barsOf(chart).some(({ value, reach }) => reach != null && reach > (value ?? 0));
  const key = <rect y={2} width={16} height={12} fill="none" stroke={colour("muted")} stroke-dasharray="3 2" />;
  const keys = hasReach
    ? [12, legend([{ key, text: "the highest value that unresolved runs could give" }], width)]
    : [];
  return stack([{ height: 20, nodes: <g>{heads}</g> }, ...sections, ...keys]);
}

function barsOf({ sections }: Chart): Bar[] {
  return sections.flatMap(({ entries }) => entries).flatMap(({ bars }) => bars);
}

function layoutOf(chart: Chart, width: number): Layout {
  const isNarrow = width < NARROW;
  const bars = barsOf(chart);
  const edges: number[] = [];
  let right = width;
  for (const [column, heading] of [...chart.columns.slice(0, isNarrow ? 2 : undefined).entries()].reverse()) {
    edges.unshift(right);
    const texts = [heading, "00/00", ...bars.map(({ numbers }) => numbers[column] ?? "")];
    right -= widest(texts, PLAIN) + (isNarrow ? 10 : 18);
  }
  const texts = chart.sections.flatMap(({ heading, entries }) => [heading ?? "", ...entries.map(({ text }) => text)]);
  const names = bars.map(({ name }) => name);
  const nameWidth = Math.min(widest(names, PLAIN), Math.round(width * (isNarrow ? 0.3 : 0.18)));
  const room = Math.min(Math.round(width * 0.39), right - nameWidth - SHORTEST_AXIS - 28);
  const textWidth = isNarrow ? width : Math.min(room, widest(texts, STRONG));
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

function drawEntry({ text, bars }: Entry, paint: string, chart: Chart, layout: Layout): Drawing {
  const label = text === "" ? stack([]) : paragraph(text, layout.textWidth + 1, PLAIN);
  const rows = stack(bars.map((bar) => drawRow(bar, paint, layout)));
  const margin = bars.length > 1 ? 6 : 4;
  const height = (layout.isNarrow ? rows.height : Math.max(label.height, rows.height)) + 2 * margin;
  const rules = chart.ticks.map(({ value }) => (
    <path d={`M${layout.x(value)} 0v${height}`} stroke={colour(value === 0 ? "grey" : "line")} />
  ));
  const plot = <g>{[rules, at(0, (height - rows.height) / 2, rows)]}</g>;
  if (layout.isNarrow) return stack([2, label, { height, nodes: plot }]);
  const top = bars.length > 1 ? margin + 2 : (height - label.height) / 2;
  return { height, nodes: <g>{[at(0, top, label), plot]}</g> };
}

function drawRow(bar: Bar, paint: string, layout: Layout): Drawing {
  const name =
    bar.name === "" ? stack([]) : paragraph(bar.name, layout.nameWidth + 1, { ...PLAIN, colour: "muted" }, "end");
  const height = Math.max(ROW, name.height + 4);
  const shape = { nodes: drawBar(bar, paint, layout) };
  const nodes = [at(layout.nameEdge, (height - name.height) / 2, name), at(0, (height - ROW) / 2, shape)];
  return { height, nodes: <g>{nodes}</g> };
}

function drawBar(
  { value, interval, reach, parts = [], spread = [], numbers }: Bar,
  paint: string,
  layout: Layout,
): VNode {
  const { x, edges } = layout;
  const middle = ROW / 2;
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
      {drawParts(parts, layout)}
      {spread.map(({ value, runs }) => at(x(value), middle, { nodes: bubbleOf(String(runs)) }))}
      {edges.map((edge, column) => (
        <Label x={edge} y={middle} pen={{ ...PLAIN, colour: column === 0 ? "ink" : "muted" }} anchor="end">
          {numbers[column] ?? ""}
        </Label>
      ))}
    </g>
  );
}

function drawParts(parts: BarSegment[], { x }: Layout): VNode[] {
  let sum = 0;
  return parts.map(({ value, text, fill, ink, link }) => {
    const from = x(sum);
    sum += value;
    const width = x(sum) - from;
    const pen = { size: 11, bold: true, colour: ink };
    const segment = (
      <g>
        <rect x={from} y={2} width={width} height={ROW - 4} fill={colour(fill)} stroke={colour("card")} />
        {widest([text], pen) + 2 < width && (
          <Label x={from + width / 2} y={ROW / 2} pen={pen} anchor="middle">
            {text}
          </Label>
        )}
      </g>
    );
    return link ? <a {...link}>{segment}</a> : segment;
  });
}

/** Drawn around its middle. */
function bubbleOf(text: string): VNode {
  const pen = { size: 11, bold: true };
  const width = Math.max(18, widest([text], pen) + 6);
  return (
    <g>
      <rect x={-width / 2} y={-9} width={width} height={18} rx={9} fill={colour("card")} stroke={colour("ink")} />
      <Label y={0} pen={pen} anchor="middle">
        {text}
      </Label>
    </g>
  );
}

export const SHARES: Chart["ticks"] = ["0", "0.25", "0.5", "0.75", "1"].map((text) => ({ value: Number(text), text }));

/** Round values that take in 0 and all of these. */
export function ticksOver(values: number[]): Chart["ticks"] {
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
