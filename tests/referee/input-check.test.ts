import fc from "fast-check";
import { expect, test } from "vitest";
import { InputCheck } from "../../src/referee/input-check.ts";

/** A block of `tokens` words, each of which is one token. */
const block = (kind, role, tokens) => ({ kind, role, text: " word".repeat(tokens), tokens });
const total = (blocks) => blocks.reduce((sum, { tokens }) => sum + tokens + 4, 200);
const steps = fc.array(
  fc.record({ reasoning: fc.nat(400), result: fc.integer({ min: 50, max: 600 }), endsTurn: fc.boolean() }),
  { minLength: 30, maxLength: 40 },
);

/** Plays a conversation to a server that reads `kept(blocks)` of each request. */
function play(plan, kept) {
  const check = new InputCheck();
  const blocks = [block("text", "user", 100)];
  return plan.map(({ reasoning, result, endsTurn }) => {
    const said = [block("reasoning", "assistant", reasoning), block("text", "assistant", 20)];
    const usage = { input: total(kept(blocks)), output: reasoning + 28 };
    const reply = { usage, blocks: said, headers: {}, hosted: [], model: "m", host: null };
    const noticed = check.see("main", { blocks: [...blocks], objections: [] }, reply) !== null;
    const size = total(blocks);
    blocks.push(...said, endsTurn ? block("text", "user", result) : block("result", "tool", result));
    return { noticed, size };
  });
}

test("a server that reads all its input is never reported, whether or not it keeps earlier reasoning", () => {
  const servers = [
    (blocks) => blocks,
    (blocks) => blocks.filter(({ kind }) => kind !== "reasoning"),
    (blocks) => {
      const turn = blocks.findLastIndex(({ role }) => role === "user");
      return blocks.filter(({ kind }, at) => kind !== "reasoning" || at > turn);
    },
  ];
  const holds = fc.property(steps, (plan) => servers.every((kept) => play(plan, kept).every((one) => !one.noticed)));
  fc.assert(holds, { seed: 13, numRuns: 40 });
});

test("a window that fills during a turn is detected before the history grows by another 50%", () => {
  const newest = (blocks) => blocks.slice(blocks.findIndex((_block, at) => total(blocks.slice(at)) <= 4096));
  const holds = fc.property(steps, (plan) => {
    const oneTurn = plan.map((step) => ({ ...step, endsTurn: false }));
    const calls = play(oneTurn, newest);
    const first = calls.findIndex(({ noticed }) => noticed);
    expect(calls[first].size).toBeGreaterThan(4096);
    expect(calls[first - 1].size).toBeLessThan(4096 * 1.5);
  });
  fc.assert(holds, { seed: 13, numRuns: 40 });
});

/** Whether each call is reported as truncated, given the tokens that it adds and the count that the server returns. */
function noticedIn(...calls) {
  const check = new InputCheck();
  const blocks = [];
  return calls.map(([tokens, input]) => {
    blocks.push(block("result", "tool", tokens));
    const reply = { usage: { input, output: 5 }, blocks: [], headers: {}, hosted: [], model: "m", host: null };
    return check.see("main", { blocks: [...blocks], objections: [] }, reply) !== null;
  });
}

test("a token count that stops at a window size is detected at the first loss, even if only a short mission is lost", () => {
  expect(noticedIn([3000, 4060], [60, 4080])).toEqual([false, true]);
  expect(noticedIn([3000, 4060], [30, 4096], [30, 4130])).toEqual([false, false, false]);
  expect(noticedIn([3000, 5000], [60, 5020])).toEqual([false, false]);
});

test("a first request that was cut to the window is noticed", () => {
  expect(noticedIn([4500, 4096])).toEqual([true]);
  expect(noticedIn([3800, 4096])).toEqual([false]);
});
