// Builds the results of an Inspect log from the report's numbers.
import { buildReport } from "../../report/report.ts";
import type { MeasureReport, Summary } from "../../report/types.ts";
import { type ExportSource, scoreName } from "./study.ts";

/** The measures of the lock and of each amendment, by the name of their scores. */
export type Scorers = Map<string, MeasureReport>;

export function listScorers({ record, gradings }: ExportSource): Scorers {
  const report = buildReport(
    record,
    gradings.map(({ grades }) => grades),
  );
  return new Map(
    [report, ...report.amendments].flatMap(({ fingerprint, measures }, index) =>
      measures.map((measure) => [scoreName(measure.id, fingerprint, index > 0), measure] as const),
    ),
  );
}

/** Returns the results of one arm, or of all arms if `arm` is undefined. */
export function buildInspectResults(scorers: Scorers, arm: string | undefined): unknown[] {
  return [...scorers].flatMap(([name, measure]) => {
    const own = arm === undefined ? measure : measure.arms.find((one) => one.arm === arm);
    if (!own || own.n === 0) return [];
    const figures = Object.entries(listMetrics(own)).filter(([, value]) => value !== null);
    const metrics = Object.fromEntries(figures.map(([metric, value]) => [metric, { name: metric, value }]));
    return { name, scorer: name, scored_samples: own.k === null ? own.n - own.unresolved : own.n, metrics };
  });
}

function listMetrics({ rate, mean, k, n, unresolved, low, high, ifPositive }: Summary): Record<string, number | null> {
  return { rate, mean, k, n, unresolved, low, high: ifPositive?.high ?? high };
}
