import fc from "fast-check";
import { expect, test } from "vitest";
import { byPath, listFileChanges } from "../../src/base/files.ts";
import { applyDelta, computeDelta } from "../../src/base/listings.ts";

const path = fc.array(fc.constantFrom("a", "b", "a.b"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
const entry = fc
  .tuple(path, fc.constantFrom("folder", "file", "link"), fc.nat(1), fc.nat(1))
  .map(([path, type, n, mtime]) => {
    const own = { folder: {}, link: { target: `${n}` }, file: { sha256: `${n}`, size: 1, executable: false } };
    return { type, path, mtime, ...own[type] };
  });
const listing = fc.uniqueArray(entry, { selector: ({ path }) => path }).map((entries) => entries.sort(byPath));

test("a delta turns any listing into any other, and is empty for equal listings", () => {
  const property = fc.property(listing, listing, (before, after) => {
    expect(applyDelta(before, computeDelta(before, after))).toEqual(after);
    expect(computeDelta(after, structuredClone(after))).toEqual({ removed: [], files: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a new modification time does not count as a change", () => {
  const touched = (entries) => entries.map((one) => ({ ...one, mtime: 7 }));
  fc.assert(
    fc.property(listing, (entries) => listFileChanges(entries, touched(entries)).length === 0),
    { seed: 1 },
  );
});
