// The keys of a JSON Schema reach the model in their written order, and the lock fixes that order.
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonical, sha256 } from "../../src/base/hash.ts";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { keyOrdersOf, withKeyOrders } from "../../src/format/key-order.ts";
import { lockPathOf } from "../../src/format/lock.ts";
import { amend, grade, lock, run, verify } from "../../src/index.ts";
import { forked } from "../fork/support.ts";
import { judgeModels, scriptedJudge } from "../support/judges.ts";
import { requestBodies } from "../support/requests.ts";
import { eventsOf, model, ran, study } from "../support/study.ts";

function schemaWithKeys(...names) {
  const properties = Object.fromEntries(names.map((name) => [name, { type: "string", description: "A text." }]));
  return { required: names, type: "object", properties };
}

const THINK_FIRST = schemaWithKeys("reasoning", "answer");
const ANSWER_FIRST = { ...schemaWithKeys("answer", "reasoning"), required: THINK_FIRST.required };
const withTool = (input) => ({ tools: { submit: { description: "Hands in.", result: "Done.", input } } });
const responseFormat = (schema) => ({
  response_format: { type: "json_schema", json_schema: { name: "reply", schema } },
});
const withFormat = (schema) => ({ models: { m: model("openai-chat", { settings: responseFormat(schema) }) } });
const firstBody = (out, id) => requestBodies(eventsOf(out, id))[0];
const reply = () => "Fine.";

test.each(["anthropic", "openai-chat", "openai-responses", "gemini"])(
  "%s is sent a tool's schema as written",
  async (api) => {
    const { out } = await ran({ models: { m: model(api) }, ending: "reply", ...withTool(THINK_FIRST) }, reply);
    expect(firstBody(out)).toContain(JSON.stringify(THINK_FIRST));
  },
);

test.each([
  ["a tool", withTool, "tools.submit.input.properties"],
  ["a model's settings", withFormat, "models.m.settings.response_format.json_schema.schema.properties"],
])("the order in %s is a treatment, and is fixed by the lock", async (_, settingsWith, path) => {
  const vary = { order: { think: {}, answer: settingsWith(ANSWER_FIRST) } };
  const settings = { ending: "reply", vary, ...settingsWith(THINK_FIRST) };
  const { out, file } = await ran(settings, reply);
  expect(firstBody(out, "think-1")).toContain(JSON.stringify(THINK_FIRST));
  expect(firstBody(out, "answer-1")).toContain(JSON.stringify(ANSWER_FIRST));
  expect((await verify(out)).findings).toEqual([]);
  expect((await lock(file)).written).toBe(false);

  writeFileSync(file, readFileSync(study({ ...settings, ...settingsWith(ANSWER_FIRST) }).file));
  const difference = `${path}: the order was reasoning, answer, now answer, reasoning`;
  await expect(run(file, { out, script: reply })).rejects.toThrow(difference);
  await expect(amend(out, file, { reason: "Reordered." })).rejects.toThrow(difference);
});

test("the order of the request fields themselves is not fixed", () => {
  const sourceWith = (settings) =>
    readExperiment(study({ models: { m: model("anthropic", { settings }) } }).file).source;
  expect(sourceDifferences(sourceWith({ top_k: 1, top_p: 1 }), sourceWith({ top_p: 1, top_k: 1 }))).toEqual([]);
});

test("a lock that lists no key orders matches its file and sends the default order", async () => {
  const { file, out } = study({ ending: "reply", ...withTool(THINK_FIRST) });
  await lock(file);
  const { digest: _digest, keyOrders: _keyOrders, ...body } = JSON.parse(readFileSync(lockPathOf(file), "utf8"));
  writeFileSync(lockPathOf(file), canonical({ ...body, digest: sha256(canonical(body)) }));
  await run(file, { out, script: reply });
  expect(firstBody(out)).toContain(JSON.stringify({ type: "object", ...JSON.parse(canonical(THINK_FIRST)) }));
});

test("a fork and an added arm keep the written order", async () => {
  const script = ({ step }) => (step === 1 ? { shell: "true" } : "Fine.");
  const settings = { ending: "reply", vary: { order: { think: withTool(THINK_FIRST) } } };
  const { out, file } = await ran(settings, script);
  const child = await forked(out, { at: 1, run: "think-1" }, script);
  expect(requestBodies(eventsOf(child.out)).at(-1)).toContain(JSON.stringify(THINK_FIRST));

  settings.vary.order.answer = withTool(ANSWER_FIRST);
  writeFileSync(file, readFileSync(study(settings).file));
  await amend(out, file, { reason: "The other order." });
  await run(file, { out, script });
  expect(firstBody(out, "answer-1")).toContain(JSON.stringify(ANSWER_FIRST));
});

test("a judge is asked for id, label, quote and reason in that order", async () => {
  const models = { m: model(), ...judgeModels(["j1"], { structured_output: true }) };
  const measures = { judges: ["j1"], conclusions: { fine: "Fine." } };
  const { out } = await ran({ ending: "reply", models, measures }, reply);
  await grade(out, { script: scriptedJudge(), env: {} });
  const { log } = eventsOf(out, "", 0, "ledger.jsonl").find(({ work }) => work?.kind === "judge");
  const [body] = requestBodies(eventsOf(out, "", 0, log));
  const { verdicts } = JSON.parse(body).response_format.json_schema.schema.properties;
  expect(Object.keys(verdicts.items.properties)).toEqual(["id", "label", "quote", "reason"]);
});

test("a numbered property that cannot keep its place is refused", () => {
  const { file } = study(withTool({ properties: new Map(Object.entries({ reasoning: {} })).set("1", {}) }));
  expect(() => readExperiment(file).plan()).toThrow(/input\.properties: The property "1" would not be sent/);
});

test("any schema has the same text after being restored from canonical JSON and its key orders", () => {
  const key = fc.constantFrom("type", "input", "settings", "models", "properties", "b", "a", "10", "2", "$ref");
  const { map } = fc.letrec((tie) => ({
    map: fc.array(fc.tuple(key, tie("value")), { maxLength: 4 }).map(Object.fromEntries),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, "x"),
      tie("map"),
      fc.array(tie("value"), { maxLength: 2 }),
    ),
  }));
  const property = fc.property(map, map, (input, field) => {
    const written = { models: { input: { settings: { field } } }, tools: [{ input }] };
    const restored = withKeyOrders(JSON.parse(canonical(written)), keyOrdersOf(written));
    expect(JSON.stringify(restored)).toBe(JSON.stringify(written));
  });
  fc.assert(property, { seed: 21, numRuns: 300 });
});
