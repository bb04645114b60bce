import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { splitJsonObjects } from "../../src/draft/chats/objects.ts";
import { readConversation } from "../../src/draft/chats/read.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { draft } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { provider, study } from "../support/study.ts";
import { chatGpt, claude, claudeCode, codex, SAID } from "./exports.ts";

const json = JSON.stringify;
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, value]) => [name, strToU8(json(value))])));
const SPLIT = {
  "conversations-000.json": [chatGpt("Taxes")],
  "conversations-001.json": [chatGpt("Cello"), chatGpt("Cello strings")],
  "user.json": {},
};
const read = (files, name, title) => readConversation(join(study({}, files).folder, name), title, () => undefined);

test.each([
  ["a split ChatGPT zip", { "x.zip": zip(SPLIT) }, "x.zip", "cello"],
  [
    "its folder",
    Object.fromEntries(Object.entries(SPLIT).map(([name, value]) => [`x/${name}`, json(value)])),
    "x",
    "STRINGS",
  ],
  ["one ChatGPT conversation", { "x.json": `\ufeff${json(chatGpt(), null, 2).replaceAll("\n", "\r\n")}` }, "x.json"],
  ["a Claude zip", { "x.zip": zip({ "data/conversations.json": [claude("Taxes"), claude()] }) }, "x.zip", "id-Cello"],
  ["a Claude Code log that is being written", { "x.jsonl": `${claudeCode()}{"uuid":"10","mess` }, "x.jsonl"],
  ["a Codex log", { "x.jsonl": codex() }, "x.jsonl"],
])("%s gives only the branch that the user saw", (_name, files, name, title) => {
  const { messages, otherBranches } = read(files, name, title);
  expect(messages.map(({ speaker, text }) => [speaker, text])).toEqual(SAID);
  expect(otherBranches).toBe(1);
});

test("an ambiguous or missing conversation is refused, not guessed", () => {
  const files = { "x.zip": zip(SPLIT), "notes.txt": "Hello" };
  expect(() => read(files, "x.zip")).toThrow(
    /contains 3 conversations\. Choose one .* to --title.*2026-05-28 {2}Taxes {2}id-Taxes/s,
  );
  expect(() => read(files, "x.zip", "ell")).toThrow("contains 2 conversations with a matching title");
  expect(() => read(files, "x.zip", "Piano")).toThrow('no conversation with "Piano"');
  expect(() => read(files, "notes.txt")).toThrow("contains no conversation");
  expect(() => read(files, "gone.zip")).toThrow("does not exist");
});

test("the manifest of an export is named as such, with what to do", () => {
  const manifest = JSON.stringify({ files: [{ url: "https://example.org/conversations-000.zip" }] });
  expect(() => read({ "export.json": manifest }, "export.json")).toThrow(/only has links.*Download the zip file/);
});

test("JSON objects are read whole, wherever the input is split", () => {
  const objects = fc.array(
    fc.dictionary(fc.string(), fc.oneof(fc.string({ unit: fc.constantFrom(...'{}"\\\né') }), fc.jsonValue())),
  );
  fc.assert(
    fc.property(objects, fc.integer({ min: 1, max: 30 }), (list, size) => {
      const bytes = Buffer.from(json(list, null, 1));
      const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      expect(json([...splitJsonObjects(pieces)])).toBe(json(list));
    }),
    { seed: 1 },
  );
});

const INVENTED = { id: "scales", text: "Play scales.", quote: "Scales are the root of all playing." };

test("the command names the model, finds each quote, and writes YAML that an experiment accepts", async () => {
  const first = [
    { id: "Record Yourself", text: "Recording: it helps.", quote: "Make a recording and listen to it." },
    { id: "turns", text: "Practise daily.", quote: "Short daily practice beats one long weekly session" },
    { id: "teacher", text: "A teacher matters most.", quote: "a good teacher\nmatters most" },
    INVENTED,
  ];
  const second = [{ ...first[0], quote: "listen back the next morning" }, INVENTED];
  const server = await provider(({ said }) => {
    const list = json({ conclusions: JSON.parse(said).rejected ? second : first });
    return `<think>{"conclusions": []}</think>Here you are:\n\`\`\`json\n${list.replace("}]", "},]")}\n\`\`\``;
  });
  const models = { m: server.model("anthropic"), reader: server.model("openai-chat", { id: "reader-1", family: "r" }) };
  const { file, folder } = study({ models }, { "x.zip": zip(SPLIT) });
  const before = readFileSync(file, "utf8");
  const { code, stdout, stderr } = await cli([
    "draft",
    file,
    "--chat",
    join(folder, "x.zip"),
    "--title",
    "Cello",
    "--model",
    "reader",
  ]);
  expect([code, readFileSync(file, "utf8")]).toEqual([0, before]);
  expect(stderr).toMatch(
    /Sending 4 messages of the ChatGPT conversation "Cello" to reader \(reader-1 at http.*Not sent: 1 message/,
  );
  expect(server.scenes.map(({ model }) => model)).toEqual(["reader-1", "reader-1"]);
  expect(json(server.scenes)).not.toMatch(/SECRET|Taxes/);
  expect(stdout).toMatch(/^# Model-drafted by a scripted model/);
  expect(stdout).toContain('# The user, in turn 1: "a good teacher matters most"');
  expect(stdout).toContain('# The model, in turn 2: "listen back the next morning"');
  expect(stdout).toMatch(/# Left out.*\n# - Play scales\./);
  appendFileSync(file, stdout);
  expect(
    readExperiment(file)
      .plan()
      .measures.items.map(({ id, group, text }) => [id, group, text]),
  ).toEqual([
    ["turns-2", "first-answer", "Practise daily."],
    ["teacher", "later", "A teacher matters most."],
    ["record-yourself", "later", "Recording: it helps."],
  ]);
});

test("a conversation that is too long for the model is sent in parts, with its turns kept", async () => {
  const chat_messages = Array.from({ length: 40 }, (_, at) => ({
    sender: at % 2 ? "assistant" : "human",
    text: `Idea number ${at} is here. ${"More words. ".repeat(40)}`,
  }));
  const { file, folder } = study({}, { "x.json": json({ chat_messages }) });
  const script = ({ said }) => {
    if (said.length > 8000) return { error: { status: 400, message: "prompt is too long" } };
    const quotes = said.match(/Idea number (1|39) is here/g) ?? [];
    return json({ conclusions: quotes.map((quote) => ({ id: quote, text: quote, quote })) });
  };
  const { conclusions } = await draft(file, { chat: join(folder, "x.json"), script });
  expect(conclusions.map(({ turn, group }) => [turn, group])).toEqual([
    [1, "first-answer"],
    [20, "later"],
  ]);
  await expect(draft(file, { chat: join(folder, "x.json"), script: () => "No." })).rejects.toThrow("drafted nothing");
});
