// Providers that fail in the ways that real ones do.
import { describe, expect, test } from "vitest";
import { lock, run, status, verify } from "../../src/index.ts";
import { eventsOf, model, provider, ran, study } from "../support/study.ts";
import { site } from "../support/web.ts";

const APIS = ["anthropic", "openai-responses", "openai-chat", "gemini"];
const END = { end: {} };
const eventTypes = (out, attempt = 1) => eventsOf(out, "run-1", attempt).map(({ type }) => type);

/** Answers the first calls with `lines`, and then ends the run. */
function playLines(...lines) {
  return () => lines.shift() ?? END;
}

async function runAndVerify(settings, script, options) {
  const result = await ran(settings, script, options);
  expect((await verify(result.out)).findings).toEqual([]);
  return result;
}

describe.each(APIS)("on %s", (api) => {
  const models = { m: model(api) };

  test("a call that fails before the reply starts is retried with the same bytes, and each try is recorded", async () => {
    const soon = { "retry-after-ms": "5" };
    const failures = [429, 529, 500].map((status) => ({ error: { status, headers: soon } }));
    const server = await provider(playLines(...failures, { fault: "error-first" }, { fault: "stall" }));
    const { out, runs } = await runAndVerify({ models: { m: server.model(api) }, retry: { stall_seconds: 1 } }, null);
    expect(runs).toMatchObject([{ end: "tool", attempts: 1, tallies: [{ steps: 1 }] }]);
    expect(
      eventsOf(out)
        .flatMap(({ type, status }) => (type === "retry" ? status : []))
        .slice(0, 4),
    ).toEqual([429, 529, 500, 200]);
    expect(eventTypes(out).filter((type) => type === "retry")).toHaveLength(5);
    expect(new Set(server.scenes.map(({ blocks }) => JSON.stringify(blocks))).size).toBe(1);
  });

  test("a reply that breaks midway in its last try is never complete, and the run gets a new attempt", async () => {
    const broken = ["cut", "error-midway", "stall-midway"].map((fault) => ({
      text: "Half of a reply",
      end: {},
      fault,
    }));
    const { out, runs } = await runAndVerify(
      { models, retry: { attempts: 4, tries: 1, stall_seconds: 1 } },
      playLines(...broken),
    );
    expect(runs).toMatchObject([{ end: "tool", history: ["error", "error", "error", "tool"] }]);
    for (const attempt of [1, 2, 3]) {
      expect(eventsOf(out, "run-1", attempt).filter(({ type }) => type === "reply")).toMatchObject([
        { complete: false },
      ]);
    }
  });

  test("a full context window is the subject's limit, and is not retried", async () => {
    const error = {
      status: 400,
      code: "context_length_exceeded",
      message: "prompt is too long: 250000 tokens > 200000 maximum",
    };
    const { runs } = await runAndVerify({ models }, playLines("First.", { error }));
    expect(runs).toMatchObject([{ end: "limit:context", attempts: 1, turns: 2 }]);
  });
});

test("a wait is shown, recorded and not charged to the subject's minutes", async () => {
  const waits = new Set();
  const onProgress = ({ active }) => waits.add(active[0]?.waiting);
  const script = playLines({ error: { status: 429, headers: { "retry-after": "4" } } });
  const { runs } = await runAndVerify({ limits: { minutes: 0.05 } }, script, { onProgress });
  expect(runs[0].end).toBe("tool");
  expect(runs[0].tallies[0].waited).toBeGreaterThanOrEqual(4);
  expect([...waits].join()).toMatch(/429.*try 2 of 14 in 4 s/);
});

test("the number of concurrent calls adapts to a provider's limit, without slowing another provider", async () => {
  let [running, turnedAway] = [0, 0];
  const narrow = await provider(async ({ step }) => {
    if (running >= 2) return [turnedAway++, { error: { status: 429, headers: { "retry-after-ms": "100" } } }][1];
    running++;
    await new Promise((resolve) => setTimeout(resolve, 150));
    running--;
    return step < 4 ? { shell: "true" } : END;
  });
  const wide = await provider(() => END);
  const settings = {
    models: { m: narrow.model(), w: wide.model() },
    model: undefined,
    vary: { model: ["m", "w"] },
    repeats: 8,
  };
  const { runs } = await runAndVerify(settings, null, { jobs: 16 });
  expect(runs.map(({ history }) => history)).toEqual(Array(16).fill(["tool"]));
  expect(turnedAway).toBeGreaterThan(0);
  expect(turnedAway).toBeLessThan(32);
});

test("a run is retried only up to the locked maximum, and every attempt stays in the record", async () => {
  const { runs, out, file } = await runAndVerify({ retry: { attempts: 2, tries: 1 } }, () => ({
    text: "Half of a reply",
    fault: "cut",
  }));
  expect(runs).toMatchObject([{ end: "error", history: ["error", "error"] }]);
  expect((await run(file, { out, scripted: true })).runs).toMatchObject([{ end: "error", attempts: 2 }]);
});

test("ten attempts in a row without a result stop the experiment", async () => {
  const { result } = await runAndVerify({ repeats: 12, retry: { tries: 1 } }, () => ({
    text: "Half of it",
    fault: "cut",
  }));
  expect(result.stopped).toBe("failing");
});

test.each([
  ["a wrong key", { status: 401, message: "invalid x-api-key" }, /key in MY_KEY was refused/],
  [
    "an empty balance",
    { status: 429, code: "insufficient_quota", message: "You exceeded your current quota" },
    /no balance/,
  ],
  [
    "an unknown model",
    { status: 404, code: "model_not_found", message: "The model does not exist" },
    /does not know the model/,
  ],
  [
    "a rejected setting",
    { status: 400, message: "temperature must be at most 2" },
    /rejected the first request.*temperature/,
  ],
])("%s stops the experiment at once, without using up any run's attempts", async (_name, error, message) => {
  let isFixed = false;
  const server = await provider(() => (isFixed ? END : { error }));
  const { file, out } = study({
    models: { m: server.model("openai-chat", { key_env: "MY_KEY" }) },
    repeats: 8,
    retry: { attempts: 1 },
  });
  await lock(file);
  const options = { out, env: { MY_KEY: "made-up-key" } };
  await expect(run(file, options)).rejects.toMatchObject({ kind: "setup", message: expect.stringMatching(message) });
  expect(server.scenes.length).toBeLessThanOrEqual(4);
  expect((await verify(out)).findings).toEqual([]);
  isFixed = true;
  expect((await run(file, options)).arms[0].ends).toEqual({ tool: 8 });
});

test("a missing key or an unreachable server is reported before the record is created", async () => {
  const server = await site();
  server.close();
  const { file, out } = study({ models: { m: model("anthropic", { url: server.url, key_env: "MY_KEY" }) } });
  await lock(file);
  await expect(run(file, { out, env: {} })).rejects.toThrow("MY_KEY");
  await expect(run(file, { out, env: { MY_KEY: "made-up-key" } })).rejects.toThrow(
    `Cannot reach the server of model m at ${server.url}`,
  );
  await expect(status(out)).rejects.toThrow("no record");
});

test("the budget applies across commands, and the total cost is projected from the first runs", async () => {
  const settings = {
    models: { m: model("anthropic", { price: { input: 1000, output: 0 } }) },
    repeats: 5,
    budget: 3.5,
  };
  const script = () => ({ end: {}, usage: { input: 1000, output: 1 } });
  const { result, file, out } = await runAndVerify(settings, script, { maxRuns: 2, jobs: 1 });
  expect(result).toMatchObject({ stopped: null, cost: 2, projectedCost: 5 });
  expect(await run(file, { out, script, jobs: 1 })).toMatchObject({
    stopped: "budget",
    cost: 3,
    arms: [{ ends: { tool: 3 } }],
  });
});

test("a spent budget stops a run that would never end", async () => {
  const settings = { models: { m: model("anthropic", { price: { input: 1000, output: 0 } }) }, budget: 2.5 };
  const { result } = await runAndVerify(settings, () => ({ shell: "true", usage: { input: 1000, output: 1 } }));
  expect(result).toMatchObject({ stopped: "budget", cost: 3, runs: [{ end: null, history: ["interrupted"] }] });
});
