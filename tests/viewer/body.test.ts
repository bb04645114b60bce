import fc from "fast-check";
import { expect, test } from "vitest";
import { toParts } from "../../src/format/body.ts";
import { rebuildBody } from "../../src/viewer/app/run/body.ts";

const piece = fc.oneof(
  fc.string({ unit: "grapheme", minLength: 150, maxLength: 300 }).map((text) => Buffer.from(text)),
  fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)),
);
/** Each edit inserts a piece, and may remove one. */
const edits = fc.array(fc.record({ at: fc.nat(8), drop: fc.nat(1), piece }), { minLength: 1, maxLength: 12 });

test("the page rebuilds the exact bytes of every request from its deltas", () => {
  let copies = 0;
  const property = fc.property(edits, (edits) => {
    const pieces = [];
    const bodies = edits.map(({ at, drop, piece }) => {
      pieces.splice(at, drop, piece);
      return Buffer.concat(pieces);
    });
    const deltas = bodies.map((body, n) => ({ call: n + 1, base: n || null, body: toParts(body, bodies[n - 1]) }));
    copies += deltas.flatMap(({ body }) => body).filter(Array.isArray).length;
    expect(deltas.map((delta) => Buffer.from(rebuildBody(delta, deltas)).toString("hex"))).toEqual(
      bodies.map((body) => body.toString("hex")),
    );
  });
  fc.assert(property, { seed: 6, numRuns: 100 });
  expect(copies).toBeGreaterThan(100);
});

test("a request that names itself as its base does not hang the page", () => {
  const delta = { call: 1, base: 1, body: [[0, 2], "ab"] };
  expect(rebuildBody(delta, [delta])).toHaveLength(4);
});
