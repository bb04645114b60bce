import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import fc from "fast-check";
import { expect, test } from "vitest";
import { callCost, withCacheRates } from "../../src/models/cost.ts";
import { listPrice } from "../../src/models/list-prices.ts";
import { PROVIDERS } from "../../src/models/providers.ts";
import { Meter } from "../../src/referee/meter.ts";
import { read } from "../experiment/files.ts";

const M = 1_000_000;
const NOON = "2026-12-01T12:00:00.000Z";
const usageWith = (more) => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...more });
const readPrice = (price) =>
  read(`name: s\nmission: Go.\nmodel: m\nmodels: { m: { provider: ollama, id: qwen3, price: ${price} } }`).plan()
    .arms[0].subject.model.price;

test("a locked list price gives the same cost as the price list, for any token count and time", async () => {
  const ids = Object.values(PROVIDERS).map(({ prices }) => prices);
  const priced = (await waitForUpdate())
    .filter(({ id }) => ids.includes(id))
    .flatMap(({ id: providerId, models }) => models.map((entry) => ({ providerId, entry })))
    .filter(({ providerId, entry }) => providerId !== "openrouter" || JSON.stringify(entry.prices).includes("start"))
    .map(({ providerId, entry: { id } }) => ({ providerId, id, price: listPrice(providerId, id, {}) }))
    .filter(({ price }) => price !== null);
  const tiered = priced.filter(({ price }) => price.tiers.length > 0);
  expect(tiered.length).toBeGreaterThan(20);
  const tokens = fc.oneof(fc.nat(400_000), fc.constantFrom(0, 100_000, 200_000, 272_000, 272_001));
  const time = fc.date({ min: new Date("2025-01-01"), max: new Date("2027-06-01"), noInvalidDate: true });
  const model = fc.oneof(fc.constantFrom(...priced), fc.constantFrom(...tiered));
  const property = fc.property(
    model,
    tokens,
    fc.nat(4),
    fc.nat(9000),
    time,
    (one, input, fifths, output, timestamp) => {
      const [cacheRead, cacheWrite] = [Math.floor((input * fifths) / 5), Math.floor(input / 10)];
      const counts = {
        input_tokens: input,
        output_tokens: output,
        cache_read_tokens: cacheRead,
        cache_write_tokens: cacheWrite,
      };
      const theirs = calcPrice(counts, one.id, { providerId: one.providerId, timestamp }).total_price;
      expect(callCost({ input, output, cacheRead, cacheWrite }, one.price, timestamp.toISOString())).toBeCloseTo(
        theirs,
        9,
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("the price list applies only to the exact model, at the service tier in its settings", () => {
  expect(listPrice("google", "gemini-3.8-flash", {})).not.toBeNull();
  expect(listPrice("google", "gemini-3.8-flash-nano", {})).toBeNull();
  expect(listPrice("anthropic", "claude-haiku-4-5-20251001", {})).toMatchObject({ input: 1, cacheWriteHour: 2 });
  expect(listPrice("anthropic", "claude-sonnet-5-5", { speed: "fast" })).toBeNull();
  const cost = (settings) => callCost(usageWith({ input: 1000 }), listPrice("openai", "gpt-5.6-sol", settings), NOON);
  expect(cost({ service_tier: "flex" })).toBe(cost({ service_tier: "auto" }) / 2);
});

test("a price in the experiment file can set each kind of cache write, and list tiers in any order", () => {
  const price = readPrice(`{ input: 3, output: 15, cache_read: 0.3, cache_write: 3.75, tiers: [
    { above: 3000000, input: 12, output: 1 }, { above: 1000000, input: 6, output: 1 },
    { from: 2027-01-01, input: 9, output: 1 }, { hours: ["23:00", "01:00"], input: 1, output: 1 }] }`);
  const cost = (usage, at = NOON) => callCost(usageWith({ input: M, ...usage }), price, at);
  expect([cost({ cacheWrite: M }), cost({ cacheWrite: M, cacheWriteHour: M })]).toEqual([3.75, 6]);
  expect([cost({ input: 2 * M }), cost({ input: 4 * M })]).toEqual([12, 48]);
  expect(cost({ input: 2 * M, cacheRead: 2 * M })).toBeCloseTo(1.2);
  const times = [
    "2026-12-31T22:59:59.999Z",
    "2026-12-31T23:00:00.000Z",
    "2026-12-31T01:00:00.000Z",
    "2027-01-01T00:00:00.000Z",
  ];
  expect(times.map((at) => cost({}, at))).toEqual([3, 1, 3, 9]);
  expect(() => readPrice("{ input: 1, output: 1, tiers: [{ input: 2, output: 2 }] }")).toThrow(
    /Say when this tier applies/,
  );
});

const PRICE = { ...withCacheRates({ input: 1, output: 0 }), tiers: [] };
const USAGE = usageWith({ input: M });
const base = { at: NOON, call: 1, status: 200, broken: null, usage: null };
const request = (more) => ({ ...base, type: "request", verdict: "forwarded", web: [], ...more });
const retry = (more) => ({ ...base, type: "retry", ...more });
const failedReply = (more) => ({ ...base, type: "reply", complete: false, stop: null, blocks: [], ...more });
const completeReply = (more) => failedReply({ complete: true, stop: "stop", usage: USAGE, ...more });

function tallyEvents(events, price = PRICE) {
  const meter = new Meter(price);
  for (const event of events) meter.see(event);
  return meter.reading;
}

test.each([
  ["a rate limit", [retry({ status: 429 }), completeReply()], 0, 1],
  ["a server that was not reached", [retry({ status: 0, broken: "unreachable" }), completeReply()], 0, 1],
  ["an overload after the opening counts", [retry({ usage: USAGE }), completeReply()], 0, 2],
  ["a stall", [retry({ status: 0, broken: "stalled" }), completeReply()], 1, 1],
  ["a stall after the opening counts", [retry({ broken: "stalled", usage: USAGE }), completeReply()], 1, 2],
  ["a cut", [failedReply({ broken: "cut" })], 1, 0],
  ["a cut after the closing counts", [failedReply({ broken: "cut", stop: "end_turn", usage: USAGE })], 0, 1],
  ["an error amid the content", [failedReply({ blocks: [{}], usage: USAGE })], 1, 1],
  ["an abandoned call", [failedReply({ broken: "abandoned" })], 1, 0],
  ["a reply without counts", [completeReply({ usage: null })], 1, 0],
  ["a call without a reply", [request({ call: 2 }), completeReply()], 1, 1],
  ["a call that offers the vendor's web tools", [request({ web: ["web_search"] }), completeReply()], 1, 1],
  ["a refused request", [request({ call: 2, verdict: "refused" }), completeReply()], 0, 1],
])("the cost of %s", (_name, events, unmetered, knownCost) => {
  expect(tallyEvents([request(), ...events])).toMatchObject({
    unmetered,
    knownCost,
    cost: unmetered ? null : knownCost,
  });
});

test("a tier applies to single calls and not to their sum, and a retry does not count towards the subject's tokens", () => {
  const price = {
    ...PRICE,
    tiers: [{ ...withCacheRates({ input: 9, output: 0 }), above: M, from: null, hours: null }],
  };
  expect(tallyEvents([retry({ usage: USAGE }), completeReply(), completeReply()], price)).toMatchObject({
    cost: 3,
    tokens: { input: 2 * M },
  });
});

test("a free model costs exactly nothing", () => {
  const events = [retry({ broken: "stalled" }), completeReply()];
  expect(tallyEvents(events, { ...PRICE, ...withCacheRates({ input: 0, output: 0 }) })).toMatchObject({
    unmetered: 1,
    cost: 0,
  });
});
