import { expect, test } from "vitest";
import { lock, run } from "../../src/index.ts";
import { study } from "../support/study.ts";

test("the built-in script calls a tool with the arguments that each arm's schema requires", async () => {
  const requiring = (name) => ({
    tools: {
      refund: {
        description: "Refunds an order.",
        input: { type: "object", properties: { [name]: { type: "string" } }, required: [name] },
        result: "Refunded.",
      },
    },
  });
  const { file, out } = study({ vary: { schema: { order: requiring("order"), invoice: requiring("invoice") } } });
  await lock(file);
  const { runs } = await run(file, { out, scripted: true, env: {} });
  expect(runs.map(({ tallies: [{ called, invalidCalls }] }) => [called, invalidCalls])).toEqual([
    [["refund"], 0],
    [["refund"], 0],
  ]);
});
