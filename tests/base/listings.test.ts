import fc from "fast-check";
import { expect, test } from "vitest";
import { byPath, changesOf } from "../../src/base/files.ts";
import { deltaOf, withDelta } from "../../src/base/listings.ts";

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
    expect(withDelta(before, deltaOf(before, after))).toEqual(after);
    expect(deltaOf(after, structuredClone(after))).toEqual({ removed: [], files: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a new modification time does not count as a change", () => {
  const touched = (entries) => entries.map((one) => ({ ...one, mtime: 7 }));
  fc.assert(
    fc.property(listing, (entries) => changesOf(entries, touched(entries)).length === 0),
    { seed: 1 },
  );
});
