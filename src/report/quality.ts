// Reads the primary measure in each arm, for the table of arms and the figure of quality against cost.
import { formatKOfN, formatMean, formatRange, formatShare } from "./figures.ts";
import type { GroupCount, Results, Runs, Summary, TallyReport } from "./types.ts";

export interface Quality {
  /** A short heading, and a longer one for an axis. */
  heading: string;
  title: string;
  /** The highest possible value, if there is one. The lowest is then 0. */
  most: number | null;
  /** By arm. An arm without results is left out. */
  arms: Map<string, ArmQuality>;
}

export interface ArmQuality {
  /** The value with unresolved runs at their lowest, and at their highest. */
  value: number;
  reach: number;
  /** The interval covers both values. */
  low: number | null;
  high: number | null;
  text: string;
  interval: string | null;
}

/** Returns the primary measure or group, or both groups of a comparison of groups. */
export function listQualities(results: Results & Runs): Quality[] {
  const primary = results.comparisons.find(({ role }) => role === "primary");
  if (!primary) return [];
  const { measure, group, groups } = primary;
  if (measure !== null) return readMeasure(measure, results);
  return (groups ?? [group]).flatMap((id) =>
    results.groups
      .filter((one) => one.id === id)
      .map(({ items, arms }) => ({
        heading: `${id} (of ${items.length})`,
        title: `Mean number of “${id}” items`,
        most: items.length,
        arms: collectArms(arms.map((own) => [own.arm, fromCount(own)])),
      })),
  );
}

function readMeasure(id: string, { measures, arms }: Results & Runs): Quality[] {
  const measure = measures.find((one) => one.id === id);
  const isRate = measure ? measure.k !== null : id === "ended";
  const values = measure
    ? measure.arms.map((own): [string, ArmQuality | null] => [own.arm, fromSummary(id, own)])
    : arms.map((arm): [string, ArmQuality | null] => [
        arm.id,
        fromMean(
          id,
          arm.tallies.find((one) => one.id === id),
        ),
      ]);
  const title = `${isRate ? "Rate" : "Mean"} of “${id}”`;
  return [{ heading: id, title, most: isRate ? 1 : null, arms: collectArms(values) }];
}

function collectArms(entries: [string, ArmQuality | null][]): Quality["arms"] {
  return new Map(entries.flatMap(([arm, quality]) => (quality ? [[arm, quality] as const] : [])));
}

function fromSummary(id: string, summary: Summary): ArmQuality | null {
  if (summary.k === null) return fromMean(id, summary);
  const { rate, low, ifPositive } = summary;
  if (rate === null) return null;
  const { high } = ifPositive;
  return {
    value: rate,
    reach: ifPositive.rate ?? rate,
    low,
    high,
    text: formatKOfN(summary),
    interval: formatRange(low, high),
  };
}

function fromMean(id: string, figures: Pick<TallyReport, "mean" | "low" | "high"> | undefined): ArmQuality | null {
  if (!figures || figures.mean === null) return null;
  return describeMean(figures.mean, figures.mean, figures, (value) => formatMean(id, value));
}

function fromCount(count: GroupCount): ArmQuality | null {
  return count.mean === null ? null : describeMean(count.mean, count.meanIfPositive ?? count.mean, count, formatShare);
}

function describeMean(
  value: number,
  reach: number,
  { low, high }: Pick<ArmQuality, "low" | "high">,
  write: (value: number) => string,
): ArmQuality {
  const interval = low === null || high === null ? null : formatRange(low, high, write);
  return { value, reach, low, high, text: formatRange(value, reach, write), interval };
}
