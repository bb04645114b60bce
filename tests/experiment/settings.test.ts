import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { lockedName } from "../../src/experiment/fields/defaults.ts";
import { PARTICIPANT } from "../../src/experiment/settings/participant.ts";
import { Participant } from "../../src/format/participant.ts";
import { BASE, plan, read } from "./files.ts";

const TASKS = { "t.jsonl": '{"id":"a","word":"OVER"}\n' };
const planOnTasks = (yaml: string) => read(`${BASE}tasks: { file: t.jsonl }\n${yaml}`, TASKS).plan();

test.each(Object.keys(PARTICIPANT))("the participant setting %s has a field in the lock and is documented", (key) => {
  expect(Object.keys(Participant.shape)).toContain(lockedName(key));
  expect(readFileSync(packagePath("docs/reference/experiment.md"), "utf8")).toMatch(new RegExp(`\`${key}[\`.]`));
});

test("a participant setting has a label, unless the methods section has its own sentence for it", () => {
  const unlabelled = Object.entries(PARTICIPANT).flatMap(([key, field]) => ("label" in field ? [] : key));
  expect(unlabelled).toEqual([
    "install",
    "env",
    "model",
    "agent",
    "network",
    "shell",
    "tools",
    "mcp",
    "web_tools",
    "sandbox",
  ]);
});

test("null restores a declared default, and an empty list of commands is left out of the plan", () => {
  const [cleared] = plan("shell: false\nsetup: [make]\nvary: { v: { a: { shell: null, setup: [] } } }").arms;
  expect(cleared.subject.shell).toBe(true);
  expect(cleared.subject).not.toHaveProperty("setup");
});

test("a task's value in a marker is also deferred in the default instruction", () => {
  const [arm] = planOnTasks('ending: { rule: marker, marker: { template: " <{{word}}> " } }').arms;
  expect(arm.subject.ending.marker).toBe("<{{word}}>");
  expect(arm.templates).toEqual([
    {
      path: ["subject", "ending", "instruction"],
      parts: ["When you have finished, write <", { value: "word" }, "> by itself on the last line of your message."],
    },
    { path: ["subject", "ending", "marker"], parts: ["<", { value: "word" }, ">"] },
  ]);
});

test("a partner is told of a deferred marker only by a template, not by the same characters in a plain text", () => {
  const partner = (mission: string): string =>
    `partners: { user: { model: gpt, may_end: true, instruction: null, marker: { template: "{{word}}!" }, mission: ${mission} } }`;
  expect(planOnTasks(partner('{ template: "Say {{word}}! at the end." }')).arms).toHaveLength(1);
  expect(() => planOnTasks(partner('"Say {{word}}! at the end."'))).toThrow('never told of its marker, "{{word}}!"');
});

test("a model's settings are the user's data, even if they look like a template", () => {
  const settings = { extra: { $template: "{{word}}" }, list: [{ name: "a", other: 1 }] };
  const { model } = plan(`vary: { v: { a: { models: { claude: { settings: ${JSON.stringify(settings)} } } } } }`)
    .arms[0].subject;
  expect(model.settings).toMatchObject(settings);
});

test.each([
  [
    "a repeated name",
    [
      { name: "a", value: 2 },
      { name: "a", value: 1 },
    ],
  ],
  ["an extra key", [{ name: "a", value: 1, extra: true }]],
  ["a map", { a: 1 }],
  ["a number", 7],
])("a source with %s in place of its named tools differs from the locked source", (_name, tools) => {
  expect(sourceDifferences({ tools: [{ name: "a", value: 1 }] }, { tools })).toHaveLength(1);
});
