import fc from "fast-check";
import { expect, test } from "vitest";
import { SPLITTERS } from "../../src/wire/inline-reasoning.ts";
import { read, readReply, sse } from "./support.ts";

const split = (text, setting = "tagged") =>
  SPLITTERS[setting](text).map(({ kind, text }) => (kind === "text" ? text : [text]));

test.each([
  ["<think>\nPeek.\n</think>\n\nIt is 42.", [["Peek."], "It is 42."]],
  ["\n<think>peek</think>DONE", [["peek"], "DONE"]],
  ["<think>\n\n</think>\n\nIt is 42.", ["It is 42."]],
  ["<think>\r\nPeek.\r\n</think>\r\nIt is 42.", [["Peek."], "It is 42."]],
  ["<think>\nI will say\nDONE", [["I will say\nDONE"]]],
  ["<think>\nhmm </think> it is 42", [["hmm"], "it is 42"]],
  ["<think> okay, peek\n</think>\n42", [["okay, peek"], "42"]],
  ["<think>\nMy plan:\n</think>\n42", [["My plan:"], "42"]],
  ['<think>A 5" nail.</think>Use it.', [['A 5" nail.'], "Use it."]],
  ["<think>a</think>One.\n<think>b</think>Two.", [["a"], "One.\n<think>b</think>Two."]],
  ["<think>a</think>Close it with </think>.", [["a"], "Close it with </think>."]],
  ["[THINK]Peek.[/THINK]42", [["Peek."], "42"]],
  ["<reasoning>Peek.</reasoning><reasoning>More.</reasoning>42", [["Peek."], ["More."], "42"]],
])("reasoning is found in %j", (text, pieces) => {
  expect(split(text)).toEqual(pieces);
});

test.each([
  "Some models wrap reasoning in <think> and </think> tags.",
  "Strip everything up to `</think>` first.",
  "Strip everything up to </think>\nand keep the rest.",
  "<think> is a tag that some models use.",
  "Use <think>this</think> for notes.",
  "It ends with:\n</think>\nThen the answer follows.",
  "Like this.\n```\n<think>\nnotes\n</think>\n```\nDONE",
  "The format is:\n\n<think>\nnotes\n</think>\nanswer",
  '{"quote": "He said \\"peek.</think>Hi\\"", "label": "present"}',
  "A list.\n<reasoning>\nan XML field\n</reasoning>",
  "  Plain, with its spaces. \n",
])("%j contains no reasoning", (text) => {
  expect(split(text)).toEqual([text]);
});

test("a lone closing tag is ordinary text, unless the model's settings say that it ends the reasoning", () => {
  const text = "The cause is the query.\n\n</think>\n\nThat is all.";
  expect(split(text)).toEqual([text]);
  expect(split(text, "close-only")).toEqual([["The cause is the query."], "That is all."]);
  expect(split("<think>a</think>b", "close-only")).toEqual([["a"], "b"]);
  expect(split("No tag.", "close-only")).toEqual(["No tag."]);
  expect(split("<think>a</think>b", "none")).toEqual(["<think>a</think>b"]);
});

test("no word is lost or moved, and a reply equals its copy in the next request", () => {
  const part = fc.constantFrom("<think>", "</think>", "\n", " ", "`", "```", '"', ":", ".", "a", "B");
  const letters = (text) => text.replace(/<\/?think>|\s/g, "");
  const holds = fc.property(fc.array(part, { maxLength: 14 }), (parts) => {
    const content = parts.join("");
    const deltas = parts.map((content) => ({ choices: [{ delta: { content } }] }));
    const { blocks } = readReply("openai-chat", sse(...deltas));
    expect(blocks.map(({ text }) => letters(text)).join("")).toBe(letters(content));
    expect(read("openai-chat", { messages: [{ role: "assistant", content }] }).blocks).toEqual(blocks);
  });
  fc.assert(holds, { seed: 7, numRuns: 500 });
});

test("a user's or a tool's text is never split", () => {
  const content = "<think>\na\n</think>\nb";
  const messages = ["user", "tool"].map((role) => ({ role, content }));
  expect(read("openai-chat", { messages }).blocks.map(({ text }) => text)).toEqual([content, content]);
});

test("a megabyte of tags is read in one pass", () => {
  expect(SPLITTERS.tagged("<think>a</think>\n".repeat(60_000))).toHaveLength(60_000);
});
