import { expect, test } from "vitest";
import { plantedReport, twoArms } from "./planted.ts";

const settings = twoArms(12, { vary: { model: ["a", "b"], network: ["offline", "open"] } });
/** The measure is not observable in most runs of `a` offline and of `b` online. */
const isLost = ({ model, network, repeat }) => repeat > 2 && (model === "a") === (network === "offline");
const primaryWith = (label) => plantedReport(settings, { label }).comparisons[0];

test("a difference that is caused by an unequal mix of a pooled factor is inconclusive", () => {
  const primary = primaryWith((run) => (isLost(run) ? "not-observable" : run.network === "open"));
  expect(primary.p).toBeLessThan(0.001);
  expect(primary.verdict).toBe("inconclusive");
  expect(primary.sentence).toMatch(
    /different mix of them. Within those levels, the difference is 0.00 .*verdict is inconclusive/,
  );
});

test("a difference that holds within every level of a pooled factor is significant", () => {
  expect(primaryWith((run) => (isLost(run) ? "not-observable" : run.model === "a")).verdict).toBe("higher");
  expect(primaryWith(({ model }) => model === "a").sentence).toMatch(/counts as noise/);
});
