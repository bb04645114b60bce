// A format 1 record, made once with the scripted model. Every later build must verify it and read the same results.
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { report, status, told, verify } from "../../src/index.ts";

const RECORD = packagePath("tests/fixtures/record");
const fingerprint = "0b6d764f1982663f0dce4e67cd7fc7fcd9cc6eda7fc82a8bd537ced7e9b99d05";
const seal = "bb12dcf4258effd4c9ed36d77b83b3fe4cdf2ff42df8844a41cc844447e16c17";

test("a released format 1 record verifies with no findings", async () => {
  expect(await verify(RECORD, { fingerprint, seal })).toMatchObject({
    findings: [],
    state: "sealed",
    checked: { runs: 3, ended: 3, attempts: 3, events: 84, requests: 25, blobs: 5 },
  });
});

test("a released format 1 record gives the same ends, sources and grades as in its release", async () => {
  expect((await status(RECORD)).runs.map(({ id, end, turns }) => [id, end, turns])).toEqual([
    ["alone-1", "tool", 2],
    ["critic-1", "marker", 2],
    ["program-1", "tool", 2],
  ]);
  const { blocks } = await told(RECORD, "critic-1");
  expect(blocks.map(({ source }) => source).join(" ")).toBe("lock lock lock model model tool model relay");
  expect(await report(RECORD)).toMatchObject({
    scripted: true,
    measures: [
      { id: "rest", k: 3, n: 3 },
      { id: "diet", k: 0, n: 3 },
      { id: "has-plan", k: 3, n: 3 },
    ],
    amendments: [{ reason: "Reworded one item." }],
  });
});
