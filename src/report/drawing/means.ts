// Draws the mean of a check that gives a number. Each check has its own axis.
import { formatThousands } from "../../base/units.ts";
import { formatNumber, formatRange } from "../figures.ts";
import type { MeasureReport, Results, Summary } from "../types.ts";
import { type Bar, type Chart, chooseTicks, drawBars } from "./bars.tsx";
import type { SvgFigure } from "./sheet.tsx";

export function meansFigure(measure: MeasureReport, byArm: boolean, unit: Results["unit"]): SvgFigure {
  const { id, arms, unresolved, ungraded } = measure;
  const bars = byArm ? arms.map((one) => buildMeanBar(one.arm, one)) : [buildMeanBar("", measure)];
  const chart: Chart = {
    sections: [{ heading: null, colour: "slate", entries: [{ text: "", bars }] }],
    columns: ["mean", "runs", "interval", "median"],
    ticks: chooseTicks(bars.flatMap(({ value, interval }) => [value ?? 0, interval?.low ?? 0, interval?.high ?? 0])),
  };
  const apart = Object.entries({ unresolved, ungraded }).flatMap(([what, n]) =>
    n > 0 ? `${formatThousands(n)} ${what}` : [],
  );
  const without = apart.length > 0 ? ` Runs without a number are left out (${apart.join(", ")}).` : "";
  const over = unit === "task" ? " over tasks" : "";
  return {
    name: `mean-${id}`,
    title: `Mean of ${id}`,
    subtitle: `${byArm ? "In each arm" : "Over all arms"}, with Student’s 95% interval${over}.${without}`,
    draw: (width) => drawBars(chart, width),
  };
}

function buildMeanBar(name: string, figures: Summary): Bar {
  if (figures.k !== null || figures.mean === null) return { name, value: null, numbers: ["–"] };
  const { mean, low, high, median, n, unresolved } = figures;
  const write = (least: number | null, most = least): string => formatRange(least, most, formatNumber);
  const interval = low === null || high === null ? undefined : { low, high };
  return {
    name,
    value: mean,
    interval,
    numbers: [write(mean), formatThousands(n - unresolved), write(low, high), write(median)],
  };
}
