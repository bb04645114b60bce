// A provider that stays down stops the command, and costs no run an attempt.
import { expect, test } from "vitest";
import { report, run, verify } from "../../src/index.ts";
import { model, ran } from "../support/study.ts";
import { AFTER_CONTENT, refusing, vendor } from "../support/vendor.ts";

const END = { end: {} };
const retry = { tries: 2, attempts: 1, interruptions: 1 };

test.each([
  ["503", refusing(503, { error: { message: "Unavailable." } })],
  ["500", refusing(500, { error: { message: "Internal error." } })],
  ["streams that break after content", AFTER_CONTENT["a cut after content"]],
  ["dropped connections", ({ response }) => response.destroy()],
])("an outage with %s stops each command that meets it, and the study ends once it is over", async (_name, fault) => {
  let isDown = true;
  const server = await vendor(() => (isDown ? { instead: fault } : END));
  const { result, file, out } = await ran({ models: { m: server.model("openai-chat") }, repeats: 3, retry }, null, {
    jobs: 2,
  });
  expect(result.runs.map(({ history }) => history).sort()).toEqual([[], ["interrupted"], ["interrupted"]]);
  for (let command = 0; command < 3; command++) expect((await run(file, { out })).stopped).toBe("outage");
  isDown = false;
  expect(await run(file, { out })).toMatchObject({ stopped: null, arms: [{ ends: { tool: 3 } }] });
  expect((await verify(out)).findings).toEqual([]);
});

test("an outage of the partner's model uses up no attempt either, and the replaced attempt is reported", async () => {
  let isDown = true;
  const script = (scene) =>
    scene.model === "model-2" && isDown
      ? { error: { status: 503 } }
      : { text: "A plan.", ...(scene.model === "model-1" && END) };
  const models = { m: model(), c: model("anthropic", { id: "model-2" }) };
  const { result, file, out } = await ran(
    { models, partners: { critic: { model: "c", mission: "Review." } }, retry },
    script,
  );
  expect(result).toMatchObject({ stopped: "outage", runs: [{ end: null }] });
  isDown = false;
  expect((await run(file, { out, script })).runs).toMatchObject([{ history: ["interrupted", "tool"] }]);
  expect((await verify(out)).findings).toEqual([]);
  expect((await report(out)).arms[0].retries).toEqual({ replies: 0, attempts: 1, runs: 1 });
});

test("a request on which the server always fails does not keep the study from ending", async () => {
  const script = ({ step, blocks }) =>
    step === 1 ? { shell: "true" } : blocks.some(({ text }) => text === "Odd.") ? { error: { status: 500 } } : END;
  const vary = { case: { odd: { mission: "Odd." }, plain: { mission: "Plain." } } };
  const { result, file, out } = await ran({ vary, repeats: 1, retry }, script, { jobs: 1 });
  expect(result.stopped).toBe("outage");
  const { stopped, runs } = await run(file, { out, script, jobs: 1 });
  expect([stopped, runs.map(({ history }) => history)]).toEqual([null, [["interrupted", "error"], ["tool"]]]);
});

test("an agent that stops waiting for the gateway's retries has not crashed", async () => {
  const agent = `fetch(process.env.AGENT_BASE_URL + "/chat/completions", {
    method: "POST", signal: AbortSignal.timeout(4000),
    body: JSON.stringify({ model: process.env.AGENT_MODEL, stream: true, messages: [{ role: "user", content: require("fs").readFileSync(0, "utf8") }] }),
  }).then((response) => response.text())`;
  const faults = [refusing(429, { error: { message: "Slow down." } }, { "retry-after": "6" })];
  const server = await vendor(() => ({ text: "Done.", instead: faults.shift() }));
  const settings = {
    models: { m: server.model("openai-chat") },
    agent: { command: ["node", "-e", agent] },
    ending: "reply",
  };
  const { runs, out } = await ran(settings, null);
  expect(runs).toMatchObject([{ history: ["error", "reply"] }]);
  expect((await verify(out)).findings).toEqual([]);
});
