import type { VNode } from "preact";
import { amount, share } from "../../../report/figures.ts";
import type { Comparison, Results } from "../../../report/types.ts";
import { type Chart, drawBars, SHARES } from "./bars.tsx";
import { Figure } from "./figure.tsx";
import { paintOf } from "./rates.tsx";
import { paragraph, stack } from "./text.tsx";

interface ComparisonProps {
  comparison: Comparison;
  results: Results;
  cautions: string[];
}

export function ComparisonFigure({ comparison, results, cautions }: ComparisonProps): VNode {
  const { measure, group, sides, sentence, role } = comparison;
  const items = results.groups.find(({ id }) => id === group)?.items.length;
  const isRate = sides.some(({ k }) => k !== null);
  const bars = sides.map(({ level, n, k, value }) => {
    return {
      name: level,
      value,
      numbers: isRate ? [`${k}/${n}`, share(value)] : [value === null ? "-" : amount(measure, value), String(n)],
    };
  });
  const chart: Chart = {
    sections: [
      {
        heading: null,
        colour: group === null ? "blue" : paintOf(group, results.measures),
        entries: [{ text: "", bars }],
      },
    ],
    columns: isRate ? ["runs", "share"] : ["mean", "runs"],
    ticks: isRate ? SHARES : ticksTo(items ?? Math.max(...sides.map(({ value }) => value ?? 0))),
  };
  const text = results.measures.find(({ id }) => id === measure)?.text;
  const what =
    group === null
      ? (text ?? `Mean of ${measure}.`)
      : `Items of the group “${group}” that a run reached, out of ${items}.`;
  return (
    <Figure
      name="comparison"
      title={`${role === "primary" ? "Primary" : "Exploratory"} comparison: ${sides[0].level} against ${sides[1].level}`}
      subtitle={what}
      cautions={cautions}
      draw={(width) => stack([drawBars(chart, width), 14, paragraph(sentence, width, { size: 14 })])}
    />
  );
}

/** Round values from 0 to the first that is at least `most`. */
function ticksTo(most: number): Chart["ticks"] {
  const top = most > 0 ? most : 1;
  const power = 10 ** Math.floor(Math.log10(top / 5));
  const round = ([1, 2, 5].find((factor) => factor * power * 5 >= top) ?? 10) * power;
  const step = Number.isInteger(top) ? Math.max(1, round) : round;
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, n) => {
    return { value: n * step, text: (n * step).toLocaleString("en-US", { maximumSignificantDigits: 3 }) };
  });
}
