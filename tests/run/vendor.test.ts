// Simulates a long study against an unreliable provider. `npm run soak:vendor` runs it at full size.
import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { lock, report, run, status, verify } from "../../src/index.ts";
import { eventsOf, ran, study } from "../support/study.ts";
import { AFTER_CONTENT, afterOpening, PASSING, refusing, streamError, vendor } from "../support/vendor.ts";

const FULL = Boolean(process.env.FULL_SIZE);
const [RUNS, STEPS, OUTAGE_MS] = FULL ? [100, 30, 300_000] : [8, 10, 1500];
const APIS = ["anthropic", "openai-responses", "openai-chat", "gemini"];

/** Uses every processor until each has given it this much time, and only then leaves the result. */
const HEAVY_SECONDS = FULL ? 2 : 0.2;
const burn = `node -e 'while (process.cpuUsage().user + process.cpuUsage().system < ${HEAVY_SECONDS * 1e6});'`;
const HEAVY = `for n in $(seq $(nproc)); do ${burn} & done; wait; touch built`;

/** Runs the study, and returns its results with the number of whole replies that the server sent. */
async function soak(jobs, nextFault) {
  let wholeReplies = 0;
  const server = await vendor(({ step, blocks }) => {
    const instead = nextFault();
    wholeReplies += Number(!instead);
    // Only the odd tasks get their work done.
    const isOdd = blocks.some(({ text }) => /task \d*[13579]\./.test(text));
    return { ...(step < STEPS ? { shell: step === 2 && isOdd ? HEAVY : `echo ${step}` } : { end: {} }), instead };
  });
  const settings = {
    models: Object.fromEntries(APIS.map((api) => [api, server.model(api)])),
    model: undefined,
    vary: { model: APIS },
    tasks: { file: "tasks.csv" },
    mission: { template: "Do task {{id}}." },
    retry: { stall_seconds: 1.5 },
    // At full size, eight runs that shared the machine without allowance would pass this limit.
    limits: { minutes: FULL ? (3 * HEAVY_SECONDS) / 60 : 30 },
    measures: { checks: { built: { run: "test -f built" } } },
  };
  const files = { "tasks.csv": ["id", ...Array(RUNS / APIS.length).keys()].join("\n") };
  const { out, runs, result } = await ran(settings, undefined, { jobs, files, grade: true });
  expect([result.stopped, runs.flatMap(({ end, detail }) => (end === "tool" ? [] : detail || []))]).toEqual([null, []]);
  expect((await verify(out)).findings).toEqual([]);
  const results = {
    runs: runs.map(({ id, history, tallies: [{ steps, toolCalls, tokens }] }) => ({
      id,
      history,
      steps,
      toolCalls,
      tokens,
    })),
    rates: (await report(out)).measures[0].arms.map(({ arm, k, n, unresolved }) => ({ arm, k, n, unresolved })),
    wholeReplies,
  };
  return { results, hits: server.hits, events: runs.flatMap(({ id }) => eventsOf(out, id)) };
}

test(`with a fault in one call of five, an outage and heavy commands, ${RUNS} runs of ${STEPS} steps end as if undisturbed`, {
  timeout: FULL ? 7_200_000 : undefined,
}, async () => {
  const faults = { ...PASSING, ...AFTER_CONTENT };
  const names = Object.keys(faults);
  const places = fc.sample(fc.noBias(fc.nat(4)), { seed: 13, numRuns: RUNS * STEPS });
  const played = [];
  let [calls, outageEnd] = [0, 0];
  // The seed picks one call in every five to fail, and the faults rotate. A retry counts as a call too.
  const disturbed = await soak(8, () => {
    if (calls >= (RUNS * STEPS) / 2) outageEnd ||= Date.now() + OUTAGE_MS;
    if (Date.now() < outageEnd) return refusing(503, { error: { message: "Service unavailable." } });
    if (places[Math.floor(calls / 5)] !== calls++ % 5) return undefined;
    played.push(names[played.length % names.length]);
    return faults[played.at(-1)];
  });
  const { results } = await soak(1, () => undefined);

  expect(disturbed.results).toEqual(results);
  expect(results.runs.map(({ history, steps }) => [history, steps])).toEqual(Array(RUNS).fill([["tool"], STEPS]));
  expect(results.rates.map(({ k }) => k)).toEqual(APIS.map(() => Math.floor(RUNS / APIS.length / 2)));
  expect(results.wholeReplies).toBe(RUNS * STEPS);
  expect(new Set(played)).toEqual(new Set(names));
  // Each try sent the recorded bytes, and nothing else was sent.
  const { events, hits } = disturbed;
  const recorded = events.flatMap((event) => (event.type === "request" ? event.sha256 : []));
  expect(new Set(hits.map(({ body }) => sha256(body)))).toEqual(new Set(recorded));
  const retries = events.filter(({ type }) => type === "retry");
  expect(retries.some(({ status }) => status === 503)).toBe(true);
  if (FULL)
    console.log(`${hits.length} calls, ${played.length} faults besides the outage, ${retries.length} recorded retries`);
});

const error = (status, fields) => refusing(status, { error: fields });
const ON_HOLD = { message: "This organization is on hold.", details: { error_code: "organization_on_hold" } };
/** Each fault has the step at which it starts, and the message that the user sees. */
const LASTING = [
  ["an account on hold", 2, error(400, { type: "invalid_request_error", ...ON_HOLD }), /is blocked/],
  ["an empty balance, in a stream", 3, afterOpening(streamError("insufficient_quota", "No quota.")), /no balance/],
  ["a blocked account", 1, error(400, { code: "account_deactivated", message: "Access is limited." }), /is blocked/],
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
