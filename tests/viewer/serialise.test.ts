import { expect, test } from "vitest";
import { printable } from "../../src/base/text.ts";
import { serialise } from "../../src/viewer/reader.ts";

test("each invisible character is escaped, even if it is the only one in a resource", () => {
  const texts = Array.from({ length: 0x2100 }, (_, code) => `a${String.fromCharCode(code)}z`);
  const sent = texts.map((text) => JSON.parse(serialise("study", { name: text })).name);
  expect(sent).toEqual(texts.map(printable));
  expect([sent[0x0d], sent[0x1b], sent[0x202e]]).toEqual(["a\\rz", "a\\u001bz", "a\\u202ez"]);
});
