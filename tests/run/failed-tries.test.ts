// A try that fails is paid for and counted, but it is never the subject's work.
import { expect, test } from "vitest";
import { report, verify } from "../../src/index.ts";
import { dataEvent } from "../../src/wire/scripted.ts";
import { ran } from "../support/study.ts";
import { afterOpening, refusing, sse, streamError, vendor } from "../support/vendor.ts";

/** Runs one step and the end, after the faults have been played. Each whole reply costs ten cents. */
async function afterFaults(api, faults, settings = {}) {
  const server = await vendor(({ step }) => ({
    ...(step === 1 ? { shell: "true" } : { end: {} }),
    reasoning: "Hm.",
    usage: { input: 100_000, output: 1 },
    instead: step === 2 ? faults.shift() : undefined,
  }));
  const models = { m: server.model(api, { price: { input: 1, output: 0 } }) };
  const { out, runs } = await ran({ models, ...settings });
  expect((await verify(out)).findings).toEqual([]);
  return { out, history: runs[0].history, tally: runs[0].tallies[0] };
}

const stream =
  (...events) =>
  ({ response }) =>
    sse(response).end(events.map((event) => dataEvent(event)).join(""));
const chunk = (delta, more) => ({ choices: [{ index: 0, delta }], ...more });
const FAILURE = { error: { code: 502, message: "Upstream error" } };
const afterFirstBlockOpens = afterOpening((call) => {
  call.response.write(call.rest.find((event) => /content_block_start|output_item\.added/.test(event)));
  streamError("api_error", "Internal server error")(call);
});

test.each([
  ["anthropic", afterFirstBlockOpens],
  ["openai-responses", afterFirstBlockOpens],
  ["openai-chat", stream(chunk({ content: "" }, { ...FAILURE, usage: { prompt_tokens: 9, completion_tokens: 900 } }))],
  ["gemini", stream({ usageMetadata: { promptTokenCount: 9, thoughtsTokenCount: 900 } }, FAILURE)],
])("with %s, a reply that fails during hidden reasoning is discarded at an unknown cost", async (api, fault) => {
  const { tally } = await afterFaults(api, [fault]);
  expect(tally).toMatchObject({ discardedReplies: 1, unmetered: 1, cost: null, withoutRetries: { cost: 0.2 } });
});

test("a router's bill after an error is paid, but counts towards neither the limit nor the measure", async () => {
  const bill = { choices: [], usage: { prompt_tokens: 9, completion_tokens: 5, cost: 1 } };
  const fault = stream(chunk({ content: "Let me" }), FAILURE, bill);
  const settings = { limits: { cost: 0.5 }, messages: ["Again."] };
  const { out, history, tally } = await afterFaults("openai-chat", [fault], settings);
  expect([history, tally.cost]).toEqual([["tool"], 1.3]);
  expect((await report(out)).arms[0].tallies.find(({ id }) => id === "cost").mean).toBeCloseTo(0.3);
});

test.each([
  [2, "tool"],
  [3, "crashed"],
])("a run whose call %i hosts of a router reject ends as %s", async (times, end) => {
  const error = { code: 400, message: "Provider returned error", metadata: { raw: "Internal error, try again" } };
  const fault = refusing(400, { error }, { "retry-after-ms": "1" });
  expect((await afterFaults("openai-chat", Array(times).fill(fault))).history).toEqual([end]);
});

test("a call that is blocked before any reply costs nothing, even without a price", async () => {
  const error = { code: 403, message: "flagged", metadata: { reasons: ["x"] } };
  const server = await vendor(() => ({ instead: refusing(403, { error }) }));
  const { runs } = await ran({ models: { m: server.model("openai-chat") } });
  expect(runs).toMatchObject([{ end: "blocked", tallies: [{ cost: 0 }] }]);
});
