// Flattens the layout for formats that have no collapsible sections.
import { type FigurePart, type PlainPart, type ReportPart, section } from "./parts.ts";

export interface FlatLayout {
  main: PlainPart[];
  /** The detail sections, and the tables of those figures that are shown as images. */
  appendix: PlainPart[];
}

/** `draw` returns a figure's images. If it returns none, the figure's tables are shown instead. */
export function flattenLayout(parts: ReportPart[], draw: (figure: FigurePart) => PlainPart[] = () => []): FlatLayout {
  const main: PlainPart[] = [];
  const appendix: PlainPart[] = [];
  const append = (heading: string, own: ReportPart[]): void => {
    const inner = flattenLayout(own);
    const all = [...inner.main, ...inner.appendix];
    if (all.length > 0) appendix.push({ heading, level: 2 }, ...all);
  };
  for (const part of parts) {
    if ("detail" in part) {
      append(part.detail, part.parts);
    } else if ("long" in part) {
      const inner = flattenLayout(section(part.long, part.parts), draw);
      main.push(...inner.main);
      appendix.push(...inner.appendix);
    } else if ("figure" in part) {
      const images = draw(part);
      main.push(...(images.length > 0 ? images : flattenLayout(part.parts).main));
      if (images.length > 0) append(part.title, part.parts);
    } else {
      main.push(part);
    }
  }
  // A section that had only a figure may now be empty.
  const isEmpty = (part: PlainPart, next?: PlainPart): boolean =>
    "heading" in part && part.level > 1 && (!next || ("heading" in next && next.level <= part.level));
  return { main: main.filter((part, n) => !isEmpty(part, main[n + 1])), appendix };
}

/** Returns the full report, including its appendix. */
export function fullLayout(parts: ReportPart[], draw?: (figure: FigurePart) => PlainPart[]): PlainPart[] {
  const { main, appendix } = flattenLayout(parts, draw);
  const notice = main.filter((part) => "tone" in part && part.tone === "scripted").slice(0, 1);
  return appendix.length > 0 ? [...main, { heading: "Appendix", level: 1 }, ...appendix, ...notice] : main;
}

/** Leaves out the detail sections and summarises the long sections. A final line names both. */
export function shortLayout(parts: ReportPart[]): PlainPart[] {
  const { main } = flattenLayout(parts.flatMap((part) => ("long" in part ? section(part.long, part.summary) : part)));
  const names = parts.flatMap((part) => ("detail" in part ? part.detail : "long" in part ? part.long : []));
  const plain = new Set(names.map((name) => name.toLowerCase().replace(/ \(.*\)$/, "")));
  return [...main, { text: `Add "--full" to see these sections in full: ${[...plain].join("; ")}.`, tone: "aside" }];
}
