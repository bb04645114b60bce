// What a design can detect, before any run.
import { sum } from "../base/values.ts";
import type { Design, Plan, Primary } from "../format/design.ts";
import { levelAt, lookLevels, lookUnit } from "../format/looks.ts";
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { fisherPower, stratifiedExact } from "./exact.ts";
import { signFlipPower, type TaskStudy } from "./flip-power.ts";
import { wilson } from "./intervals.ts";
import { type Forecast, forecastDifference, forecastMargin, type MarginForecast, type Stages } from "./planning.ts";
import { smallestPaddedP } from "./tasks.ts";

interface Effect {
  /** The true rates. */
  p1: number;
  p2: number;
  /** Assumes that both sides are the size of the smaller side, and that strata are pooled. */
  power: number;
}

interface Sides {
  /** True for the locked primary comparison. False for the first comparison that the factors allow. */
  primary: boolean;
  factor: string;
  levels: [string, string];
  /** The runs on each side, summed over all tasks. */
  runs: [number, number];
  /** 0 without tasks. */
  tasks: number;
  /** With looks, this is the last look's level. */
  alpha: number;
  smallestP: number;
  /** What the design can say about "no worse". It is null unless the primary measure is a rate. */
  margin: MarginForecast | null;
  /** The locked margin, or null if there is none. */
  claim: { size: number; better: "higher" | "lower" } | null;
  /** Null without looks. */
  looks: Looks | null;
}

export interface Looks {
  /** The rounds or tasks after which the study is tested. */
  after: number[];
  unit: "round" | "task";
  levels: number[];
  /** The power over all looks. It is empty with a margin, which then decides when the study stops. */
  effects: (Effect & Forecast)[];
}

/** Two groups of items, compared within each of `n` runs or tasks. */
export interface WithinRuns {
  kind: "groups";
  groups: [string, string];
  unit: "run" | "task";
  n: number;
  alpha: number;
  smallestP: number;
  looks: Looks | null;
}

export interface OverRuns extends Sides {
  kind: "comparison";
  /**
   * `needed` is the smallest `repeats` that gives 80% power, with the resulting runs per side. It is null if that would
   * exceed 1,000 runs per side.
   */
  effects: (Effect & { needed: { repeats: number; runsPerSide: number } | null })[];
}

export interface OverTasks extends Sides {
  kind: "paired";
  /** `needed` is approximately the smallest number of tasks that gives 80% power with these `repeats`. */
  effects: (Effect & { needed: { tasks: number } | null })[];
  /** The smallest difference between rates centred on 50% that has 80% power, or null if there is none. */
  smallestDifference: number | null;
  /** The power with twice the tasks and with twice the repeats, for a difference that now has about 50% power. */
  doubled: Effect & { withTasks: number; withRepeats: number };
}

/** The widest 95% interval, which is that of a rate near one half. */
export interface Precision {
  kind: "interval";
  runs: number;
  /** What `k` counts. With `task`, the interval assumes that all runs of a task have the same result. */
  unit: "run" | "task";
  k: number;
  n: number;
  low: number;
  high: number;
  width: number;
}

export type Power = OverRuns | OverTasks | WithinRuns | Precision;

export const TARGET_POWER = 0.8;

const RATES = [
  [0.5, 0.1],
  [0.8, 0.2],
  [0.9, 0.1],
] as const;
/** A task set has more runs, and looks for smaller differences. */
const TASK_RATES = [
  [0.55, 0.45],
  [0.65, 0.35],
  [0.8, 0.2],
] as const;
const MAX_TASKS = 100_000;
/** With more runs than this, every displayed power is 1. */
const MAX_RUNS = 5000;

/** Computes the power for a yes/no measure with perfect grading. Returns null for a plan without runs. */
export function computePower(plan: Plan | Design): Power | null {
  const { primary, groups, unit } = plan.analysis;
  const alpha = levelAt(plan.analysis, null);
  const [runs, tasks] = [plan.runs.length, plan.tasks.length];
  if (runs === 0) return null;
  if (groups) {
    const n = unit === "task" ? tasks : runs;
    return { kind: "groups", groups, unit, n, alpha, smallestP: smallestPaddedP(n), looks: describeLooks(plan, []) };
  }
  const first =
    plan.factors.find(({ levels }) => levels.length === 2) ?? plan.factors.find(({ levels }) => levels.length > 2);
  const factor = primary?.compare ?? first?.name;
  const [one, other] = primary?.levels ?? first?.levels ?? [];
  if (factor === undefined || one === undefined || other === undefined) {
    const n = unit === "task" ? tasks : runs;
    const k = Math.floor(n / 2);
    const { low, high } = wilson({ k, n });
    return { kind: "interval", runs, unit, k, n, low, high, width: high - low };
  }

  const strata = new Map<string, { n1: number; n2: number }>();
  let armsPerSide = 0;
  for (const { levels, repeats } of plan.arms) {
    const key = JSON.stringify(primary?.within.map((name) => levels[name]) ?? []);
    const stratum = strata.get(key) ?? { n1: 0, n2: 0 };
    if (levels[factor] === one) stratum.n1 += repeats;
    if (levels[factor] === other) stratum.n2 += repeats;
    if (levels[factor] === one) armsPerSide++;
    strata.set(key, stratum);
  }
  const rounds = tasks || 1;
  const sizes = Array.from({ length: rounds }, () => [...strata.values()]).flat();
  const sides: [number, number] = [sum(sizes.map(({ n1 }) => n1)), sum(sizes.map(({ n2 }) => n2))];
  const levels: Sides["levels"] = [one, other];
  const about = { primary: primary !== null, factor, levels, runs: sides, tasks, alpha, ...forecast(plan) };
  if (unit === "task") return { ...about, ...computeTaskPower({ tasks, runs: Math.min(...sides) / tasks, alpha }) };

  const extremes = [1, 0].map((rate) => sizes.map(({ n1, n2 }) => ({ n1, n2, k1: rate * n1, k2: (1 - rate) * n2 })));
  return {
    kind: "comparison",
    ...about,
    smallestP: Math.min(...extremes.map((tables) => stratifiedExact({ strata: tables }).p)),
    effects: (tasks > 0 ? TASK_RATES : RATES).map(([p1, p2]) => {
      // With one run of each side on a task, the test within tasks is the sign-flip test.
      const powerAt = (n: number): number =>
        n === tasks
          ? signFlipPower({ tasks, runs: 1, p1, p2, alpha })
          : fisherPower({ nPerArm: Math.min(n, MAX_RUNS), p1, p2, alpha }).power;
      return { p1, p2, power: powerAt(Math.min(...sides)), needed: findNeededRepeats(powerAt, armsPerSide * rounds) };
    }),
  };
}

function forecast(plan: Plan | Design): Pick<Sides, "margin" | "claim" | "looks"> {
  const { primary, looks } = plan.analysis;
  if (!primary) return { margin: null, claim: null, looks: null };
  const stages = listStages(plan, primary);
  const rates = plan.tasks.length > 0 ? TASK_RATES : RATES;
  const effects = (looks && primary.margin === undefined ? rates : []).map(([p1, p2]) => {
    return { p1, p2, ...forecastDifference(stages, p1, p2) };
  });
  return {
    margin: isRate(plan, primary) ? forecastMargin(stages, primary.margin ?? null, TARGET_POWER) : null,
    claim: primary.margin === undefined ? null : { size: primary.margin, better: primary.better ?? "higher" },
    looks: describeLooks(plan, effects),
  };
}

function describeLooks({ analysis }: Plan | Design, effects: Looks["effects"]): Looks | null {
  const { looks: after } = analysis;
  return after ? { after, unit: lookUnit(analysis), levels: lookLevels(analysis), effects } : null;
}

/** Both sides are given the size of the smaller one. */
function listStages({ analysis, arms, tasks }: Plan | Design, { compare, levels }: Primary): Stages {
  const runsAfter = (rounds: number): number => {
    const sides = levels.map((level) => arms.filter((arm) => arm.levels[compare] === level));
    return Math.min(...sides.map((side) => sum(side.map(({ repeats }) => Math.min(repeats, rounds)))));
  };
  const all = Number.POSITIVE_INFINITY;
  if (analysis.unit === "task")
    return { sizes: analysis.looks ?? [tasks.length], levels: lookLevels(analysis), runsPerTask: runsAfter(all) };
  const sizes = (analysis.looks ?? [all]).map((rounds) => runsAfter(rounds) * (tasks.length || 1));
  // If one side has fewer repeats, several looks have the same size here. Only the last of them is kept.
  const isKept = (_: number, index: number): boolean => sizes[index] !== sizes[index + 1];
  return { sizes: sizes.filter(isKept), levels: lookLevels(analysis).filter(isKept), runsPerTask: null };
}

function isRate({ measures: { items, checks }, arms }: Plan | Design, { measure }: Primary): boolean {
  const yesOrNo = [...items, ...checks.filter(({ type }) => type === "pass")].map(({ id }) => id);
  return [...yesOrNo, ...measuredTools(arms).map(calledMeasure), "ended"].includes(measure ?? "");
}

function findNeededRepeats(
  powerAt: (runsPerSide: number) => number,
  perRepeat: number,
): OverRuns["effects"][number]["needed"] {
  for (let repeats = 1; repeats * perRepeat <= 1000; repeats++) {
    if (powerAt(repeats * perRepeat) >= TARGET_POWER) return { repeats, runsPerSide: repeats * perRepeat };
  }
  return null;
}

function computeTaskPower(size: Omit<TaskStudy, "p1" | "p2">): Omit<OverTasks, Exclude<keyof Sides, "smallestP">> {
  const apart = (points: number) => ({ p1: (100 + points) / 200, p2: (100 - points) / 200 });
  const pointsFor = (power: number): number | null =>
    findSmallest((points) => signFlipPower({ ...size, ...apart(points) }) >= power, 98);
  const smallest = pointsFor(TARGET_POWER);
  const middling = apart(2 * Math.ceil((pointsFor(0.5) ?? 60) / 2));
  const study = { ...size, ...middling };
  return {
    kind: "paired",
    smallestP: 2 ** (1 - size.tasks),
    effects: TASK_RATES.map(([p1, p2]) => {
      const powerAt = (tasks: number): number => signFlipPower({ ...size, tasks, p1, p2 });
      const tasks = findSmallest((count) => powerAt(count) >= TARGET_POWER, MAX_TASKS);
      return { p1, p2, power: powerAt(size.tasks), needed: tasks === null ? null : { tasks } };
    }),
    smallestDifference: smallest === null ? null : smallest / 100,
    doubled: {
      ...middling,
      power: signFlipPower(study),
      withTasks: signFlipPower({ ...study, tasks: 2 * size.tasks }),
      withRepeats: signFlipPower({ ...study, runs: 2 * size.runs }),
    },
  };
}

/** Finds the smallest integer from 1 to `most` that satisfies `isEnough`, by bisection. */
function findSmallest(isEnough: (value: number) => boolean, most: number): number | null {
  if (!isEnough(most)) return null;
  let [short, enough] = [0, most];
  while (enough - short > 1) {
    const middle = Math.floor((short + enough) / 2);
    if (isEnough(middle)) enough = middle;
    else short = middle;
  }
  return enough;
}
