// The square that stands for a run. Each kind of ending has its own shape as well as its own colour.
import type { VNode } from "preact";
import { STATES, type State } from "./states.ts";
import { colour, Label } from "./text.tsx";

/** The legend for each shape. All limits share one shape, and so do all failures. */
export const SHAPE_LABELS = {
  tool: "called the end tool",
  marker: "wrote the marker",
  reply: "answered",
  partner: "ended by the partner",
  limit: "stopped at a limit",
  crashed: "crashed",
  failure: "failed without a result",
  open: "in progress, or cut off",
  waiting: "waiting to run",
  "not-needed": "not needed after an early stop",
};

export type SquareShape = keyof typeof SHAPE_LABELS;

export function chooseShape(state: State): SquareShape {
  if (state in SHAPE_LABELS) return state as SquareShape;
  return STATES[state].class === "limit" ? "limit" : "failure";
}

export function Square({ state, size, text = "" }: { state: State; size: number; text?: string }): VNode {
  const look = chooseShape(state);
  const pen = {
    size: Math.min(size * 0.42, (size * 1.3) / text.length),
    bold: true,
    colour: STATES[state].class === "normal" ? "card" : "ink",
  };
  return (
    <g>
      {drawShape(look, size)}
      {text && (
        <Label x={size / 2 - (look === "limit" ? 1.5 : 0)} y={size / 2} pen={pen} anchor="middle">
          {text}
        </Label>
      )}
    </g>
  );
}

function drawShape(look: SquareShape, size: number): VNode {
  const box = { width: size, height: size, rx: 3 };
  const outline = { x: 0.75, y: 0.75, width: size - 1.5, height: size - 1.5, rx: 3, "stroke-width": 1.5 };
  const corner = Math.round(size * 0.36);
  const wall = Math.round(size / 7);
  switch (look) {
    case "tool":
      return <rect {...box} fill={colour("blue")} />;
    case "marker":
      return <path d={`M0 0H${size - corner}L${size} ${corner}V${size}H0Z`} fill={colour("green")} />;
    case "reply":
      return <rect {...box} rx={size / 3} fill={colour("green")} />;
    case "partner":
      return <rect {...box} rx={size / 2} fill={colour("blue")} />;
    case "limit":
      return (
        <g>
          <rect {...box} fill={colour("amber-soft")} />
          <rect x={size - wall} width={wall} height={size} fill={colour("amber")} />
        </g>
      );
    case "crashed":
      return (
        <g>
          <rect {...outline} fill={colour("card")} stroke={colour("red")} />
          <path d={`M1 1H${corner + 1}L1 ${corner + 1}Z`} fill={colour("red")} />
        </g>
      );
    case "failure":
      return (
        <g>
          <rect {...box} fill={colour("line")} />
          <path d={`M2 ${size - 2}L${size - 2} 2`} stroke={colour("grey")} stroke-width={1.5} />
        </g>
      );
    case "open":
      return <rect {...outline} fill={colour("card")} stroke={colour("blue")} stroke-dasharray="3 2" />;
    case "not-needed":
      return <path d={`M2 ${size / 2}H${size - 2}`} stroke={colour("grey")} stroke-width={2} />;
    case "waiting":
      return <rect {...outline} fill={colour("card")} stroke={colour("line")} />;
  }
}
