import fc from "fast-check";
import { expect, it } from "vitest";
import { Resolver } from "../../src/sandbox/network/resolver.ts";

const [A, AAAA, HTTPS] = [1, 28, 65];

function query(id: number, name: string, type: number): Buffer {
  const labels = name.split(".").flatMap((label) => [label.length, ...Buffer.from(label, "latin1")]);
  return Buffer.from([id >> 8, id & 255, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, ...labels, 0, 0, type, 0, 1]);
}

function resolving() {
  const decided: string[] = [];
  const resolver = new Resolver({ decide: async (name) => decided.push(name) > 0, expectConnection: async () => {} });
  return { resolver, decided };
}

it("counts each lookup once, in whatever order the queries for its record types arrive", async () => {
  const lookups = fc.array(fc.constantFrom("a.invalid", "b.invalid"), { maxLength: 8 });
  const types = fc.subarray([A, AAAA, HTTPS], { minLength: 1 });
  const cases = fc.tuple(lookups, types).chain(([names, asked]) => {
    const all = names.flatMap((name) => asked.map((type) => ({ name, type })));
    return fc.tuple(fc.constant(names), fc.shuffledSubarray(all, { minLength: all.length }));
  });
  const property = fc.asyncProperty(cases, async ([names, queries]) => {
    const { resolver, decided } = resolving();
    await Promise.all(queries.map(({ name, type }, id) => resolver.answer(query(id, name, type), ["node"])));
    expect(decided.sort()).toEqual([...names].sort());
  });
  await fc.assert(property, { seed: 1 });
});

it("does not count a query that is sent again before its answer", async () => {
  const { resolver, decided } = resolving();
  const [first, again] = await Promise.all([1, 2].map(() => resolver.answer(query(7, "a.invalid", A), [])));
  expect([decided, again]).toEqual([["a.invalid"], first]);
  expect(resolver.nameOf(first.subarray(-4).join("."))).toBe("a.invalid");
});

it("survives damaged queries, and records only plain names", async () => {
  const whole = query(1, "some.name.invalid", A);
  const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 3 });
  const { resolver, decided } = resolving();
  const property = fc.asyncProperty(damage, fc.nat(6), async (changes, cut) => {
    const packet = Buffer.from(whole);
    for (const [index, byte] of changes) packet[index] = byte;
    await resolver.answer(packet.subarray(0, whole.length - cut), []);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(decided.some((name) => name.includes("%"))).toBe(true);
  expect(decided.filter((name) => !/^[a-z0-9_.%-]+$/.test(name))).toEqual([]);
});
