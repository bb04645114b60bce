import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { doctor } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { model, study } from "../support/study.ts";
import { refusing, vendor } from "../support/vendor.ts";

const CALL = { calls: [{ name: "get_time", input: { city: "Paris" } }] };
const checkModels = async (settings, env = {}) => {
  const { checks } = await doctor(study(settings).file, { live: true, env });
  return checks.filter(({ kind }) => kind === "model");
};

test("each model gets one call with a tool, and the command prints who answered and the cost", async () => {
  const server = await vendor(() => ({ ...CALL, model: "model-1-2026-10", usage: { input: 1000, output: 100 } }));
  const price = { input: 3, output: 10 };
  const models = { a: server.model("anthropic", { price }), b: server.model("openai-responses") };
  const { file, folder } = study({ models, model: undefined, vary: { model: ["a", "b"], system: ["One.", "Two."] } });
  await doctor(file);
  expect(server.hits).toEqual([]);
  const { code, stdout } = await cli(["doctor", file, "--live"]);
  expect(stdout).toMatch(/ok +model +a +answered by model-1-2026-10; tool call parsed; cost \$0\.0040\n/);
  expect(stdout).toMatch(/ok +model +b +answered by model-1-2026-10; tool call parsed; cost unknown \(no price\)\n/);
  expect([code, server.hits.length, readdirSync(folder)]).toEqual([0, 2, ["experiment.yaml"]]);
});

test("a model of the Gemini API is tried too", async () => {
  const server = await vendor(() => CALL);
  const checks = await checkModels({ agent: "gemini-cli", models: { m: server.model("gemini") } });
  expect(checks).toMatchObject([{ state: "ok", trial: { call: "parsed" } }]);
});

const error = (status, message) => ({ instead: refusing(status, { error: { message } }) });

test.each([
  ["a wrong key", error(401, "Incorrect API key."), /key in KEY was refused/],
  ["an unknown id", error(404, "The model does not exist."), /does not know the model model-1/],
  ["a rejected setting", error(400, "temperature is not supported"), /rejected the first request.*temperature/],
  ["an overload", error(529, "Overloaded"), /try again.*answered 529/],
  ["a call as text", { text: '<tool_call>{"name":"get_time","arguments":{}}</tool_call>' }, /left as text.*--jinja/s],
  ["no call", { text: "It is noon." }, /no tool call.*tools would not work/s],
])("%s fails with a message that gives the remedy", async (_name, line, detail) => {
  const server = await vendor(() => line);
  const checks = await checkModels({ models: { m: server.model("openai-chat", { key_env: "KEY" }) } }, { KEY: "none" });
  expect(checks).toMatchObject([{ name: "m", state: "failed", detail: expect.stringMatching(detail) }]);
  expect(server.hits).toHaveLength(1);
});

test("a judge needs no tools, and one model's fault does not hide the others", async () => {
  const server = await vendor(({ tools }) => (tools.length > 0 ? error(400, "No tools here.") : { text: "Noon." }));
  const models = { m: model("anthropic", { key_env: "KEY" }), j: server.model("openai-chat", { family: "beta" }) };
  const measures = { judges: ["j"], behaviours: { rude: "Is rude." } };
  expect(await checkModels({ models, measures })).toMatchObject([
    { name: "m", state: "failed", detail: expect.stringContaining("No key is set in KEY") },
    { name: "j", state: "ok", trial: { call: "none" } },
  ]);
});

test("--live needs an experiment file, and lock suggests the command", async () => {
  await expect(doctor(undefined, { live: true })).rejects.toThrow("needs an experiment file");
  const { stdout } = await cli(["lock", "experiment.yaml"], { cwd: study().folder });
  expect(stdout).toContain("pinspect doctor experiment.yaml --live");
});
