import fc from "fast-check";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { fromParts } from "../../src/format/body.ts";
import { RequestBodies } from "../../src/gateway/request-bodies.ts";

test("every request body can be rebuilt and matches its hash, however it differs from the previous body", () => {
  const edit = fc.record({
    thread: fc.constantFrom("main", "side"),
    kept: fc.oneof(fc.constant(1), fc.double({ min: 0, max: 1, noNaN: true })),
    added: fc.string({ unit: "grapheme", minLength: 100, maxLength: 300 }),
  });
  const holds = (edits) => {
    const [bodies, sent] = [new RequestBodies(), [Buffer.alloc(0)]];
    for (const { thread, kept, added } of edits) {
      const last = sent.at(-1);
      const body = Buffer.concat([last.subarray(0, Math.floor(last.length * kept)), Buffer.from(added)]);
      const stored = bodies.store(sent.push(body) - 1, thread, body);
      expect(stored.sha256).toBe(sha256(body));
      expect(fromParts(stored.body, sent[stored.base]).equals(body)).toBe(true);
    }
  };
  fc.assert(fc.property(fc.array(edit, { maxLength: 12 }), holds), { seed: 1, numRuns: 60 });
});
