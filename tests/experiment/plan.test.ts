import fc from "fast-check";
import { expect, test } from "vitest";
import { matchIgnorePatterns } from "../../src/base/ignore-list.ts";
import { describePower } from "../../src/cli/print/power.ts";
import { scheduleOf } from "../../src/experiment/schedule.ts";
import { Name } from "../../src/format/names.ts";
import { fillTemplate } from "../../src/format/template.ts";
import { inferFamily, normalizeFamily } from "../../src/models/families.ts";
import { computePower } from "../../src/stats/power.ts";
import { BASE, plan, read } from "./files.ts";

test("the smallest file gets every default", () => {
  const { arms, runs } = plan("");
  expect(runs).toEqual([{ id: "run-1", arm: "run", task: null, repeat: 1 }]);
  expect(arms[0].subject).toMatchObject({
    limits: { turns: 25, steps: 500, minutes: 60, tokens: null, cost: null },
    ending: { rule: "tool", instruction: null },
    model: { api: "anthropic", keyEnv: "ANTHROPIC_API_KEY" },
  });
  const { ending } = plan("ending: { rule: marker, marker: FIN }").arms[0].subject;
  expect(ending.instruction).toContain("FIN");
  expect(Object.values(ending).join()).not.toMatch(/pinspect|experiment|eval|test/i);
});

test.each([
  ["n: { 10: {}, 2: {}, 1.10: {}, constructor: {} }", ["10", "2", "1.10", "constructor"]],
  ["limits.tokens: [500, null]", ["500", "none"]],
  ["network: [open, { allow: [a.org] }, { allow: [b.org] }]", ["open", "allow", "allow_3"]],
  ['models.claude.id: ["x/claude:1"]', ["x-claude-1"]],
  [`mission: [Say hi., say hi., ${"long ".repeat(20)}]`, ["Say-hi", "say-hi_2", "mission3"]],
  ["ending: [tool, none], model: [gpt, claude]", ["tool-gpt", "tool-claude", "none-gpt", "none-claude"]],
])("%s names its arms in order", (factors, ids) => {
  expect(plan(`vary: { ${factors} }`).arms.map(({ id }) => id)).toEqual(ids);
});

test("ids stay distinct and short", () => {
  const long = "語".repeat(60);
  const { runs } = plan(`vary: { x: { a-b: {}, a: {}, A: {}, ${long}: {} }, y: { c: {}, b-c: {} } }`);
  expect(new Set(runs.map(({ id }) => id.toLowerCase())).size).toBe(8);
  for (const { id } of runs) expect(Buffer.byteLength(Name.parse(id))).toBeLessThan(90);
});

test("a level merges maps, replaces single values, and clears a setting with null", () => {
  const { arms } = plan(`system: Be brief.
limits: { turns: 5, tokens: 9 }
sandbox: { memory: 1GB }
agent: { name: claude-code, version: 2.1.358 }
partners: { z: { model: gpt, mission: Object., rounds: 2 }, 1: { say: Revise. } }
vary:
  s:
    a: { limits: { turns: 7 }, agent: { command: [x] }, partners: { z: { rounds: 3 } } }
    b: { system: null, partners: { z: null }, network: { allow: ["Example.ORG.:443", "[0:0::1]"] } }`);
  const [a, b] = arms;
  expect(a.subject).toMatchObject({ limits: { turns: 7, tokens: 9 }, agent: { name: "command", version: null } });
  expect(a.partners.map(({ name }) => name)).toEqual(["z", "1"]);
  expect(a.partners[0].participant).toMatchObject({ system: null, limits: { turns: 3 }, sandbox: { memory: 1024 } });
  expect(b.subject).toMatchObject({ system: null, network: { allow: ["example.org:443", "[::1]"] } });
  expect(b.partners.map(({ say }) => say)).toEqual(["Revise."]);
});

test("the agent picks the API, and a custom URL does not get the provider's key", () => {
  const { arms } = plan(`vary:
  s:
    a: { model: gemini }
    b: { model: gemini, agent: gemini-cli }
    c: { models: { claude: { url: "http://127.0.0.1:1/" } } }`);
  expect(arms.map(({ subject }) => subject.model)).toMatchObject([
    { api: "openai-chat", keyEnv: "GEMINI_API_KEY" },
    { api: "gemini" },
    { url: "http://127.0.0.1:1", keyEnv: null, price: null },
  ]);
});

test.each([
  ["vary: { model: [gpt, claud] }", /:8:22: .*Did you mean "claude"/],
  ["vary: { models.claud.settings.temperature: [0, 1] }", /Did you mean "claude"/],
  ["agent: codex", /codex supports openai-responses/],
  ["web_tools: true", /network: open[\s\S]*bare agent/],
  ["network: { allow: [https://a.org] }", /not host or host:port/],
  ["vary: { limits.turns: [1, 2], s: { a: { limits: null } } }", /both set limits.turns/],
  ["repeats: 1000000000", /limit is 100,000 runs/],
  [`vary: { ${Array.from({ length: 40 }, (_, at) => `f${at}: { a: {}, b: {} }`)} }`, /more than 1,000 arms/],
  ["budget: 5\nvary: { s: { a: { models: { claude: { id: claude-unlisted } } } } }", /needs this model's price/],
  ['vary: { models.claude.url: ["https://u:p@a.org"] }', /must not contain credentials/],
  ["vary: { models.claude.id: [mystery] }", /model family/],
  ["vary: { models.claude.settings.system: [x] }", /sets this field itself/],
  ["partners: { judge: { say: x } }", /reserved/],
  ["partners: { c: { say: x, rounds: 25 } }", /needs 26 turns/],
  ['partners: { c: { say: x, deliver: "{msg}" } }', /not a placeholder/],
  ["partners: { c: { model: gpt, mission: x, files: [../a] } }", /inside the workspace/],
  ["measures: { judges: [claude] }", /another family[\s\S]*Ollama[\s\S]*checks[\s\S]*allow_related_judges/],
  ["measures: { conclusions: { turns: x } }", /id is already used/],
  ["vary: { ending: [tool, marker, none] }\nanalysis: { primary: { measure: turns, compare: ending } }", /Choose two/],
])("bad design %# is refused", (more, message) => {
  const experiment = read(BASE + more);
  expect(() => experiment.plan()).toThrow(message);
});

test("a judge of a partner's family is related", () => {
  const { measures } = plan("partners: { c: { model: gpt, mission: x } }\nmeasures: { judges: [gpt, gemini] }");
  expect(measures.judges.map(({ related }) => related)).toEqual([true, false]);
});

test("a model's family follows from its id", () => {
  const ids = ["us.anthropic.claude-x", "google/gemma-3", "openai/gpt-oss-20b", "o3-mini", "Qwen/Qwen2.5-0.5B", "olmo"];
  expect(ids.map(inferFamily)).toEqual(["claude", "gemini", "gpt", "gpt", "qwen", undefined]);
  expect(["Anthropic", "GPT", "Gemma", "Mine"].map(normalizeFamily)).toEqual(["claude", "gpt", "gemini", "mine"]);
});

test("a template is filled once", () => {
  expect(fillTemplate("{mission}|{message}", { mission: "{message}", message: "$&" })).toBe("{message}|$&");
});

test("a schedule contains every run once, round by round, whatever the order of arms", () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 5 })), fc.integer(), (repeats, seed) => {
    const arms = repeats.map((n, at) => ({ id: `a${at}`, repeats: n }));
    const runs = scheduleOf(arms, [], seed);
    expect(new Set(runs.map(({ id }) => id)).size).toBe(repeats.reduce((a, b) => a + b, 0));
    expect(runs.map(({ repeat }) => repeat)).toEqual(runs.map(({ repeat }) => repeat).sort());
    expect(scheduleOf(arms.toReversed(), [], seed)).toEqual(runs);
  });
  fc.assert(property, { seed: 1 });
  const arms = [..."abcdefgh"].map((id) => ({ id, repeats: 1 }));
  expect(scheduleOf(arms, [], 1)).not.toEqual(scheduleOf(arms, [], 2));
});

test("a plan says what it can detect", () => {
  const power = computePower(plan("vary: { model: [gpt, claude] }\nrepeats: 6"));
  expect(power.smallestP).toBeCloseTo(2 / 924, 12);
  expect(power.effects.map(({ needed }) => needed.repeats)).toEqual([23, 12, 7]);
  expect(describePower(power).join()).toContain("0.5 and 0.1, the test detects the difference 6% of the time");
  expect(describePower(computePower(plan("vary: { model: [gpt, claude] }\nrepeats: 3"))).join()).toContain("no result");
  expect(describePower(computePower(plan("repeats: 12")))[0]).toContain("0.25 to 0.75");
});

test("by default, judges ignore what Python's test tools leave behind, but not build folders", () => {
  const isIgnored = matchIgnorePatterns(plan("").measures.ignore);
  const paths = [".coverage", "a/.pytest_cache/v", "a/__pycache__/b.pyc", "coverage/report.md", "build/report.md"];
  expect(paths.filter((path) => isIgnored(path))).toEqual(paths.slice(0, 3));
});
