// One square for each run, by arm.
import type { VNode } from "preact";
import type { RunStatus } from "../../../audit/status.ts";
import { useShown } from "../data.ts";
import { href } from "../route.ts";
import { groupBy, STATES, stateOf } from "../words.ts";
import { Figure } from "./figure.tsx";
import { LOOKS, lookOf, Square } from "./square.tsx";
import { at, type Drawing, legend, paragraph, QUIET, STRONG, stack } from "./text.tsx";

const GAP = 4;
/** Below this width an arm's name stands above its squares. */
const NARROW = 560;

export function Strip(): VNode {
  const { runs } = useShown().study;
  return (
    <Figure
      name="endings"
      title="How each run ended"
      subtitle="One square for each run. Its number is the subject’s last turn."
      draw={(width) => drawStrip(runs, width)}
    />
  );
}

function drawStrip(runs: RunStatus[], width: number): Drawing {
  const size = runs.length > 200 ? 22 : 30;
  const indent = width < NARROW ? 0 : 190;
  const arms = [...groupBy(runs, ({ arm }) => arm)].flatMap(([arm, own]) => {
    const ends = [...groupBy(own, stateOf)].map(([state, { length }]) => `${length} ${STATES[state]}`);
    const room = indent === 0 ? width : indent - 16;
    const label = stack([paragraph(arm, room, STRONG), paragraph(ends.join(", "), room, QUIET)]);
    const squares = drawSquares(own, size, width - indent, runs[0]);
    if (indent === 0) return [label, 5, squares, 14];
    const nodes = <g>{[label.nodes, at(indent, 2, squares)]}</g>;
    return [{ height: Math.max(label.height, squares.height + 2), nodes }, 12];
  });
  const looks = [...new Set(runs.map((run) => lookOf(stateOf(run))))];
  const keys = looks.map((look) => ({ key: <Square look={look} size={16} />, text: LOOKS[look] }));
  return stack([...arms, 6, legend(keys, width)]);
}

/** `first` is where the Tab key enters the figure. */
function drawSquares(runs: RunStatus[], size: number, width: number, first?: RunStatus): Drawing {
  const pitch = size + GAP;
  const perLine = Math.max(1, Math.floor((width + GAP) / pitch));
  const squares = runs.map((run, n) => {
    const state = stateOf(run);
    const text = state === "waiting" ? "" : String(run.turns);
    const description = `${run.id}: ${STATES[state]}${text && `, turn ${text}`}`;
    const link = { href: href(["run", run.id]), "aria-label": description, tabindex: run === first ? 0 : -1 };
    return (
      <a key={run.id} data-cell {...link}>
        <g transform={`translate(${(n % perLine) * pitch} ${Math.floor(n / perLine) * pitch})`}>
          <title>{description}</title>
          <Square look={lookOf(state)} size={size} text={text} />
        </g>
      </a>
    );
  });
  return { height: Math.ceil(runs.length / perLine) * pitch - GAP, nodes: <g>{squares}</g> };
}
