import fc from "fast-check";
import { expect, test } from "vitest";
import { markupText, parseMarkdown } from "../../src/viewer/app/components/markup.ts";
import { splitArguments } from "../../src/viewer/app/run/arguments.ts";

const renderedText = (text) => markupText(parseMarkdown(text) ?? [text]);
const collapseSpaces = (text) => text.replace(/\s+/g, " ").trim();
const listTags = (nodes) => nodes.flatMap((node) => (node.tag ? [node.tag, ...listTags(node.children)] : []));

test.each([
  "3*4*5",
  "2**10 and 2**20",
  "(a+b)*(c+d)*(e+f)",
  "Edit src/__init__.py and __init__.",
  "5~10 or 20~30, ~5 to 10~",
  "src/**/a/**/b and count(*) or sum(*)",
  "3. c\n7. g\n12. l",
  "+ added\n- removed",
  "| a | b |\n|-|-|\n| `x|y` | last |",
  "| a | b |\n|-|-|\n| 1 | 2 | ✓ |",
  "C:\\_data\\*.txt and \\(x\\)",
  'handlers[i](event) and [a](b "title")',
  "[1]: first\n[1]: second",
  "&lt; <b>x</b>",
])("%j is shown as it was written", (text) => {
  expect(collapseSpaces(renderedText(text))).toBe(collapseSpaces(text));
});

test("ordinary Markdown is still rendered", () => {
  const text = [
    "## Plan",
    "**Rest:** *well*, ~~not~~ `a_b` ***now*** (**see** [this](there)). 这是**重点**内容",
    "1. one\n   - [x] inner\n\n2. two",
    "> quoted",
    "```py\nx = 1\n```",
    "| a | b |\n|-|-:|\n| `x\\|y` | **2** |",
  ].join("\n\n");
  const tags = listTags(parseMarkdown(text));
  expect(tags).toEqual(expect.arrayContaining(["h4", "em", "del", "code", "ol", "ul", "blockquote", "table"]));
  expect(["strong", "pre"].map((tag) => tags.filter((one) => one === tag).length)).toEqual([5, 1]);
  expect(collapseSpaces(renderedText(text))).toBe(
    "Plan Rest: well, not a_b now (see this (there)). 这是重点内容 1. one - [x] inner 2. two quoted py x = 1 a b x|y 2",
  );
});

test("no word is lost, joined, split or moved", () => {
  const marks = [
    "*",
    "**",
    "_",
    "__",
    "~",
    "~~",
    "`",
    "```",
    "|",
    "\\",
    "[",
    "]",
    "](",
    ")",
    "]: ",
    "<",
    ">",
    "!",
    "&",
  ];
  const starts = ["\n", "\n\n", "\n# ", "\n> ", "\n- ", "\n7. ", "\n03) ", "\n    ", "\n|-|-|\n", "\n---\n", "\r\n"];
  const piece = fc.constantFrom(...marks, ...starts, ..." ".repeat(8), "a", "init", "é", "3", "45", "x", "y", "z");
  const words = (text) => text.match(/[\p{L}\p{N}_]+/gu) ?? [];
  let rendered = 0;
  const keeps = fc.property(fc.array(piece, { maxLength: 40, size: "max" }), (pieces) => {
    const text = pieces.join("");
    expect(words(renderedText(text))).toEqual(words(text));
    if (parseMarkdown(text)) rendered++;
  });
  fc.assert(keeps, { seed: 7, numRuns: 2000 });
  expect(rendered).toBeGreaterThan(1800);
});

test("a call's arguments keep long numbers and repeated names", () => {
  for (const text of ['{"id": 12345678901234567890}', '{"a": "x", "a": "y"}', '{"v": 1.10}', "[1]", "{oops"]) {
    expect(splitArguments(text)).toEqual([["", text]]);
  }
  expect(splitArguments('{ "a": "\\u00e9 \\"q\\" \\\\", "n": 2 }')).toEqual([
    ["a", 'é "q" \\'],
    ["n", "2"],
  ]);
});
