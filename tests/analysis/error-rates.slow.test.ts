// The error rates of margins and looks, in seeded simulations. docs/reference/statistics.md quotes these settings.
import { expect, test } from "vitest";
import { computePower } from "../../src/stats/power.ts";
import { planted } from "../report/planted.ts";
import { design, isNoWorse, isSignificant, meanShare, shareOf, simulate } from "./simulate.ts";

const STUDIES = 1000;
const SCORE = { run: "score", type: "number", range: [0, 1] };

test.each([
  [{ repeats: 40 }, 0.8],
  [{ repeats: 40 }, 1],
  [{ tasks: 30, repeats: 3 }, 0.6],
  [{ tasks: 22 }, 1],
  [{ tasks: 20, repeats: 2, unit: "run" }, 0.9],
  [{ tasks: 22, check: SCORE }, 1],
  [{ repeats: 22, check: SCORE }, 1],
  [{ tasks: 60, looks: [20, 40, 60] }, 0.9],
  [{ repeats: 60, looks: [20, 40, 60] }, 0.7],
])("at the margin, at most 5%% of studies claim no worse: %j at a rate of %f", (settings, rate) => {
  const studies = simulate({ ...settings, margin: 0.15 }, { a: rate - 0.15, b: rate }, STUDIES);
  expect(shareOf(studies, isNoWorse)).toBeLessThanOrEqual(0.05);
  expect(shareOf(studies, ({ margin }) => margin.verdict === "worse")).toBeLessThanOrEqual(0.05);
});

test.each([
  { repeats: 48, looks: [16, 32, 48] },
  { tasks: 48, repeats: 2, looks: [16, 32, 48] },
  { tasks: 8, repeats: 6, unit: "run", looks: [2, 4, 6] },
])("with three looks and no effect, at most 5%% of studies find one: %j", (settings) => {
  expect(shareOf(simulate(settings, { a: 0.5, b: 0.5 }, STUDIES), isSignificant)).toBeLessThanOrEqual(0.05);
});

test.each([
  { repeats: 48, looks: [16, 32, 48] },
  { tasks: 48, repeats: 2, looks: [16, 32, 48] },
])("a large effect is found with about half of the runs, as lock predicts: %j", (settings) => {
  const studies = simulate(settings, { a: 0.8, b: 0.2 }, STUDIES / 2);
  const { looks } = computePower(planted(...design(settings, { check: () => "pass" }))[0].design);
  expect(shareOf(studies, isSignificant)).toBeGreaterThan(0.98);
  expect(meanShare(studies)).toBeLessThan(0.55);
  expect(Math.abs(meanShare(studies) - looks.effects.find(({ p1 }) => p1 === 0.8).share)).toBeLessThan(0.03);
});

test.each([{ repeats: 100 }, { tasks: 60, repeats: 3, looks: [30, 60] }])(
  "the smallest margin that lock prints is shown in about 80%% of studies: %j",
  (settings) => {
    const { smallest } = computePower(planted(...design(settings, { check: () => "pass" }))[0].design).margin;
    const power = shareOf(simulate({ ...settings, margin: smallest }, { a: 0.6, b: 0.6 }, STUDIES / 2), isNoWorse);
    expect(power).toBeGreaterThan(0.75);
    expect(power).toBeLessThan(0.9);
  },
);
