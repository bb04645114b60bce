import fc from "fast-check";
import { expect, test } from "vitest";
import { BODY_LIMIT, fromParts, toParts } from "../../src/format/body.ts";

const throughJson = (parts) => JSON.parse(JSON.stringify(parts));

test("any body is restored exactly, whatever it shares with its base", () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary", minLength: 60, maxLength: 300 }).map((text) => Buffer.from(text)),
    fc.uint8Array({ maxLength: 300 }).map((bytes) => Buffer.from(bytes)),
  );
  const order = fc.array(fc.nat(7), { maxLength: 12 });
  fc.assert(
    fc.property(fc.array(piece, { minLength: 8, maxLength: 8 }), order, order, (pieces, a, b) => {
      const [base, body] = [a, b].map((indexes) => Buffer.concat(indexes.map((index) => pieces[index])));
      expect(fromParts(throughJson(toParts(body, base)), base).equals(body)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("text stays readable when a change falls inside a character", () => {
  const characters = (from) => String.fromCharCode(...Array.from({ length: 200 }, (_, at) => from + at));
  const around = (middle) => Buffer.from(characters(0x4e00) + middle + characters(0x5e00));
  expect(toParts(around("é"), around("è"))).toEqual([[0, 600], "é", [602, 600]]);
});

test("a request that changes at its start, middle and end stores only the changes", () => {
  const messages = (n) =>
    Array.from({ length: n }, (_, i) => ({ role: "user", content: `message ${i} ${"x".repeat(i % 90)}` }));
  const tools = Array.from({ length: 40 }, (_, i) => ({ name: `tool${i}`, description: `does ${i} `.repeat(40) }));
  const request = (n) => Buffer.from(JSON.stringify({ nonce: `n${n * 7919}`, messages: messages(n), tools, id: n }));
  for (const n of [10, 100, 2000]) expect(JSON.stringify(toParts(request(n + 1), request(n))).length).toBeLessThan(500);
});

test("parts cannot refer to bytes outside their base, or build a body larger than the limit", () => {
  const base = Buffer.alloc(1024 * 1024);
  expect(() => fromParts([[1, base.length]], base)).toThrow("does not have");
  expect(() => fromParts(Array(BODY_LIMIT / base.length + 1).fill([0, base.length]), base)).toThrow("limit");
});
