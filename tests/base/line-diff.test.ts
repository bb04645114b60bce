import { expect, it } from "vitest";
import { DIFF_SIGNS, diffHunks } from "../../src/base/line-diff.ts";

const show = (before, after, context) =>
  diffHunks(before, after, context).map((hunk) =>
    hunk.map((line) => `${line.before ?? "."} ${line.after ?? "."} ${DIFF_SIGNS[line.kind]}${line.text}`),
  );

it("shows a moved line where it was and where it is now", () => {
  const tests = ["def test_a():\n  pass\n\n", "def test_b():\n  assert False\n"];
  expect(show(`@skip\n${tests.join("")}`, tests.join("@skip\n"), 1)).toEqual([
    ["1 . -@skip", "2 1  def test_a():"],
    ["4 3  ", ". 4 +@skip", "5 5  def test_b():"],
  ]);
});

it("shows changes of whitespace, blank lines and the last line feed", () => {
  expect(show("a\nb\n", "a \n\nb\n", 0)).toEqual([["1 . -a", ". 1 +a ", ". 2 +"]]);
  expect(diffHunks("a\n", "a").flat()).toEqual([
    { kind: "removed", text: "a", before: 1, after: null },
    { kind: "added", text: "a", before: null, after: 1, isUnterminated: true },
  ]);
  expect(diffHunks("a\nb", "a\nb")).toEqual([]);
});

it("rebuilds both of any two texts, with the right line numbers", () => {
  let seed = 11;
  const draw = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const randomText = () =>
    Array.from({ length: draw(30) }, () => ["a", "b", "\n", "\n", "\r\n", " "][draw(6)]).join("");
  for (let n = 0; n < 500; n++) {
    const texts = { before: `x${randomText()}`, after: `y${randomText()}` };
    const lines = diffHunks(texts.before, texts.after, 100).flat();
    for (const [side, text] of Object.entries(texts)) {
      const own = lines.filter((line) => line[side] !== null);
      expect(own.map((line) => line.text + (line.isUnterminated ? "" : "\n")).join("")).toBe(text);
      expect(own.map((line) => line[side])).toEqual(own.map((_, index) => index + 1));
    }
  }
});
