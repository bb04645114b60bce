import { expect, test } from "vitest";
import { formatRange, formatShare } from "../../src/report/figures.ts";

test("rounding never turns a share into 0 or 1", () => {
  const shown = [0, 0.0004, 0.004, 0.25, 0.996, 0.9996, 1, 1 - 1e-12, -1e-12, 1.001].map(formatShare);
  expect(shown).toEqual(["0.00", "0.0004", "0.004", "0.25", "0.996", "0.9996", "1.00", "1.00", "0.00", "1.00"]);
  expect(formatRange(0.9962, 1)).toBe("0.996 to 1.00");
});
