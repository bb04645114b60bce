// The parts of the first screen that depend on what a real record stores.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { exportLabels, importLabels, report, verify } from "../../src/index.ts";
import { graded, idea, judgedStudy } from "../support/judges.ts";
import { model, ran, scratch } from "../support/study.ts";

test("the uncached cost uses the price of each call, and verifies", async () => {
  const price = { input: 10, output: 0, cache_read: 1 };
  const models = { m: model("openai-chat", { price }) };
  const usage = { input: 10_000, output: 5, cacheRead: 9000 };
  const { out } = await ran({ models, model: "m", shell: false, ending: "reply", repeats: 1 }, () => ({
    text: "Done.",
    usage,
  }));
  const [arm] = (await report(out)).costs.arms;
  expect([arm.cost.value, arm.uncached.value]).toEqual([0.019, 0.1]);
  expect((await verify(out)).ok).toBe(true);
});

describe("a rate is corrected only by labels that are a random draw", () => {
  let out;
  beforeAll(async () => {
    let runs = 0;
    const settings = judgedStudy(["rest"], { shell: false, ending: "reply", repeats: 24 });
    ({ out } = await graded(settings, () => (runs++ % 2 === 0 ? idea("rest") : "No idea at all.")));
  });

  /** Labels the rows that `choose` picks from a new sheet as present. */
  async function correctWith(options, choose = (ids) => ids) {
    const file = join(scratch(), "labels.csv");
    await exportLabels(out, { out: file, ...options });
    const ids = choose(readFileSync(file, "utf8").match(/cell-\w+/g));
    writeFileSync(file, ["id,label", ...ids.map((id) => `${id},present`)].join("\n"));
    await importLabels(out, file);
    return (await report(out)).corrections[0];
  }

  test("a whole sample, or the top rows of a sheet or sample", async () => {
    expect(await correctWith({ sample: 12 })).toMatchObject({ withheld: null, labelled: 12, rate: 1 });
    expect(await correctWith({}, (ids) => ids.slice(0, 12))).toMatchObject({ withheld: null, rate: 1 });
    expect(await correctWith({ sample: 18 }, (ids) => ids.slice(0, 12))).toMatchObject({ withheld: null, rate: 1 });
  });

  test("not rows that the user picked, a sample with another seed, or a handful", async () => {
    const withheld = { withheld: "not-random", rate: null, arms: [{ rate: null }] };
    expect(await correctWith({}, (ids) => ids.filter((_, row) => row % 2 === 1))).toMatchObject(withheld);
    expect(await correctWith({ sample: 12, seed: 99 })).toMatchObject(withheld);
    expect(await correctWith({ sample: 4 })).toMatchObject({ withheld: "too-few", rate: null });
  });
});
