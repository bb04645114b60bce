import { expect, test } from "vitest";
import * as z from "zod";
import { FileEntry } from "../../src/base/files.ts";
import { findListings } from "../../src/format/listings.ts";

test("every declared listing is found, and data that only looks like a listing is not", () => {
  const listing = (path: string) => [{ type: "folder", path }];
  const Listing = z.array(FileEntry);
  const schema = z.object({
    files: Listing,
    absent: Listing.optional(),
    parts: z.array(z.object({ files: Listing.optional() }).partial().nullable()),
    data: z.json(),
  });
  const value = { files: listing("a"), parts: [null, {}, { files: listing("b") }], data: listing("c") };
  expect(findListings(schema, value)).toEqual([listing("a"), listing("b")]);
});
