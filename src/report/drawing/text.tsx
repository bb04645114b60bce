// Draws the text of a figure. SVG does not wrap lines, so they are measured and wrapped here.
import type { VNode } from "preact";
import { isMeasured, measureText } from "./widths.ts";

/** These fonts have the same character widths, so a saved figure keeps its layout on another machine. */
export const FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif";

export interface TextStyle {
  size: number;
  bold?: boolean;
  colour?: string;
}

/** A part of a figure. It is drawn from its own top left corner. */
export interface Drawing {
  height: number;
  nodes: VNode;
}

export const PLAIN: TextStyle = { size: 13 };
export const BOLD: TextStyle = { size: 13, bold: true };
export const MUTED: TextStyle = { size: 12, colour: "muted" };

export function colour(name: string): string {
  return `var(--${name})`;
}

export function maxTextWidth(texts: string[], pen: TextStyle): number {
  return Math.ceil(texts.reduce((most, text) => Math.max(most, measureText(text, pen)), 0));
}

/** A line may break after a space, except within "p = 0.05", and after the hyphen in a name. */
const BREAK = /(?<=\s)(?<![=<] )(?![=<] )|(?<=\w-)(?=[a-z])/;

function wrapText(text: string, width: number, pen: TextStyle): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of text.trim().replace(/\s+/g, " ").split(BREAK)) {
    for (const piece of measureText(word, pen) > width ? word : [word]) {
      if (line !== "" && measureText((line + piece).trimEnd(), pen) > width) {
        lines.push(line);
        line = "";
      }
      line += piece;
    }
  }
  return [...lines, line];
}

interface LabelProps {
  x?: number;
  /** The vertical centre of the line. */
  y: number;
  pen: TextStyle;
  anchor?: "middle" | "end";
  children: string;
}

export function Label({ x = 0, y, pen, anchor, children }: LabelProps): VNode {
  // Fixing a line's length keeps the layout intact on a machine that has none of the fonts.
  const length = isMeasured(children) ? Math.round(measureText(children.trim(), pen) * 10) / 10 : 0;
  return (
    <text
      x={x}
      y={Math.round(y + pen.size * 0.35)}
      font-size={pen.size}
      font-weight={pen.bold ? "bold" : undefined}
      text-anchor={anchor}
      {...(length > 0 && { textLength: length, lengthAdjust: "spacingAndGlyphs" })}
      fill={colour(pen.colour ?? "ink")}
    >
      {children}
    </text>
  );
}

export function drawParagraph(text: string, width: number, pen: TextStyle, anchor?: LabelProps["anchor"]): Drawing {
  const leading = Math.round(pen.size * 1.35);
  const lines = wrapText(text, width, pen).map((line, n) => (
    <Label y={(n + 0.5) * leading} pen={pen} anchor={anchor}>
      {anchor ? line.trimEnd() : line}
    </Label>
  ));
  return { height: lines.length * leading, nodes: <g>{lines}</g> };
}

export function translate(x: number, y: number, { nodes }: Pick<Drawing, "nodes">): VNode {
  return <g transform={`translate(${x} ${y})`}>{nodes}</g>;
}

/** Stacks drawings vertically. A number is a gap of that height. */
export function stack(parts: (Drawing | number)[]): Drawing {
  let height = 0;
  const placed: VNode[] = [];
  for (const part of parts) {
    if (typeof part !== "number") placed.push(translate(0, height, part));
    height += typeof part === "number" ? part : part.height;
  }
  return { height, nodes: <g>{placed}</g> };
}

/** Draws 16-pixel symbols with their meanings, on as many lines as they need. */
export function drawLegend(entries: { key: VNode; text: string }[], width: number): Drawing {
  let [x, y] = [0, 0];
  const placed = entries.map(({ key, text }) => {
    const length = 22 + measureText(text, MUTED);
    if (x > 0 && x + length > width) [x, y] = [0, y + 22];
    const label = (
      <Label x={22} y={8} pen={MUTED}>
        {text}
      </Label>
    );
    const entry = translate(x, y, { nodes: <g>{[key, label]}</g> });
    x += Math.ceil(length) + 18;
    return entry;
  });
  return { height: y + 16, nodes: <g>{placed}</g> };
}
