import fc from "fast-check";
import { expect, test } from "vitest";
import { fisherPower, sequentialPower } from "../../src/stats/index.ts";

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
