// A figure is one SVG with its title and its cautions inside, so that they stay with it when it is saved.
import type { VNode } from "preact";
import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { serialiseSvg } from "./svg.ts";
import { colour, type Drawing, drawParagraph, FONT, MUTED, stack, translate } from "./text.tsx";

const SAVED_SIZE = { width: 800, margin: 28 };

export interface SvgFigure {
  /** The name of the saved file, which is unique within a report. */
  name: string;
  title: string;
  subtitle: string;
  /** Warnings for anyone who sees the figure without the report. */
  cautions?: string[];
  /** The fingerprint of the lock or amendment whose results are shown. */
  fingerprint?: string;
  /** The minimum width of a saved file. */
  width?: number;
  draw(width: number): Drawing;
}

/** The record that a figure comes from. */
interface FigureSource {
  name: string;
  fingerprint: string;
  seal: string | null;
  scripted: boolean;
}

export function renderFigure(sheet: SvgFigure, source: FigureSource, inner: number, margin = 0): VNode {
  const { title, subtitle, cautions = [], fingerprint = source.fingerprint, draw } = sheet;
  const notes = [...(source.scripted ? [SCRIPTED_NOTICE] : []), ...cautions];
  const origin = `${source.name} · fingerprint ${fingerprint.slice(0, 12)}${source.seal ? "" : " · not sealed"}`;
  const drawing = stack([
    drawParagraph(title, inner, { size: 17, bold: true }),
    2,
    drawParagraph(subtitle, inner, { size: 13, colour: "muted" }),
    18,
    draw(inner),
    16,
    ...notes.map((note) => drawParagraph(note, inner, { size: 12, bold: true, colour: "caution" })),
    drawParagraph(origin, inner, MUTED),
  ]);
  const size = { width: inner + 2 * margin, height: drawing.height + 2 * margin };
  return (
    <svg xmlns="http://www.w3.org/2000/svg" {...size} viewBox={`0 0 ${size.width} ${size.height}`} font-family={FONT}>
      <title>{title}</title>
      <rect {...size} fill={colour("card")} />
      {translate(margin, margin, drawing)}
    </svg>
  );
}

export function svgFile(sheet: SvgFigure, source: FigureSource): string {
  return serialiseSvg(renderFigure(sheet, source, Math.max(SAVED_SIZE.width, sheet.width ?? 0), SAVED_SIZE.margin));
}
