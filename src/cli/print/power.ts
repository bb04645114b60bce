// What a design can detect, in plain sentences, one to a line.
import { count } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { formatNameList, formatRange } from "../../report/figures.ts";
import type { MarginForecast } from "../../stats/planning.ts";
import {
  type Looks,
  type OverRuns,
  type OverTasks,
  type Power,
  type Precision,
  TARGET_POWER,
} from "../../stats/power.ts";

const CAVEAT = "These figures assume a yes/no measure and no grading errors.";
const UNKNOWN_SPREAD =
  "The smallest margin that can be shown depends on how much this measure varies, which only a pilot can tell.";

export function describePower(power: Power): string[] {
  if (power.kind === "interval") return [describePrecision(power), CAVEAT];
  const { alpha, smallestP, looks } = power;
  const smallest = smallestP < 0.0001 ? "below 0.0001" : String(Number(smallestP.toPrecision(2)));
  const cannotBeSignificant = smallestP * (1 + 1e-12) >= alpha;
  const limit = `The smallest possible p-value is ${smallest}${cannotBeSignificant ? `, so no result can be significant at ${alpha}` : ""}.`;
  if (power.kind === "groups") {
    const [first, second] = power.groups;
    const opening = `The primary comparison sets the "${first}" items against the "${second}" items within each of ${count(power.n, power.unit)}.`;
    return [opening, limit, ...describeLooks(looks)];
  }
  const { factor, levels, runs, tasks, margin, claim } = power;
  const opening = power.primary ? "The primary comparison" : "No primary comparison is locked. The first comparison";
  const size = `${count(runs[0], "run")} against ${formatThousands(runs[1])}${tasks > 0 ? `, on ${count(tasks, "task")}` : ""}`;
  const effects =
    power.kind === "paired"
      ? describePowerOverTasks(power, cannotBeSignificant)
      : describePowerOverRuns(power, cannotBeSignificant);
  // A locked margin or looks have their own figures, which take the place of those for one test of a difference.
  const hasOwnFigures = claim || (looks?.effects.length && !cannotBeSignificant);
  const [first, second] = levels.map((level) => `${factor}=${level}`);
  const question = claim && [
    `It asks whether ${first} is no worse than ${second} by more than ${claim.size}, where ${claim.better} is better.`,
    `The candidate is the first of "levels". If you mean to replace ${first} with ${second}, swap them.`,
  ];
  const caveat = runs[0] === runs[1] ? CAVEAT : `${CAVEAT} They treat both sides as having the smaller number of runs.`;
  return [
    `${opening}, ${first} against ${second}, has ${size}.`,
    ...(question ?? []),
    ...(hasOwnFigures ? [] : [limit, ...effects]),
    ...describeLooks(looks),
    ...describeMargin(margin, looks !== null),
    claim && !margin ? UNKNOWN_SPREAD : caveat,
  ];
}

function describeLooks(looks: Looks | null): string[] {
  if (looks === null) return [];
  const list = (numbers: number[]): string => formatNameList(numbers.map(String), numbers.length);
  return [
    `"run --grade" tests after ${list(looks.after)} ${looks.unit}s, at ${list(looks.levels)}, and stops at a clear answer.`,
    ...looks.effects.map(
      ({ p1, p2, power, share }) =>
        `If the true rates are ${p1} and ${p2}, the power is ${percent(power)}, and ${describeSaving(share)}.`,
    ),
  ];
}

function describeSaving(share: number): string {
  return `stopping early saves ${percent(1 - share)} of the runs on average`;
}

function describeMargin(margin: MarginForecast | null, hasLooks: boolean): string[] {
  if (margin === null) return [];
  const { rate, smallest, locked } = margin;
  const condition = `If both true rates are ${rate}`;
  if (smallest === null)
    return locked ? [`${condition}, this design is too small to show "no worse" at any margin.`] : [];
  const reach = `${condition}, the smallest margin at which "no worse" is shown 80% of the time is ${smallest.toFixed(2)}.`;
  if (locked === null) return [reach];
  const saving = hasLooks ? `, and ${describeSaving(locked.share)}` : "";
  const advice = locked.power < TARGET_POWER ? " Add tasks or repeats, or widen the margin." : "";
  return [reach, `At the locked margin of ${locked.size}, the power is ${percent(locked.power)}${saving}.${advice}`];
}

function describePrecision({ k, n, unit, low, high }: Precision): string {
  const [result, bound] =
    unit === "task"
      ? [count(n, "task"), " at the widest. More tasks would narrow the interval"]
      : [formatThousands(n), ""];
  const interval = `a 95% interval of ${formatRange(low, high)}${bound}`;
  return `With one arm there is no comparison. A result of ${formatThousands(k)} of ${result} would have ${interval}.`;
}

function describePowerOverRuns({ effects, tasks }: OverRuns, cannotBeSignificant: boolean): string[] {
  const lines = effects.flatMap(({ needed, ...effect }) => {
    return describeEffect(
      effect,
      needed && `${count(needed.runsPerSide, "run")} per side (repeats: ${needed.repeats})`,
      cannotBeSignificant,
    );
  });
  return tasks > 0
    ? [...lines, "The test applies to these tasks only, so more repeats help as much as more tasks."]
    : lines;
}

function describePowerOverTasks(
  { effects, smallestDifference, doubled }: OverTasks,
  cannotBeSignificant: boolean,
): string[] {
  const lines = effects.flatMap(({ needed, ...effect }) => {
    return describeEffect(effect, needed && `about ${count(needed.tasks, "task")}`, cannotBeSignificant);
  });
  const model =
    "The test treats the tasks as a sample of similar tasks, which differ in difficulty and in which side they favour.";
  if (cannotBeSignificant) {
    return [
      ...lines,
      'More repeats cannot help: add tasks, or set "analysis.unit: run" to draw conclusions about these tasks only.',
      model,
    ];
  }
  const { p1, p2, power, withTasks, withRepeats } = doubled;
  const advice =
    Math.abs(withTasks - withRepeats) < 0.03
      ? "More tasks and more repeats would help equally"
      : `More ${withTasks > withRepeats ? "tasks would help more than repeats" : "repeats would help more than tasks"}`;
  return [
    ...lines,
    ...(smallestDifference === null
      ? []
      : [`The smallest difference that would be detected 80% of the time is about ${smallestDifference.toFixed(2)}.`]),
    `${advice}. A difference of ${p1} against ${p2} would be detected ${percent(power)} of the time now,`,
    `${percent(withTasks)} with twice the tasks, and ${percent(withRepeats)} with twice the repeats.`,
    model,
  ];
}

/** `needed` is the sample size for 80% power. If no result can be significant, only that size is printed. */
function describeEffect(
  { p1, p2, power }: Omit<OverRuns["effects"][number], "needed">,
  needed: string | null,
  cannotBeSignificant: boolean,
): string[] {
  if (cannotBeSignificant)
    return needed ? [`If the true rates are ${p1} and ${p2}, you need ${needed} for 80% power.`] : [];
  const finding = `If the true rates are ${p1} and ${p2}, the test detects the difference ${percent(power)} of the time`;
  return [power >= TARGET_POWER || needed === null ? `${finding}.` : `${finding}. For 80%, you need ${needed}.`];
}

function percent(share: number): string {
  if (share < 0.01) return "under 1%";
  return `${share > 0.99 ? "over 99" : Math.round(share * 100)}%`;
}
