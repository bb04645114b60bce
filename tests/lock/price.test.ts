import { expect, test } from "vitest";
import { priceLines } from "../../src/cli/print/price.ts";
import { render } from "../../src/cli/text.ts";
import { lock } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { judgeModels } from "../support/judges.ts";
import { model, study } from "../support/study.ts";

const PRICE = { input: 10, output: 50, cache_read: 1 };
const base = { models: { m: model("anthropic", { price: PRICE }) }, repeats: 4, ending: "reply" };
const words = (n) => "word ".repeat(n).trim();
const judged = (price) => ({
  models: { ...base.models, ...judgeModels(["j"], price && { price }) },
  measures: { conclusions: { a: "It has a plan." }, judges: ["j"] },
});

async function priced(settings, files) {
  const { price, runs } = await lock(study({ ...base, ...settings }, files).file);
  return {
    ...price,
    text: priceLines(price, runs)
      .map((line) => render(line, false))
      .join("\n"),
  };
}

test("the floor counts each task's own first request, at the price of a cache read", async () => {
  const rows = [100, 1000].map((n) => JSON.stringify({ id: `t${n}`, text: words(n) })).join("\n");
  const settings = { mission: { template: "{{text}}" }, system: words(500), tasks: { file: "tasks.jsonl" } };
  const { floor, arms } = await priced(settings, { "tasks.jsonl": rows });
  expect(arms[0].tokens).toBe(4 * 0.8 * (100 + 500 + 1000 + 500));
  expect(floor).toBeCloseTo(0.00672, 10);
});

test("with looks, the floor counts only the runs up to the first look", async () => {
  const analysis = { primary: { measure: "ended", compare: "x" }, looks: [10, 40] };
  const settings = { mission: words(100), vary: { x: { a: {}, b: { system: "Hi" } } }, repeats: 40, analysis };
  const { arms, text } = await priced(settings);
  expect(arms[0].tokens).toBe(10 * 80);
  expect(text).toContain("each run up to the first look");
});

test.each([
  [{}, null, "none. Set `budget` for the whole study, or `limits.cost` for each run."],
  [{ limits: { cost: 2 } }, 8, "$8.00, if every run reaches its limits"],
  [{ limits: { cost: 2, total: { cost: 1 } } }, 4, "$4.00, if every run"],
  [{ limits: { tokens: 10_000 } }, 2, "$2.00, if every run"],
  [{ limits: { cost: 2 }, budget: 5 }, 5, "the budget may stop the study early"],
  [{ limits: { cost: 2 }, budget: 50 }, 8, "The budget of $50.00 covers those."],
  [{ limits: { cost: 2 }, partners: { critic: { model: "m", mission: "Object." } }, ending: "tool" }, null, "none."],
  [{ limits: { cost: 2 }, ...judged(PRICE) }, null, "judges have no limit. Set `budget`."],
  [{ limits: { cost: 2 }, budget: 50, ...judged(PRICE) }, 50, "$50.00, the budget"],
  [{ budget: 50, ...judged(null) }, null, "No price is known for j."],
  [{ models: { m: model("anthropic", { price: { input: 0, output: 0 } }) } }, 0, "every model is free"],
])(
  "the ceiling comes from the limits or the budget, whichever covers every model (%#)",
  async (settings, ceiling, text) => {
    expect(await priced(settings)).toMatchObject({ ceiling, text: expect.stringContaining(text) });
  },
);

test("an unknown price is said, and is not taken as zero", async () => {
  const models = { ...base.models, other: model() };
  const some = await priced({ models, model: undefined, vary: { model: ["m", "other"] }, limits: { tokens: 1000 } });
  expect(some).toMatchObject({
    ceiling: null,
    unpriced: ["other"],
    arms: [{ limit: 0.2 }, { floor: null, limit: null }],
  });
  expect(some.text).toContain("plus an unknown amount for 1 arm");
  const { file } = study();
  expect((await cli(["lock", file])).stdout).toMatch(/floor +unknown\n.*\n +No price is known for m\./);
  expect((await cli(["lock", file, "--json"])).json().price).toMatchObject({ floor: null, ceiling: null });
});
