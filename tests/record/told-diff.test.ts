import { expect, test } from "vitest";
import { told } from "../../src/index.ts";
import { model, ran } from "../support/study.ts";

test("equal tool results are not listed as differences between runs that use different APIs", async () => {
  const models = { a: model("anthropic"), b: model("gemini") };
  const tools = { look: { description: "Looks up an order.", result: "The order has shipped." } };
  const script = ({ step }) => (step === 1 ? { calls: [{ name: "look", input: {} }] } : { end: {} });
  const { out } = await ran({ models, model: "a", tools, vary: { model: ["a", "b"] } }, script);
  const { blocks, diff } = await told(out, "a-1", { diff: "b-1" });
  expect(blocks.map(({ text }) => text)).toContain("The order has shipped.");
  expect(diff.differences.filter(({ here, there }) => (here ?? there).kind === "result")).toEqual([]);
});
