// The layout as one run of text, for where nothing folds.
import { type FigurePart, type PlainPart, type ReportPart, section } from "./parts.ts";

export interface Linear {
  main: PlainPart[];
  /** The detail, and the tables of figures that are drawn. */
  appendix: PlainPart[];
}

/** `draw` gives a figure's images. Where it gives none, the figure's tables stand in its place. */
export function linear(parts: ReportPart[], draw: (figure: FigurePart) => PlainPart[] = () => []): Linear {
  const main: PlainPart[] = [];
  const appendix: PlainPart[] = [];
  const append = (heading: string, own: ReportPart[]): void => {
    const inner = linear(own);
    const all = [...inner.main, ...inner.appendix];
    if (all.length > 0) appendix.push({ heading, level: 2 }, ...all);
  };
  for (const part of parts) {
    if ("detail" in part) {
      append(part.detail, part.parts);
    } else if ("long" in part) {
      const inner = linear(section(part.long, part.parts), draw);
      main.push(...inner.main);
      appendix.push(...inner.appendix);
    } else if ("figure" in part) {
      const images = draw(part);
      main.push(...(images.length > 0 ? images : linear(part.parts).main));
      if (images.length > 0) append(part.title, part.parts);
    } else {
      main.push(part);
    }
  }
  // A section may have held nothing but a figure.
  const isEmpty = (part: PlainPart, next?: PlainPart): boolean =>
    "heading" in part && part.level > 1 && (!next || ("heading" in next && next.level <= part.level));
  return { main: main.filter((part, n) => !isEmpty(part, main[n + 1])), appendix };
}

/** All that the report says. */
export function whole(parts: ReportPart[], draw?: (figure: FigurePart) => PlainPart[]): PlainPart[] {
  const { main, appendix } = linear(parts, draw);
  const notice = main.filter((part) => "tone" in part && part.tone === "scripted").slice(0, 1);
  return appendix.length > 0 ? [...main, { heading: "Appendix", level: 1 }, ...appendix, ...notice] : main;
}

/** Without the detail and the long sections, which a last line names. */
export function short(parts: ReportPart[]): PlainPart[] {
  const { main } = linear(parts.flatMap((part) => ("long" in part ? section(part.long, part.summary) : part)));
  const names = parts.flatMap((part) => ("detail" in part ? part.detail : "long" in part ? part.long : []));
  const plain = new Set(names.map((name) => name.toLowerCase().replace(/ \(.*\)$/, "")));
  return [...main, { text: `Add "--full" to see these sections in full: ${[...plain].join("; ")}.`, tone: "aside" }];
}
