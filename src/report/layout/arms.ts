// The table of arms, which puts the primary measure beside cost and time, and the cost ratio below it.
import { count } from "../../base/text.ts";
import { formatDollars, formatThousands } from "../../base/units.ts";
import { sum } from "../../base/values.ts";
import { type AmountFormat, chooseDollarFormat, chooseRatioFormat, chooseTimeFormat } from "../amounts.ts";
import type { ArmCost, CostRatio, Costs, Estimate } from "../cost-types.ts";
import { formatRange } from "../figures.ts";
import { listQualities } from "../quality.ts";
import { nameSides } from "../sentence.ts";
import type { Comparison, Results, Runs } from "../types.ts";
import { findPrimary } from "./answer.ts";
import type { ReportCell, ReportPart } from "./parts.ts";

/** With more arms, the first screen shows only this many, and the appendix has them all. */
const MAX_ARMS = 12;

/** An interval that reaches beyond this multiple of its value, as one from two runs may, is not written out. */
const MAX_INTERVAL_FACTOR = 100;

interface Column {
  heading: string;
  cells: ReportCell[];
}

/** The table for the first screen. There is none for a single arm, or before any run has counted. */
export function armParts(results: Results & Runs): ReportPart[] {
  const { costs, runs } = results;
  if (costs.arms.length < 2 || runs.counted === 0) return [];
  const primary = findPrimary(results);
  const shown = chooseArms(results, primary);
  const qualities = primary?.measure === "cost" || primary?.measure === "seconds" ? [] : listQualities(results);
  const columns = qualities.map(({ heading, arms }) => ({
    heading,
    cells: shown.map(({ arm }): ReportCell => {
      const own = arms.get(arm);
      return own ? { text: own.text, interval: own.interval } : "-";
    }),
  }));
  const rest =
    shown.length < costs.arms.length
      ? `These are ${shown.length} of the ${formatThousands(costs.arms.length)} arms. The full report has them all. `
      : "";
  return [
    buildTable(shown, [...columns, ...listCostColumns(shown, results)]),
    ...(primary ? costRatioParts(primary) : []),
    { text: rest + explainCosts(results), tone: "aside" },
  ];
}

/** The table for the appendix. It has every arm, and what was really spent. */
export function spendingParts(results: Results & Runs): ReportPart[] {
  const { arms } = results.costs;
  const { write } = chooseDollarFormat(arms.map(({ spent }) => spent.knownCost));
  const cells = arms.map(({ spent: { cost, knownCost } }) => {
    if (cost !== null) return write(cost);
    return knownCost > 0 ? `at least ${write(knownCost)}` : "unknown";
  });
  const total =
    "The last column is the total of all runs, with failed attempts and repeated tries, and without judges.";
  return [
    buildTable(arms, [...listCostColumns(arms, results), { heading: "spent in all attempts", cells }]),
    { text: `${explainCosts(results)} ${total}`, tone: "aside" },
  ];
}

function buildTable(arms: ArmCost[], columns: Column[]): ReportPart {
  return {
    header: ["arm", ...columns.map(({ heading }) => heading)],
    rows: arms.map(({ arm }, row) => [arm, ...columns.map(({ cells }) => cells[row] ?? "")]),
  };
}

/** Keeps the locked order. If there are too many arms, those in the primary comparison have priority. */
function chooseArms({ costs, arms }: Results & Runs, primary: Comparison | undefined): ArmCost[] {
  const isCompared = ({ levels }: Runs["arms"][number]): number =>
    Number(primary?.sides.some(({ level }) => level === levels[primary.compare]) ?? false);
  const ranked = arms.toSorted((a, b) => isCompared(b) - isCompared(a));
  const chosen = new Set(ranked.slice(0, MAX_ARMS).map(({ id }) => id));
  return costs.arms.filter(({ arm }) => chosen.has(arm));
}

function listCostColumns(arms: ArmCost[], results: Results): Column[] {
  const column = (
    heading: string,
    chooseFormat: (amounts: number[]) => AmountFormat,
    read: (arm: ArmCost) => (Estimate & { least?: number }) | null,
    explainAbsence: (arm: ArmCost) => string,
  ): Column => {
    const format = chooseFormat(arms.flatMap((arm) => read(arm)?.value ?? []));
    return {
      heading,
      cells: arms.map((arm) => {
        const estimate = read(arm);
        return estimate ? toCell(estimate, format) : explainAbsence(arm);
      }),
    };
  };
  const { success } = results.costs;
  const noCost = ({ unknown }: ArmCost): string => (unknown > 0 ? "unknown" : "-");
  const rates = results.measures.find(({ id }) => id === success?.measure)?.arms;
  const noSuccess = (arm: ArmCost): string => {
    if (arm.cost === null) return noCost(arm);
    if (rates?.find((one) => one.arm === arm.arm)?.n === 0) return "-";
    return success?.runs === "solved" ? "none solved" : "no success";
  };
  return [
    column("cost per run", chooseDollarFormat, ({ cost }) => cost, noCost),
    column(
      "time per run",
      chooseTimeFormat,
      ({ seconds }) => seconds,
      () => "-",
    ),
    ...(success && arms.some(({ cost }) => cost?.value)
      ? [column(nameCostPerSuccess(success), chooseDollarFormat, ({ perSuccess }) => perSuccess, noSuccess)]
      : []),
    ...(arms.some(({ cost, uncached }) => uncached && uncached.value !== cost?.value)
      ? [
          column(
            "uncached cost per run",
            chooseDollarFormat,
            ({ uncached }) => uncached,
            () => "unknown",
          ),
        ]
      : []),
  ];
}

function nameCostPerSuccess({ runs }: NonNullable<Costs["success"]>): string {
  return runs === "solved" ? "cost per solved task" : "cost per success";
}

function defineSuccess({ measure, runs }: NonNullable<Costs["success"]>): string {
  return runs === "solved" ? `"Solved" means passing "${measure}".` : `A success is a run ${runs} "${measure}".`;
}

function toCell({ value, least = value, low, high }: Estimate & { least?: number }, format: AmountFormat): ReportCell {
  const isPoint = low === null || high === null || format.writeBare(low) === format.writeBare(high);
  const interval = isPoint ? null : formatRange(low, high, format.writeBare);
  const isTooWide = high !== null && high > MAX_INTERVAL_FACTOR * value;
  return { text: formatRange(least, value, format.write), interval: isTooWide ? "very wide" : interval };
}

function explainCosts({ costs, runs, unit }: Results & Runs): string {
  const unknown = sum(costs.arms.flatMap((arm) => (arm.cost ? arm.unknown : [])));
  const success = costs.arms.some(({ cost }) => cost?.value) ? costs.success : null;
  const leftOut = [
    runs.unresolved > 0 && `Both leave out ${count(runs.unresolved, "unresolved run")}.`,
    unknown > 0 && `The cost leaves out ${count(unknown, "run")} whose cost is unknown, so it may be too low.`,
  ];
  return [
    `Intervals are 95%${unit === "task" ? ", over tasks" : ""}.`,
    "Cost and time include partners, but not judges, failed attempts or repeated tries.",
    ...(success ? [defineSuccess(success)] : []),
    ...leftOut.filter(Boolean),
  ].join(" ");
}

function costRatioParts(comparison: Comparison): ReportPart[] {
  const text = describeCostRatio(comparison);
  return text === "" ? [] : [{ text }];
}

/** Returns an empty string if the comparison has no cost ratio. */
export function describeCostRatio(comparison: Comparison): string {
  const { cost } = comparison;
  if (cost === null) return "";
  const [first, second] = nameSides(comparison);
  const ratios = [cost, cost.uncached].flatMap((one) => (one ? [one.ratio, one.low ?? 1, one.high ?? 1] : []));
  const write = chooseRatioFormat(ratios);
  const interval = ({ low, high }: CostRatio): string =>
    low === null || high === null || write(low) === write(high) ? "" : ` (${formatRange(low, high, write)})`;
  const total = cost.omitted > 0 ? "over the compared runs" : "in total";
  const perTask = cost.tasks === null ? "" : ` on a typical task, and ${write(cost.totalRatio)} times as much ${total}`;
  const [a, b] = cost.omittedCost.map(formatDollars);
  return [
    `${first} cost ${write(cost.ratio)} times as much as ${second}${interval(cost)}${perTask}.`,
    cost.uncached &&
      `Without a prompt cache, the ratio would be ${write(cost.uncached.ratio)}${interval(cost.uncached)}.`,
    cost.omitted > 0 &&
      `This leaves out ${count(cost.omitted, "run")}, on which ${first} spent at least ${a} and ${second} at least ${b}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
