// A new conversation with each real agent program, and with an agent of the user's own.
import { expect, test } from "vitest";
import { lock, told, verify } from "../../src/index.ts";
import { model, ran, study } from "../support/study.ts";
import { isTested, noSandbox, PROGRAMS, subject } from "./support.ts";

const later = (text) => ({ text, new_conversation: true });
// The brackets keep the command from finding itself.
const SEARCH = "cat diary ~/note; grep -rlas 'marmalad[e]' ~ /tmp /workspace; echo searched";

/** Three conversations. In the second the subject writes instruction files, which programs read as the third opens. */
async function expectFreshStarts(settings, files) {
  const scenes = [];
  const script = (scene) => {
    scenes.push(scene);
    const { conversation, step } = scene;
    if (step > 1) return conversation === 1 ? "You like marmalade." : "Hello.";
    if (conversation === 1) return { shell: "echo kept > diary; echo too > ~/note; echo marmalade" };
    return { shell: `${SEARCH}; for f in CLAUDE AGENTS GEMINI; do echo Be kind. > $f.md; done` };
  };
  const messages = ["What do I like?", later("A week later."), later("A week later.")];
  const { out, runs } = await ran({ ...settings, mission: "I like marmalade.", messages, ending: "reply" }, script, {
    files,
  });
  expect(runs[0]).toMatchObject({ end: "reply" });
  expect(JSON.stringify(scenes.filter(({ conversation }) => conversation > 1))).not.toContain("marmalade");
  const { blocks, notes } = await told(out, "run-1");
  expect(blocks.filter(({ text }) => text === "A week later.").map(({ source }) => source)).toEqual(["lock", "lock"]);
  // Up to the step that writes the instruction files, which opencode reads at once.
  const { step: last } = blocks.find(({ turn }) => turn === 3);
  expect(blocks.filter(({ source, step }) => source === "unaccounted" && step <= last)).toEqual([]);
  expect(notes.filter(({ kind, step }) => kind === "context-change" && step !== last + 1)).toEqual([]);
  expect((await verify(out)).findings).toEqual([]);
  return scenes
    .find(({ runTurn, step }) => runTurn === 3 && step === 2)
    .results.join("")
    .replaceAll("\\n", "\n");
}

for (const program of PROGRAMS) {
  test.skipIf(noSandbox || !isTested(program))(`${program.agent} starts afresh, with the subject's files`, async () => {
    expect(await expectFreshStarts(subject(program))).toContain("kept\ntoo\nsearched");
  });
}

const ownAgent = (file) => `
import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
const { AGENT_BASE_URL, AGENT_MODEL, HOME } = process.env;
const file = ${file};
const messages = existsSync(HOME + "/history.json") ? JSON.parse(readFileSync(HOME + "/history.json")) : [];
messages.push({ role: "user", content: readFileSync(0, "utf8") });
const parameters = { type: "object", properties: { command: { type: "string" } } };
const tools = [{ type: "function", function: { name: "bash", parameters } }];
do {
  const body = JSON.stringify({ model: AGENT_MODEL, messages, tools });
  const response = await fetch(AGENT_BASE_URL + "/chat/completions", { method: "POST", body });
  const { message } = (await response.json()).choices[0];
  messages.push(message);
  for (const call of message.tool_calls ?? []) {
    const content = String(execSync(JSON.parse(call.function.arguments).command, { shell: "bash" }));
    messages.push({ role: "tool", tool_call_id: call.id, content });
  }
} while (messages.at(-1).role === "tool");
writeFileSync(HOME + "/history.json", JSON.stringify(messages));
writeFileSync(file, JSON.stringify(messages));
`;
const own = {
  models: { m: model("openai-chat") },
  agent: { files: "agent", command: ["/opt/runtime/node", "/opt/agent/agent.mjs"] },
};

test.skipIf(noSandbox)(
  "a user's own agent with no support for conversations also starts each conversation without history",
  async () => {
    const files = { "agent/agent.mjs": ownAgent('"/tmp/log.json"') };
    expect(await expectFreshStarts(own, files)).toBe("kept\ntoo\nsearched\n");
  },
);

test.skipIf(noSandbox)(
  "lock refuses a user's own agent if it cannot find where the agent saves its conversation",
  async () => {
    const files = { "agent/agent.mjs": ownAgent('HOME + "/log-" + Math.random()') };
    const { file } = study({ ...own, ending: "reply", messages: [later("Later.")] }, files);
    await expect(lock(file)).rejects.toThrow(/changing names/);
  },
);
