// The square that stands for a label. Labels differ in how much of the square is filled, so colour is not needed.
import type { VNode } from "preact";
import type { Cell } from "../../results/types.ts";
import { colour, Label } from "./text.tsx";

export function drawMark(label: Cell["label"], size: number): VNode {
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
