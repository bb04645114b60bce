import { expect, test } from "vitest";
import { createFinder, locatePhrase } from "../../src/viewer/app/search/match.ts";

const TEXT = "It’s **really** the `best` plan — by far…\n\n1. Edit src/__init__.py\n2. “Rest” at the cafe\u0301";

test.each([
  "It's really the best plan - by far...",
  "IT’S **really** the",
  'src/__init__.py 2. "Rest"',
  "the café",
  "best\n plan",
])("%j is found, as copied from the page or as written", (phrase) => {
  expect(createFinder(phrase)(TEXT, true)).not.toBeNull();
});

test.each(["really best", "src/init.py", "thebest", "b.st", "(", "\\"])("%j is not found", (phrase) => {
  expect(createFinder(phrase)(TEXT, true)).toBeNull();
});

test("a phrase is highlighted in JSON that escapes its quotes and line breaks", () => {
  const page = String.raw`{"description":"Opens the \"blue door\".\nKnock first."}`;
  const { start, end } = locatePhrase('the "blue door". Knock', page);
  expect(page.slice(start, end)).toBe(String.raw`the \"blue door\".\nKnock`);
});

test("a snippet contains the match and the text around it", () => {
  expect(createFinder("B C")("a b\nc d")).toEqual(["a ", "b\nc", " d"]);
});

test.each([
  ["the plan", "the plan"],
  ["It is **the plan**", "It is the plan"],
  ["we chose.\\nNext", "we chose.Next"],
  ["9. It is the plan we chose", "It is the plan we"],
  ["not there", undefined],
  ["**", undefined],
])("the quote %j is highlighted as %j", (quote, marked) => {
  const page = "The-plan? It is the plan we chose.Next line";
  const found = locatePhrase(quote, page);
  expect(found ? page.slice(found.start, found.end) : undefined).toBe(marked);
});
