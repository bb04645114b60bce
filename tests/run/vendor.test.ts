// Simulates a long study against an unreliable provider. `npm run soak:vendor` runs it at full size.
import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { lock, run, status, verify } from "../../src/index.ts";
import { eventsOf, ran, study } from "../support/study.ts";
import { afterOpening, PASSING, refusing, streamError, vendor } from "../support/vendor.ts";

const FULL = Boolean(process.env.FULL_SIZE);
const [RUNS, STEPS] = FULL ? [100, 30] : [8, 10];
const APIS = ["anthropic", "openai-responses", "openai-chat", "gemini"];

test(`with a transient fault in one call of five, ${RUNS} runs of ${STEPS} steps end on their first attempt`, {
  timeout: FULL ? 3_600_000 : undefined,
}, async () => {
  const names = Object.keys(PASSING);
  const places = fc.sample(fc.noBias(fc.nat(4)), { seed: 13, numRuns: RUNS * STEPS });
  const played = [];
  let calls = 0;
  // The seed picks one call in every five to fail, and the faults rotate. A retry counts as a call too.
  const server = await vendor(({ step }) => {
    const fails = places[Math.floor(calls / 5)] === calls++ % 5;
    if (fails) played.push(names[played.length % names.length]);
    return { ...(step < STEPS ? { shell: `echo ${step}` } : { end: {} }), instead: fails && PASSING[played.at(-1)] };
  });
  const models = Object.fromEntries(APIS.map((api) => [api, server.model(api)]));
  const settings = {
    models,
    model: undefined,
    vary: { model: APIS },
    repeats: RUNS / APIS.length,
    retry: { stall_seconds: 1.5 },
  };
  const { out, runs } = await ran(settings, null, { jobs: 8 });

  expect(runs.map(({ history, tallies }) => [history, tallies[0].steps])).toEqual(Array(RUNS).fill([["tool"], STEPS]));
  expect(new Set(played)).toEqual(new Set(names));
  // Each try sent the recorded bytes, and nothing else was sent.
  const events = runs.flatMap(({ id }) => eventsOf(out, id));
  const recorded = events.flatMap((event) => (event.type === "request" ? event.sha256 : []));
  expect(new Set(server.hits.map(({ body }) => sha256(body)))).toEqual(new Set(recorded));
  expect((await verify(out)).findings).toEqual([]);
  const retries = events.filter(({ type }) => type === "retry").length;
  if (FULL) console.log(`${calls} calls, ${played.length} faults, ${retries} recorded retries`);
});

const error = (status, fields) => refusing(status, { error: fields });
const ON_HOLD = { message: "This organization is on hold.", details: { error_code: "organization_on_hold" } };
/** Each fault has the step at which it starts, and the message that the user sees. */
const LASTING = [
  ["an account on hold", 2, error(400, { type: "invalid_request_error", ...ON_HOLD }), /is blocked/],
  ["an empty balance, in a stream", 3, afterOpening(streamError("insufficient_quota", "No quota.")), /no balance/],
  ["a blocked account", 1, error(400, { code: "cyber_policy", message: "Access is limited." }), /is blocked/],
  ["a workspace's policy", 1, error(403, { code: "workspace_policy_violation", message: "No." }), /is blocked/],
  ["a monthly cap", 2, error(429, { message: "You have reached your monthly spend limit." }), /reached a cap/],
  ["a revoked key", 2, error(401, { code: "invalid_api_key", message: "Incorrect key." }), /key in KEY was refused/],
  ["a retired model", 2, error(404, { code: "model_not_found", message: "Gone." }), /does not know the model/],
  ["too small a window", 1, error(400, { type: "exceed_context_size_error", message: "Too long." }), /does not fit/],
  ["a rejected setting", 1, error(400, { message: "temperature is not supported" }), /rejected the first request/],
  ["a window that drops messages", 2, null, /dropped part of what it was sent/],
];

test.each(FULL ? LASTING : LASTING.slice(0, 2))(
  "%s stops the experiment without counting a run, and every run ends once it is fixed",
  async (_name, from, fault, message) => {
    let isFixed = false;
    const server = await vendor(({ step }) => {
      const line = step < 4 ? { shell: "yes more words than fit | head -1400" } : { end: {} };
      if (isFixed || step < from) return line;
      return fault ? { instead: fault } : { ...line, usage: { input: 4096 } };
    });
    const models = { m: server.model("openai-chat", { key_env: "KEY" }) };
    const { file, out } = study({ models, repeats: 4, retry: { attempts: 1 } });
    const options = { out, env: { KEY: "none" }, jobs: 2 };
    await lock(file);
    await expect(run(file, options)).rejects.toMatchObject({ kind: "setup", message: expect.stringMatching(message) });
    expect((await status(out)).runs.map(({ end }) => end)).toEqual([null, null, null, null]);
    isFixed = true;
    expect((await run(file, options)).arms[0].ends).toEqual({ tool: 4 });
    expect((await verify(out)).findings).toEqual([]);
  },
);
