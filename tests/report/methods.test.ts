import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { markdownLines } from "../../src/report/layout/markdown.ts";
import { methodSummary } from "../../src/report/layout/methods.ts";
import { onTasks, plantedReport, renderReport, twoArms } from "./planted.ts";

const differences = ({ methods }) => methods.varied.map(({ where, name, text }) => [where, name, text]);

test("the methods say what differs between the arms, by level", () => {
  const vary = { model: ["a", "b"], tone: { plain: {}, stern: { system: "Be stern." } } };
  const report = plantedReport(twoArms(1, { mission: "Plan a trip.", vary }));
  expect(differences(report)).toEqual([
    ['tone "stern"', "system prompt", "Be stern."],
    ['model "a"', "model", expect.stringContaining("model-a")],
    ['model "b"', "model", expect.stringContaining("model-b")],
  ]);
  expect(report.methods.shared).toContainEqual(expect.objectContaining({ name: "mission", text: "Plan a trip." }));
});

test("arms that differ only in a file's content are described as different", () => {
  const vary = { notes: { kind: { workspace: "kind" }, harsh: { workspace: "harsh" } } };
  const files = { "kind/notes.md": "Well done.", "harsh/notes.md": "Do better." };
  const [first, second, ...rest] = differences(plantedReport(twoArms(1, { vary, analysis: undefined }), { files }));
  expect([first[1], second[1], rest]).toEqual(["workspace", "workspace", []]);
  expect(first[2]).not.toBe(second[2]);
});

test("arms with and without a shell are described as different", () => {
  const vary = { access: { shell: {}, none: { shell: false } } };
  expect(differences(plantedReport(twoArms(1, { vary, analysis: undefined })))).toEqual([
    ['access "shell"', "shell", "bash"],
    ['access "none"', "shell", "none"],
  ]);
});

test("settings with the same description are told apart by the values in which they differ", () => {
  const vary = { room: { small: { sandbox: { memory: "1GiB" } }, large: { sandbox: { memory: "4GiB" } } } };
  const texts = differences(plantedReport(twoArms(1, { vary, analysis: undefined }))).map(([, , text]) => text);
  expect(texts).toEqual([expect.stringContaining("(memory: 1024)"), expect.stringContaining("(memory: 4096)")]);
});

test("the methods change with a check's files, the ignored files and the judges' instructions", () => {
  const describe = (content, more = {}) => {
    const checks = { works: { run: "make", files: "hidden" } };
    const measures = { ...twoArms(1).measures, checks, ...more };
    const options = { files: { "hidden/Makefile": content }, check: () => "pass" };
    return plantedReport(twoArms(1, { measures }), options).methods.measuring;
  };
  const before = describe("all:");
  const listChanges = (after) => after.filter(({ text }, at) => text !== before[at].text).map(({ name }) => name);
  expect(listChanges(describe("all:"))).toEqual([]);
  expect(listChanges(describe("all: test"))).toEqual(["set-up of works"]);
  expect(listChanges(describe("all:", { ignore: ["out"] }))).toEqual(["ignored files"]);
  expect(listChanges(describe("all:", { prompt: "Be strict." }))).toEqual(["judges' instructions"]);
});

test("the summary of the methods shows where two long texts differ", () => {
  const start = "You are a careful assistant. ".repeat(10);
  const vary = { tone: { kind: { system: `${start}Be kind.` }, harsh: { system: `${start}Be harsh.` } } };
  const report = plantedReport(twoArms(1, { vary, analysis: undefined }));
  expect(methodSummary(report)[0].facts.filter(([arm]) => arm.startsWith("tone"))).toEqual([
    ['tone "kind"', 'system prompt: "…assistant. You are a careful assistant. Be kind."'],
    ['tone "harsh"', 'system prompt: "…assistant. You are a careful assistant. Be harsh."'],
  ]);
});

test("the answer comes first with its interval, and an unfinished study has no answer", () => {
  const label = ({ model }) => model === "a";
  const top = (report) => renderReport(report).split("Results")[0].replace(/\s+/g, " ");
  expect(top(plantedReport(twoArms(6), { label }))).toContain(
    'The rate of "idea" is higher for model=a than for model=b. The difference is +1.00 (95% interval +0.45 to +1.00; p = 0.0022).',
  );
  const outcome = ({ repeat }) => (repeat === 6 ? { end: null, attempts: [] } : {});
  const interim = top(plantedReport(twoArms(6), { label, outcome }));
  expect(interim).toMatch(/No answer yet.*What could undermine it.*still waiting for 2 of 12 runs/);
  expect(interim).not.toContain("p =");
});

test("the methods name the tasks and the check", () => {
  const text = renderReport(plantedReport(...onTasks(3, 1, { check: () => "pass" })));
  expect(text).toMatch(/3 \(t1, t2 and t3\)\. Every arm runs every task.*passes if "make" exits with 0/s);
});

test("a multi-line quote is escaped in Markdown and keeps every word", () => {
  const pieces = [..."\\`*_[]()<>|#-+=1.a\n\r\t", "    ", "```", "<b>", "1. ", "\n\n", "[a]: b"];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 16 }).map((all) => `${all.join("")}a`);
  const property = fc.property(texts, (quote) => {
    const html = marked.parse(markdownLines([{ label: "L", quote }]).join("\n"));
    const text = html.replace(/<\/?(p|blockquote|br)>|<strong>L<\/strong>|&nbsp;|\s/g, "");
    const expected = quote.replace(/\r(?!\n)/g, "\\r").replace(/\s/g, "");
    expect(text).toBe(expected.replaceAll("<", "&lt;").replaceAll(">", "&gt;"));
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});
