// Draws a difference and its interval against the locked margin.
import type { Margin } from "../../analysis/types.ts";
import { formatMargin } from "../margin-wording.ts";
import { nameInterval } from "../sentence.ts";
import type { Comparison } from "../types.ts";
import { chooseTicks } from "./bars.tsx";
import { colour, type Drawing, drawLegend, drawParagraph, Label, MUTED, PLAIN, stack } from "./text.tsx";

const MAX_WIDTH = 620;
const PADDING = 18;
const BAND_HEIGHT = 30;

/** Returns null if there is no difference to draw, or while the study is unfinished. */
export function drawMargin(comparison: Comparison, margin: Margin, width: number): Drawing | null {
  const { difference, interval, sides, verdict } = comparison;
  if (difference === null || verdict === "interim") return null;
  const limit = margin.better === "higher" ? -margin.size : margin.size;
  const { low, high } = interval ?? { low: difference, high: difference };
  const ticks = chooseTicks([1.5 * limit, -0.5 * limit, low, high]);
  const [least, most] = [ticks[0]?.value ?? 0, ticks.at(-1)?.value ?? 1];
  const length = Math.min(width, MAX_WIDTH) - 2 * PADDING;
  const x = (value: number): number => Math.round((PADDING + (length * (value - least)) / (most - least)) * 10) / 10;
  const [from, to] = limit < 0 ? [least, limit] : [limit, most];
  const middle = BAND_HEIGHT / 2;
  const nodes = (
    <g>
      <rect x={x(from)} width={x(to) - x(from)} height={BAND_HEIGHT} fill={colour("amber-soft")} />
      {ticks.flatMap(({ value, text }) => [
        <path d={`M${x(value)} 0v${BAND_HEIGHT}`} stroke={colour(value === 0 ? "grey" : "line")} />,
        <Label x={x(value)} y={BAND_HEIGHT + 10} pen={MUTED} anchor="middle">
          {text}
        </Label>,
      ])}
      <path d={`M${x(limit)} 0v${BAND_HEIGHT}`} stroke={colour("amber")} stroke-width={2} />
      <g stroke={colour("ink")} stroke-width={1.5} fill={colour("ink")}>
        {interval && <path d={`M${x(low)} ${middle - 4}v8m0 -4H${x(high)}m0 -4v8`} fill="none" />}
        <circle cx={x(difference)} cy={middle} r={3} />
      </g>
    </g>
  );
  const key = <rect y={2} width={16} height={12} fill={colour("amber-soft")} stroke={colour("amber")} />;
  const title = `${sides[0].level} minus ${sides[1].level}${interval ? `, with its ${nameInterval(comparison)}` : ""}`;
  return stack([
    drawParagraph(title, width, PLAIN),
    6,
    { height: BAND_HEIGHT + 24, nodes },
    drawLegend([{ key, text: `worse by more than the margin of ${formatMargin(comparison, margin)}` }], width),
  ]);
}
