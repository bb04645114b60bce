// Draws one square for each run, grouped by arm.

import type { VNode } from "preact";
import { formatThousands } from "../../base/units.ts";
import { groupBy } from "../../base/values.ts";
import { isNormalEnd } from "../../format/ends.ts";
import type { RunStatus } from "../../record/status.ts";
import type { SvgFigure } from "./sheet.tsx";
import { chooseShape, SHAPE_LABELS, Square } from "./square.tsx";
import { STATES, type State, stateOf } from "./states.ts";
import { BOLD, type Drawing, drawLegend, drawParagraph, MUTED, maxTextWidth, stack, translate } from "./text.tsx";

const GAP = 4;
/** Below this width, an arm's name is drawn above its squares. */
const NARROW = 560;
/** If there is less room than this beside the squares, an arm's counts are drawn below them. */
const TALLY_WIDTH = 180;

/** If a study with tasks has more runs than this, only unusual runs get a square, up to `MAX_SQUARES` in each arm. */
const MANY_RUNS = 200;
const MAX_SQUARES = 60;
const BRIEF_SUBTITLE = `Only runs that hit a limit, failed or are in progress have a square, up to ${MAX_SQUARES} per arm.`;

type GetRunHref = ((run: string) => string) | undefined;

export function endingsFigure(runs: RunStatus[], linkTo?: GetRunHref): SvgFigure {
  return {
    name: "endings",
    title: "How each run ended",
    subtitle: `${isBrief(runs) ? BRIEF_SUBTITLE : "Each square is one run."} The number in a square is the subject’s last turn.`,
    draw: (width) => drawStrip(runs, width, linkTo),
  };
}

function isBrief(runs: RunStatus[]): boolean {
  return runs.length > MANY_RUNS && runs[0]?.task !== null;
}

function drawStrip(runs: RunStatus[], width: number, linkTo: GetRunHref): Drawing {
  const drawnOf = (own: RunStatus[]): RunStatus[] =>
    isBrief(runs)
      ? own.filter((run) => !isNormalEnd(run.end) && stateOf(run) !== "waiting").slice(0, MAX_SQUARES)
      : own;
  const size = runs.length > MANY_RUNS ? 22 : runs.length > 48 || width < NARROW ? 28 : 34;
  const byArm = [...groupBy(runs, ({ arm }) => arm)];
  const drawn = byArm.flatMap(([, own]) => drawnOf(own));
  const isNarrow = width < NARROW;
  const nameWidth = isNarrow
    ? width
    : Math.min(width / 4, maxTextWidth([...new Set(runs.map(({ arm }) => arm))], BOLD));
  const left = isNarrow ? 0 : nameWidth + 18;
  const right = left + Math.max(...byArm.map(([, own]) => drawnOf(own).length)) * (size + GAP) + 14;
  const arms = byArm.flatMap(([arm, own]) => {
    const ends = [...groupBy(own, stateOf)]
      .map(([state, { length }]) => `${formatThousands(length)} ${describeState(state)}`)
      .join(", ");
    const name = drawParagraph(arm, nameWidth + 1, BOLD);
    const squares = drawSquares(drawnOf(own), size, width - left, linkTo, drawn[0]);
    if (isNarrow) return [name, drawParagraph(ends, width, MUTED), 5, squares, 14];
    const beside = (x: number, drawing: Drawing): VNode =>
      translate(x, Math.max(0, (size - drawing.height) / 2), drawing);
    const hasRoom = width - right >= TALLY_WIDTH;
    const tally = drawParagraph(ends, width - (hasRoom ? right : left), MUTED);
    const body = hasRoom ? squares : stack([squares, 5, tally]);
    const nodes = <g>{[beside(0, name), translate(left, 0, body), hasRoom && beside(right, tally)]}</g>;
    return [{ height: Math.max(size, name.height, body.height, tally.height), nodes }, hasRoom ? 8 : 14];
  });
  const examples = new Map(drawn.map(stateOf).map((state) => [chooseShape(state), state]));
  const keys = [...examples].map(([look, state]) => ({
    key: <Square state={state} size={16} />,
    text: SHAPE_LABELS[look],
  }));
  return stack([...arms, 8, drawLegend(keys, width)]);
}

/** The words after a number of runs, as in "3 at the turn limit". */
function describeState(state: State): string {
  const { class: endClass, name } = STATES[state];
  if (endClass === "normal") return `by the ${name}`;
  if (endClass === "limit") return `at the ${name}`;
  return state === "violation" || state === "error" ? `in ${name}` : name;
}

/** `first` is where the Tab key enters the figure. */
function drawSquares(runs: RunStatus[], size: number, width: number, linkTo: GetRunHref, first?: RunStatus): Drawing {
  const pitch = size + GAP;
  const perLine = Math.max(1, Math.floor((width + GAP) / pitch));
  const squares = runs.map((run, n) => {
    const state = stateOf(run);
    const text = state === "waiting" ? "" : String(run.turns);
    const description = `${run.id}: ${STATES[state].name}${text && `, turn ${text}`}`;
    const link = { href: linkTo?.(run.id), "aria-label": description, tabindex: run === first ? 0 : -1 };
    return (
      <a key={run.id} data-cell {...link}>
        <g transform={`translate(${(n % perLine) * pitch} ${Math.floor(n / perLine) * pitch})`}>
          <title>{description}</title>
          <Square state={state} size={size} text={text} />
        </g>
      </a>
    );
  });
  return { height: Math.max(0, Math.ceil(runs.length / perLine) * pitch - GAP), nodes: <g>{squares}</g> };
}
