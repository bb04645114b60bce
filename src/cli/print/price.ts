// What a study will cost: the bounds that `lock` prints, and the projection from its first runs.
import type { ProjectedAmount, Projection } from "../../analysis/projection.ts";
import { count, truncateList } from "../../base/text.ts";
import { formatDollars, formatThousands } from "../../base/units.ts";
import { sum } from "../../base/values.ts";
import type { StudyPrice } from "../../lock/price.ts";
import { FEWEST_COSTS } from "../../stats/predict-total.ts";
import { indented, type Lines, styled, table } from "../text.ts";

const MAX_ARMS_SHOWN = 24;
/** The number of runs in each arm that gives a range narrow enough to be useful. */
const PILOT_RUNS = 5;

export function priceLines(price: StudyPrice, runs: number): Lines {
  const { unpriced, arms } = price;
  const pilot = PILOT_RUNS * arms.length;
  return [
    "Price",
    ...indented([
      ...table([...labelled("floor", describeFloor(price)), ...labelled("ceiling", describeCeiling(price))]),
      ...(unpriced.length > 0
        ? [styled("yellow", `No price is known for ${listNames(unpriced)}. Set \`price\`.`)]
        : []),
      ...(pilot < runs
        ? [styled("dim", `For a projection of the bill, run with "--max-runs ${pilot} --grade" first.`)]
        : []),
    ]),
  ];
}

function labelled(label: string, texts: string[]): string[][] {
  return texts.map((text, index) => [index === 0 ? label : "", text]);
}

function describeFloor({ floor, arms, mayStopEarly }: StudyPrice): string[] {
  if (floor === null) return ["unknown"];
  const priced = arms.filter((arm) => arm.floor !== null);
  const tokens = formatThousands(sum(priced.map((arm) => arm.tokens)));
  const others =
    priced.length < arms.length ? `, plus an unknown amount for ${count(arms.length - priced.length, "arm")}` : "";
  if (floor === 0 && others === "") return ["$0.00"];
  const which = mayStopEarly ? "each run up to the first look" : "each run";
  return [
    `${formatFloor(floor)}${others}, for only the first request of ${which}, all of it cached. Expect far more.`,
    `That is at least ${tokens} tokens, estimated as 0.8 for each word or mark, without the tool definitions.`,
  ];
}

/** Rounds down, so that what is printed is a floor too. */
function formatFloor(dollars: number): string {
  if (dollars > 0 && dollars < 0.0001) return "under $0.0001";
  const scale = dollars < 0.1 ? 10_000 : 100;
  return formatDollars(Math.floor(dollars * scale) / scale);
}

function describeCeiling({ ceiling, ceilingFrom, limit, budget, unpriced }: StudyPrice): string[] {
  const allowed = `The limits allow the runs ${formatDollars(limit)}`;
  if (ceilingFrom === "budget") {
    const mayStop = limit !== null && ceiling !== null && limit > ceiling;
    const first = `${formatDollars(ceiling)}, the budget. The calls that are under way when it is reached can pass it.`;
    return [first, ...(mayStop ? [`${allowed}, so the budget may stop the study early.`] : [])];
  }
  if (ceiling === 0) return ["$0.00, because every model is free."];
  if (ceilingFrom === "limits") {
    const all =
      budget === null ? "Only `budget` covers those." : `The budget of ${formatDollars(budget)} covers those.`;
    return [
      `${formatDollars(ceiling)}, if every run reaches its limits.`,
      `A run's last call can pass its limit, and failed tries and attempts are billed on top. ${all}`,
    ];
  }
  if (budget !== null) return [`unknown. The budget of ${formatDollars(budget)} counts only the models with a price.`];
  const remedy = unpriced.length > 0 ? "Give every model a `price`, and set" : "Set";
  if (limit !== null) return [`none. ${allowed}, but judges have no limit. ${remedy} \`budget\`.`];
  return [`none. ${remedy} \`budget\` for the whole study, or \`limits.cost\` for each run.`];
}

export function projectionLines({
  projection,
  budget,
  scripted,
}: {
  projection: Projection | null;
  budget: number | null;
  scripted: boolean;
}): Lines {
  if (projection === null) return [];
  const { arms, runs, judges, total } = projection;
  const toDo = `${count(sum(arms.map(({ pending }) => pending)), "run")} still to do.`;
  if (arms.every(({ measured }) => measured === 0)) return [`${toDo} No run has a cost to project from yet.`];
  const hasJudges = judges?.expected !== 0;
  const rows = arms.map((arm) => [
    arm.arm,
    `${formatThousands(arm.measured)} of ${formatThousands(arm.measured + arm.pending)}`,
    ...(hasJudges ? [arm.runs, arm.judges].map((amount) => formatDollars(amount?.expected ?? null)) : []),
    formatAmount(arm.total),
  ]);
  const header = ["arm", "from runs", ...(hasJudges ? ["runs", "judges"] : []), "total"];
  const [what, amount] =
    total || !runs ? [hasJudges ? "all runs and their judges" : "all runs", total] : ["all runs, without judges", runs];
  const caveat = scripted && amount?.expected ? ", for scripted tokens at real prices" : "";
  return [
    `${toDo} Projected cost of ${what}: ${formatAmount(amount)}${caveat}.`,
    ...indented([
      ...(arms.some((arm) => arm.runs) && (arms.length > 1 || hasJudges)
        ? truncateList(table(rows, header), MAX_ARMS_SHOWN + 1)
        : []),
      ...describeBudget(projection, budget),
      ...listDoubts(projection).map((doubt) => styled("dim", doubt)),
    ]),
  ];
}

function formatAmount(amount: ProjectedAmount | null): string {
  if (amount === null) return "unknown";
  const { expected, low, high } = amount;
  return formatDollars(expected) + (low === null ? "" : ` (${formatDollars(low)} to ${formatDollars(high)})`);
}

function describeBudget({ suggestedBudget: suggested, total }: Projection, budget: number | null): Lines {
  if (budget !== null && suggested !== null && budget >= suggested)
    return [`The budget of ${formatDollars(budget)} covers this range.`];
  if (budget === null) {
    const how = "A budget cannot be added to a record, so it needs a new lock.";
    return suggested === null ? [] : [`\`budget: ${suggested}\` would cover this range. ${how}`];
  }
  const isShort = total !== null && total.expected > budget;
  if (suggested === null && !isShort) return [];
  const raise = suggested === null ? "Raise it" : `To cover this range, set \`budget: ${suggested}\``;
  const risk = isShort ? "is unlikely to be enough" : "may not be enough";
  return [styled("yellow", `The budget of ${formatDollars(budget)} ${risk}. ${raise} with "pinspect amend".`)];
}

function listDoubts(projection: Projection): string[] {
  const { arms, unpriced, judgesEstimated, mayStopEarly, cutRuns, unmeteredRuns, openRuns } = projection;
  const isEarly = arms.some(({ measured, runs }) => measured === 0 || runs?.low === null);
  return [
    arms.some(({ runs }) => runs && runs.low !== null) &&
      "A range holds the bill in at least nine studies of ten, unless rare runs cost far more than those so far.",
    isEarly && `A range needs ${FEWEST_COSTS} ended runs in each arm, on different tasks if the study has tasks.`,
    unpriced.length > 0 && `The cost of ${listNames(unpriced)} is unknown: it needs a \`price\` and token counts.`,
    judgesEstimated &&
      'The judges\' cost is estimated from the length of their questions. "pinspect grade" replaces that with what they charge.',
    mayStopEarly && "The study costs less if it stops at one of its locked looks.",
    cutRuns > 0 && `A limit cut ${count(cutRuns, "run")} short, so with higher limits this projection is only a floor.`,
    unmeteredRuns > 0 && `${count(unmeteredRuns, "run")} may be billed for more than the reported tokens.`,
    openRuns > 0 &&
      `${count(openRuns, "run")} started and did not end yet. Short runs end first, so the projection may be low.`,
  ].filter((doubt) => doubt !== false);
}

function listNames(names: string[]): string {
  return truncateList(names, 5).join(", ");
}
