import fc from "fast-check";
import { expect, test } from "vitest";
import { fisherPower, sequentialPower } from "../../src/stats/index.ts";

test.each([
  [[5, 10, 15], [0.005, 0.005, 0.04], 0.85, 0.15, 0.9725802327056375, 12.719909245586875],
  [[10, 20], [0.01, 0.04], 0.4, 0.4, 0.016820590204008893, 19.97895677009862],
  [[10, 20, 30], [0.005, 0.005, 0.04], 0.7, 0.3, 0.8392840996651042, 26.33341832060498],
])("looks at %j give the reference power and size", (looks, levels, p1, p2, power, expectedN) => {
  expect(sequentialPower({ looks, levels, p1, p2 })).toEqual({
    power: expect.closeTo(power, 10),
    expectedN: expect.closeTo(expectedN, 10),
  });
});

test("one look has the power of Fisher's test, and more looks keep the sum of their levels", () => {
  const rate = fc.integer({ min: 0, max: 20 }).map((step) => step / 20);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 60 }), rate, rate, (n, p1, p2) => {
      const once = sequentialPower({ looks: [n], levels: [0.05], p1, p2 });
      expect(once.power).toBeCloseTo(fisherPower({ nPerArm: n, p1, p2 }).power, 9);
      const levels = [0.005, 0.005, 0.04];
      expect(sequentialPower({ looks: [n, 2 * n, 3 * n], levels, p1, p2: p1 }).power).toBeLessThanOrEqual(0.05);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("looks out of order, or without a level each, are refused", () => {
  expect(() => sequentialPower({ looks: [8, 4], levels: [0.01, 0.04], p1: 0.5, p2: 0.1 })).toThrow("more runs");
  expect(() => sequentialPower({ looks: [4, 8], levels: [0.05], p1: 0.5, p2: 0.1 })).toThrow("one level for each");
});
