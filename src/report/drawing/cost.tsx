// Draws each arm's primary measure against its cost. No frontier is drawn, because it would follow the noise.
import type { VNode } from "preact";
import { chooseDollarFormat } from "../amounts.ts";
import type { Estimate } from "../cost-types.ts";
import { findPrimary } from "../layout/answer.ts";
import { describeCostRatio } from "../layout/arms.ts";
import { type ArmQuality, listQualities, type Quality } from "../quality.ts";
import type { Results, Runs } from "../types.ts";
import { chooseTicks, SHARE_TICKS } from "./bars.tsx";
import type { SvgFigure } from "./sheet.tsx";
import {
  colour,
  type Drawing,
  drawLegend,
  drawParagraph,
  Label,
  MUTED,
  maxTextWidth,
  stack,
  translate,
} from "./text.tsx";

/** Points also have numbers, so the colours may repeat. */
const ARM_COLOURS = ["blue", "amber", "green", "purple", "slate"];
const PLOT_HEIGHT = 220;
const MAX_PLOT_WIDTH = 620;
/** The room around the plot for markers and for the labels of the ticks. */
const PADDING = 14;

interface Point {
  arm: string;
  cost: Estimate;
  quality: ArmQuality;
}

/** There is no figure unless two arms have both figures and one of them cost something. */
export function costFigures(results: Results & Runs): SvgFigure[] {
  const primary = findPrimary(results);
  if (!primary || primary.measure === "cost") return [];
  const qualities = listQualities(results);
  return qualities.flatMap((measure, index) => {
    const points = results.costs.arms.flatMap(({ arm, cost }) => {
      const quality = measure.arms.get(arm);
      return cost && quality ? { arm, cost, quality } : [];
    });
    if (points.length < 2 || points.every(({ cost }) => cost.value === 0)) return [];
    const missing =
      results.costs.arms.length > points.length ? " Arms without a result or a known cost are left out." : "";
    const open = points.some(({ quality }) => quality.reach > quality.value)
      ? " A point counts unresolved runs at their lowest value, and its interval also covers their highest."
      : "";
    const ratio = describeCostRatio(primary);
    return {
      name: qualities.length > 1 ? `cost-${index + 1}` : "cost",
      title: `${measure.title} against cost`,
      subtitle: `One point for each arm, with 95% intervals. The cost includes partners, but not judges or retries.${open}${missing}`,
      draw: (width) =>
        stack([
          drawParagraph(measure.title, width, MUTED),
          drawPlot(points, measure, Math.min(width, MAX_PLOT_WIDTH)),
          12,
          drawLegend(
            points.map(({ arm }, at) => ({ key: translate(8, 8, { nodes: drawMarker(at) }), text: arm })),
            width,
          ),
          ...(ratio === "" ? [] : [12, drawParagraph(ratio, width, { size: 14 })]),
        ]),
    };
  });
}

function drawPlot(points: Point[], { most }: Quality, width: number): Drawing {
  const ends = ({ value, low, high }: Estimate): [number, number] => [low ?? value, high ?? value];
  const qualities = points.flatMap(({ quality }) => ends(quality));
  const rows = most === 1 ? SHARE_TICKS : chooseTicks(most === null ? qualities : [most]);
  // A very wide interval, as from two runs, runs off the plot instead of crowding the points together.
  const highest = 4 * Math.max(...points.map(({ cost }) => cost.value));
  const amounts = chooseTicks(points.map(({ cost }) => Math.min(highest, ends(cost)[1]))).map(({ value }) => value);
  const { write } = chooseDollarFormat(amounts);
  const columns = amounts.map((value) => ({ value, text: value === 0 ? "$0" : write(value) }));
  const left =
    maxTextWidth(
      rows.map(({ text }) => text),
      MUTED,
    ) + PADDING;
  const [right, bottom] = [width - 2 * PADDING, PADDING + PLOT_HEIGHT];
  const [x, y] = [scaleTo(columns, left, right), scaleTo(rows, bottom, PADDING)];
  const isCrowded =
    maxTextWidth(
      columns.map(({ text }) => text),
      MUTED,
    ) +
      8 >
    (right - left) / (columns.length - 1);
  const rule = (path: string, value: number): VNode => <path d={path} stroke={colour(value === 0 ? "grey" : "line")} />;
  const axes = [
    ...rows.flatMap(({ value, text }) => [
      rule(`M${left} ${y(value)}H${right}`, value),
      <Label x={left - 10} y={y(value)} pen={MUTED} anchor="end">
        {text}
      </Label>,
    ]),
    ...columns.flatMap(({ value, text }, at) => [
      rule(`M${x(value)} ${PADDING}V${bottom}`, value),
      (!isCrowded || at % 2 === 0) && (
        <Label x={x(value)} y={bottom + 18} pen={MUTED} anchor="middle">
          {text}
        </Label>
      ),
    ]),
    <Label x={(left + right) / 2} y={bottom + 38} pen={MUTED} anchor="middle">
      Mean cost per run
    </Label>,
  ];
  const intervals = points.map(({ cost, quality }, at) => {
    const [[cheapest, costliest], [lowest, best]] = [ends(cost), ends(quality)];
    const cap = costliest > (columns.at(-1)?.value ?? 0) ? "m-6 -4l6 4l-6 4" : "m0 -4v8";
    const across = `M${x(cheapest)} ${y(quality.value) - 4}v8m0 -4H${x(costliest)}${cap}`;
    const upward = `M${x(cost.value) - 4} ${y(lowest)}h8m-4 0V${y(best)}m-4 0h8`;
    return <path d={across + upward} fill="none" stroke={paintOf(at)} stroke-width={1.5} />;
  });
  const markers = points.map(({ cost, quality }, at) =>
    translate(x(cost.value), y(quality.value), { nodes: drawMarker(at) }),
  );
  return { height: bottom + 46, nodes: <g>{[axes, intervals, markers]}</g> };
}

/** Maps the range of the ticks to the positions `from` to `to`. Values beyond the range are put at its edge. */
function scaleTo(ticks: { value: number }[], from: number, to: number): (value: number) => number {
  const [least, most] = [ticks[0]?.value ?? 0, ticks.at(-1)?.value ?? 1];
  return (value) => {
    const share = Math.min(1, Math.max(0, (value - least) / (most - least || 1)));
    return Math.round((from + share * (to - from)) * 10) / 10;
  };
}

function drawMarker(index: number): VNode {
  return (
    <g>
      <circle r={8} fill={paintOf(index)} stroke={colour("card")} />
      <Label y={0} pen={{ size: 10, bold: true, colour: "card" }} anchor="middle">
        {String(index + 1)}
      </Label>
    </g>
  );
}

function paintOf(index: number): string {
  return colour(ARM_COLOURS[index % ARM_COLOURS.length] ?? "slate");
}
