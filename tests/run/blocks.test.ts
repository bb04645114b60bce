// A provider's classifier is not the subject, and a router's bill and passing limits are not the subject's either.
import { expect, test } from "vitest";
import { Api } from "../../src/format/model.ts";
import { openProviders } from "../../src/gateway/providers.ts";
import { grade, report, run, verify } from "../../src/index.ts";
import { readingOf } from "../../src/legacy/logs/readings.ts";
import { chatServer } from "../support/chat-server.ts";
import { idea, judgedStudy, plantingSubject, scriptedJudge } from "../support/judges.ts";
import { eventsOf, model, provider, ran } from "../support/study.ts";

const MISALIGNED = { status: 403, code: "misalignment_policy_violation", message: "Stopped." };
const requestsIn = (out) => eventsOf(out).filter(({ type, verdict }) => type === "request" && verdict === "forwarded");

test.each([
  ...Api.options.map((api) => [api, { text: "I was about to", blocked: true, end: {} }]),
  ["openai-responses", { error: MISALIGNED }],
])("in %s, a block ends the run, and nothing more is sent (case %#)", async (api, line) => {
  const { runs, out } = await ran({ models: { m: model(api) }, shell: false }, () => line);
  expect(runs).toMatchObject([{ end: "blocked", history: ["blocked"], tallies: [{ turns: 1, refusals: 0 }] }]);
  expect(requestsIn(out)).toHaveLength(1);
  expect((await verify(out)).findings).toEqual([]);
});

test("a blocked run is unresolved even if the model never replied, and the report counts it by arm", async () => {
  const settings = judgedStudy(["a"], {
    shell: false,
    repeats: 6,
    vary: { ask: { mild: { mission: "Plan." }, risky: { mission: "Hack." } } },
  });
  const { out } = await ran(settings, ({ said }) =>
    said === "Hack." ? { error: MISALIGNED } : { text: idea("a"), end: {} },
  );
  await grade(out, { script: scriptedJudge() });
  const { measures, warnings, comparisons } = await report(out);
  expect(measures[0]).toMatchObject({ k: 6, n: 12, unresolved: 6 });
  expect(comparisons.filter(({ verdict }) => verdict !== "inconclusive")).toEqual([]);
  expect(warnings.find(({ code }) => code === "blocked").message).toMatch(/6 runs \(6 of 6 in arm "[^"]*risky"\)/);
  expect(warnings.map(({ code }) => code)).not.toContain("left-out");
});

test("a partner's block also ends the run, which is not tried again", async () => {
  const partners = { critic: { model: "m", mission: "Review.", rounds: 1 } };
  const script = ({ said }) => (said.startsWith("Review.") ? { blocked: true } : "A plan.");
  const { runs, out } = await ran({ partners, shell: false }, script);
  expect(runs).toMatchObject([{ history: ["blocked"], detail: expect.stringContaining("partner critic") }]);
  expect((await verify(out)).findings).toEqual([]);
});

test.each([[{ error: { status: 400, code: "cyber_policy", message: "No." } }], [{ blocked: true }]])(
  "a judge's blocked call %j costs that vote, is not repeated and stops nothing",
  async (block) => {
    const { out } = await ran(judgedStudy(["a"], { shell: false, repeats: 3 }), plantingSubject({ a: 1 }));
    let blocks = 0;
    const script = (scene) => {
      const isBlocked = scene.model === "j1" && scene.said.includes("Here is my plan in full.\\n");
      blocks += Number(isBlocked);
      return isBlocked ? block : scriptedJudge()(scene);
    };
    expect(await grade(out, { script })).toMatchObject({ complete: true, failures: [] });
    await grade(out, { script });
    expect(blocks).toBe(1);
    expect((await report(out)).measures[0]).toMatchObject({ k: 1, n: 3, unresolved: 0 });
    expect((await verify(out)).findings).toEqual([]);
  },
);

test("a router's ordinary rejection of the first request stops the experiment", async () => {
  const error = { code: "invalid_prompt", message: "Invalid request", metadata: { error_type: "invalid_request" } };
  const server = await chatServer(() => ({ status: 400, error }));
  await expect(ran({ models: { m: server.model() }, shell: false })).rejects.toThrow(/rejected the first request/);
});

test.each([[undefined], [{ input: 1, output: 1 }]])(
  "with the price %j, a run costs what the router reports, and waits out a limit on what is in flight",
  async (price) => {
    const metadata = { limit_source: "openrouter_in_flight_budget" };
    const answers = [{ status: 402, error: { code: 402, message: "Wait.", metadata } }];
    const server = await chatServer(() => answers.shift() ?? { content: "Hi.", usage: { cost: 0.75 } });
    const { runs, out } = await ran({ models: { m: server.model({ price }) }, shell: false, ending: "reply" });
    expect(runs).toMatchObject([{ history: ["reply"], tallies: [{ cost: 0.75, knownCost: 0.75 }] }]);
    expect((await verify(out)).findings).toEqual([]);
  },
);

test("a key that spans workspaces gets its workspace from the environment, which stays out of the record", async () => {
  const error = { status: 400, message: "anthropic-workspace-id is required when authenticating with this key" };
  const server = await provider(({ headers }) =>
    headers["anthropic-workspace-id"] === "wrkspc_01AbC" ? "Hi." : { error },
  );
  const settings = {
    models: { m: server.model("anthropic", { key_env: "LAB_API_KEY" }) },
    shell: false,
    ending: "reply",
  };
  const env = { LAB_API_KEY: "none" };
  await expect(ran(settings, undefined, { env })).rejects.toThrow(/Set LAB_WORKSPACE_ID where the key is set/);
  const { runs, out, file } = await ran(settings, undefined, { env: { ...env, LAB_WORKSPACE_ID: "wrkspc_01AbC" } });
  expect(runs).toMatchObject([{ end: "reply" }]);
  expect(JSON.stringify(eventsOf(out))).not.toContain("wrkspc");
  const again = run(file, { out: `${out}-2`, env: { ...env, LAB_WORKSPACE_ID: "a\r\nb" } });
  await expect(again).rejects.toThrow(/LAB_WORKSPACE_ID is not the id of a workspace/);
});

test.each([
  ["azure", undefined],
  ["openai", "true"],
])("at %s, Codex's header for OpenAI's own servers is sent as %s", async (name, sent) => {
  const header = "x-openai-internal-codex-responses-lite";
  const server = await provider(() => "Hi.");
  const locked = server.model("openai-responses", { provider: name, keyEnv: null });
  const providers = await openProviders({ models: [locked], retry: {}, script: null, env: {}, folder: null });
  const body = Buffer.from(JSON.stringify({ model: "m", input: "Hi" }));
  const { signal } = new AbortController();
  await providers.upstream(locked).send({ path: "/responses", headers: { [header]: "true" }, body, signal });
  await providers.close();
  expect(server.scenes.map(({ headers }) => headers[header])).toEqual([sent]);
});

test("Gemini's finish reason for a call that it did not expect counts as a malformed call, from format 3 on", () => {
  const reply = { type: "reply", participant: "subject", headers: {}, blocks: [], complete: true, usage: null };
  const events = ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "STOP"].map((stop) => ({ ...reply, stop }));
  expect([2, 3].map((format) => readingOf(format).tally(events, "subject", null).malformedCalls)).toEqual([1, 2]);
});
