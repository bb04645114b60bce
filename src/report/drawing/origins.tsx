// Draws who first stated each conclusion in an experiment with partners, and whether the final answer kept it.
import { count } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { type ConclusionOrigin, ORIGIN_LABELS, ORIGIN_LEGEND } from "../courses.ts";
import type { Origin, Results } from "../types.ts";
import { type Bar, type BarSegment, drawBars, SHARE_TICKS } from "./bars.tsx";
import { buildGroupSections } from "./shares.ts";
import type { SvgFigure } from "./sheet.tsx";
import { colour, drawLegend, stack } from "./text.tsx";

export type OriginLink = (origin: Origin, course: ConclusionOrigin) => string;

/** Conclusions that are in the final answer come first, in the strong colours. */
const ORIGIN_STYLES: (Pick<BarSegment, "fill" | "ink"> & { course: ConclusionOrigin })[] = [
  { course: "found", fill: "blue", ink: "card" },
  { course: "foundLater", fill: "green", ink: "card" },
  { course: "handedAndKept", fill: "purple", ink: "card" },
  { course: "handedAndDropped", fill: "purple-bar", ink: "ink" },
  { course: "foundAndDropped", fill: "blue-bar", ink: "ink" },
  { course: "never", fill: "line", ink: "muted" },
  { course: "unknown", fill: "amber-soft", ink: "caution" },
];

export function originsFigure({ origins, measures }: Results, linkTo?: OriginLink): SvgFigure {
  const conclusions = measures.filter(({ id }) => origins.some(({ item }) => item === id));
  const sections = buildGroupSections(conclusions, ({ id, text }) => {
    return { text, bars: origins.filter(({ item }) => item === id).map((origin) => buildOriginBar(origin, linkTo)) };
  });
  const keys = ORIGIN_STYLES.filter(({ course }) => origins.some((origin) => origin[course] > 0)).map(
    ({ fill, course }) => {
      return { key: <rect y={1} width={16} height={14} fill={colour(fill)} />, text: ORIGIN_LABELS[course] };
    },
  );
  return {
    name: "origins",
    title: "Who had each conclusion first, and whether it was kept",
    subtitle: ORIGIN_LEGEND,
    draw: (width) =>
      stack([drawBars({ sections, columns: ["runs"], ticks: SHARE_TICKS }, width), 12, drawLegend(keys, width)]),
  };
}

function buildOriginBar(origin: Origin, linkTo?: OriginLink): Bar {
  const runs = ORIGIN_STYLES.reduce((sum, { course }) => sum + origin[course], 0);
  const parts = ORIGIN_STYLES.filter(({ course }) => origin[course] > 0).map(({ course, fill, ink }) => {
    const label = `${origin.item} in ${origin.arm}, ${ORIGIN_LABELS[course]}: ${count(origin[course], "run")}`;
    const link = linkTo && { href: linkTo(origin, course), "aria-label": label };
    return { value: origin[course] / runs, text: formatThousands(origin[course]), fill, ink, link };
  });
  return { name: origin.arm, value: null, parts, numbers: [formatThousands(runs)] };
}
