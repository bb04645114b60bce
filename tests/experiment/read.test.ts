import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { BASE, folderWith, MODELS, plan, read } from "./files.ts";

test("a BOM, CRLF and comments change nothing, but a text file stays exact", () => {
  const yaml = `${BASE}system: |\n  one\n  two\n`;
  expect(read(`\ufeff# note\n${yaml}`.replaceAll("\n", "\r\n")).source).toEqual(read(yaml).source);
  expect(read(yaml.replaceAll("\n", "\r")).source).toEqual(read(yaml).source);
  expect(read(`${BASE}system: { file: s.md }`, { "s.md": "\ufeff /a\r\n" }).source.system).toBe(" /a\r\n");
});

test("JSON with tabs, and merge keys, are read", () => {
  const json = { name: "a", models: { m: { provider: "ollama", id: "qwen3" } }, model: "m", mission: "Go." };
  expect(read(JSON.stringify(json, null, "\t")).source).toEqual(json);
  const { arms } = plan("vary:\n  s:\n    a: &a { model: gpt, repeats: 2 }\n    b: { repeats: 3, <<: *a }");
  expect(arms.map((arm) => [arm.subject.model.name, arm.repeats])).toEqual([
    ["gpt", 2],
    ["gpt", 3],
  ]);
});

test("one message lists every problem with its line and column", () => {
  expect(() => read(`${BASE}repeets: 2\nlimits: { turn: 3 }`)).toThrow(
    /2 problems:\n(?=[\s\S]*e.yaml:8:1: repeets: Unknown key. Did you mean "repeats")[\s\S]*e.yaml:9:11: limits.turn: .*"turns"/,
  );
});

const bomb = Array.from({ length: 9 }, (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`).join("\n");

test.each([
  ["vary: { agent: [{ name: { toString: 1 } }] }", /name: Expected bare/],
  ["vary: { seed: [1, 2] }", /cannot vary/],
  [`system: [${"1,".repeat(9e5)}]`, /200,000 YAML tokens/],
  ["agent: claud-code", /agent: "claud-code" is not a valid value. Did you mean "claude-code"/],
  ["agent: claude", /Did you mean "claude-code"/],
  ["network: online", /"online" is not a valid value. Use offline or open/],
  ["system: Reach rank #1 first.", /:8:1: YAML treats the #/],
  ["vary: { system: [none, Be brief.] }", /For no text, write null/],
  ["agent: { name: codex, version: latest }", /agent.version: Give an exact version/],
  ["ending: { rul: tool }", /ending.rul: Unknown key. Did you mean "rule"/],
  ["system: 42", /found 42. If it is meant as text, put it in quotes/],
  ["system: { path: a.md }", /system.path: Unknown key. Use file/],
  ["colour: red", /colour: Unknown key. docs\/reference\/experiment.md lists the keys.$/],
  ["nmae: x", /Did you mean "name"/],
  ["repeats: 0", /must be at least 1/],
  ["repeats: 1.5", /a whole number/],
  ["seed: .inf", /seed: Expected a number/],
  ["mission: Again.", /:8:1: The key "mission" appears twice/],
  ["limits:\n\tturns: 3", /tabs/],
  ["---\nname: b", /several YAML documents/],
  ['system: "\\ud800"', /surrogate/],
  ["system: *bold*", /No anchor/],
  ["system: &a [*a]", /contain themselves/],
  [`a0: &a0 x\n${bomb}`, /100,000 values/],
  [`system: ${"[".repeat(5000)}${"]".repeat(5000)}`, /nested more than 32/],
  [`#${"x".repeat(3e6)}`, /limit of 2 MiB/],
  ["system: { file: ../a.md }", /outside the experiment's folder/],
  ["system: { file: a.md }", /:8:1: system: a.md does not exist/],
  ["workspace: .", /folder of their own/],
  ["vary: { network: [offline, opn] }", /:8:28: .*Did you mean "open"/],
  ["vary: { limits.turn: [1, 2] }", /Did you mean "turns"/],
  ["vary: { netwrk: [open] }", /Did you mean "network"/],
  ["vary: { subject: [{ model: gpt }] }", /Name each level/],
  ["vary: { model: [gpt, gpt] }", /in the list twice/],
  ["vary: { s: { a b: {} } }", /A name has at most/],
  ["measures: { conclusions: { a: { text: One, two three } } }", /quotes around text that contains a comma/],
])("bad input %# is refused", (more, message) => {
  expect(() => read(BASE + more)).toThrow(message);
});

test("a file name is refused as text, unless it is quoted or is a check's command", () => {
  const files = { "s.md": "Be brief.", Dockerfile: "FROM x" };
  for (const more of [
    "system: s.md",
    "sandbox: { dockerfile: Dockerfile }",
    "measures: { conclusions: { a: s.md } }",
  ]) {
    expect(() => read(BASE + more, files)).toThrow(/For the file's content, write \{ file: (s.md|Dockerfile) \}/);
  }
  const { source } = read(`${BASE}system: "s.md" #1\nmeasures:\n  checks:\n    c:\n      run: s.md # 2\n#3`, files);
  expect([source.system, source.measures.checks[0].value.run]).toEqual(["s.md", "s.md"]);
});

test("a file that is not a UTF-8 experiment file is refused", () => {
  expect(() => read(Buffer.from(BASE, "utf16le"))).toThrow("not UTF-8");
  expect(() => read(Buffer.from(`${BASE}# é`, "latin1"))).toThrow("not UTF-8");
  expect(() => read("")).toThrow("An experiment is a map");
  expect(() => read(MODELS).plan()).toThrow(/mission: This is required[\s\S]*model: This is required/);
  expect(() => readExperiment(folderWith({}))).toThrow("is a folder");
});

test("a workspace is listed without keys or system files, and a later change is noticed", () => {
  const experiment = read(`${BASE}workspace: w/`, { "w/a/b.txt": "b", "w/.env": "K=1", "w/.DS_Store": "" });
  expect(experiment.source.workspace.map(({ path }) => path)).toEqual(["a", "a/b.txt"]);
  expect([...experiment.streamBlob(sha256("b"))].join()).toBe("b");
  writeFileSync(join(experiment.folder, "w/a/b.txt"), "c");
  expect(() => [...experiment.streamBlob(sha256("b"))]).toThrow("changed after");
});

test("check files must not be inside a workspace", () => {
  const yaml = `${BASE}workspace: w\nmeasures: { checks: { c: { run: x, files: w/hidden } } }`;
  expect(() => read(yaml, { "w/hidden/t.py": "" })).toThrow("where the agent would see it");
});

test("links must not point outside the experiment's folder", () => {
  const outside = join(folderWith({ "a.md": "a" }), "a.md");
  const folder = folderWith({ "e.yaml": `${BASE}system: { file: w/a.md }\nworkspace: w`, "w/b": "" });
  symlinkSync(outside, join(folder, "w/a.md"));
  expect(() => readExperiment(join(folder, "e.yaml"))).toThrow(
    /is outside the experiment's folder[\s\S]*a link that points outside/,
  );
});
