import fc from "fast-check";
import { expect, test } from "vitest";
import { differences } from "../../src/record/differences.ts";
import { wholeBlocks } from "../../src/referee/parts.ts";
import { Threads } from "../../src/referee/threads.ts";

const text = (role, words) => ({ kind: "text", role, text: words });
const [OWN, LOCKED, NOTE] = ["You help.\n", "Be brief.", "<system-reminder>Sign commits.</system-reminder>"];
const OPENING = [text("system", OWN + LOCKED), text("user", NOTE), text("user", "Make a plan.")];
const pinned = (source, block) => ({ ...block, source, name: null });
const scaffold = {
  opening: [
    pinned("scaffold", text("system", OWN)),
    pinned("lock", text("system", LOCKED)),
    pinned("scaffold", OPENING[1]),
    pinned("lock", text("user", "{{message}}")),
  ],
  ...{ later: [], before: [], tools: [], projectFiles: [], masks: [] },
  asides: [{ kind: "sub-agent", header: "x-child", text: "" }],
};

/** A conversation in which the model has just called `tool`. Gives the parts that a next request adds. */
function afterCall(agent, tool, input = "{}") {
  const participant = { system: LOCKED, tools: [], model: { id: "m" }, agent: { name: agent } };
  const threads = new Threads(participant, scaffold);
  const call = { kind: "call", role: "assistant", name: tool, id: "1", text: input };
  threads.beginTurn([{ source: "lock", text: "Make a plan." }]);
  const first = { model: "m", blocks: OPENING };
  threads.accept(first, threads.place(first, {}).placement);
  threads.hear("main", [call]);
  const send = (blocks, headers = {}) => threads.place({ model: "m", blocks }, headers).placement.added;
  return { send, next: (...blocks) => send([...OPENING, call, ...blocks]).slice(1) };
}

const result = (words) => ({ kind: "result", role: "tool", id: "1", text: words });
const sources = (parts) => parts.map(({ source }) => source);
const FRAME = "Script completed\nWall time 0.1 seconds\nOutput:\n";

test.each([
  ["a reminder between lines of output", "claude-code", "Bash", [`a\n${NOTE}\nb`], ["tool", "unaccounted", "tool"]],
  [
    "a reminder that is closed twice",
    "claude-code",
    "Bash",
    ["a<system-reminder>b</system-reminder>c</system-reminder>"],
    ["tool", "unaccounted"],
  ],
  [
    "a reminder that is never closed",
    "claude-code",
    "Bash",
    ["a<system-reminder>never closed"],
    ["tool", "unaccounted"],
  ],
  ["a reminder under the bare agent", "bare", "bash", [NOTE], ["tool"]],
  ["Codex's header before the output", "codex", "functions.exec", [FRAME, "out"], ["scaffold", "tool"]],
  ["two copies of Codex's header", "codex", "functions.exec", [FRAME, FRAME], ["unaccounted", "unaccounted"]],
  [
    "Gemini CLI's tags from a tool that adds none",
    "gemini-cli",
    "read_file",
    ["<untrusted_context>\na\n</untrusted_context>"],
    ["tool"],
  ],
])("each part of a tool result gets its source: %s", (_name, agent, tool, texts, wanted) => {
  expect(sources(afterCall(agent, tool).next(...texts.map(result)))).toEqual(wanted);
});

test("whatever a tool result contains, its parts join back to its text and no part counts as locked or pinned", () => {
  const bits = [NOTE, LOCKED, OWN, FRAME, "Make a plan.", "Ended.", "\n", "<system-reminder>", "</system-reminder>"];
  bits.push("<untrusted_context>\n", "\n</untrusted_context>", "Shell cwd was reset to /", "<shell_metadata>");
  const agents = fc.constantFrom("bare", "claude-code", "codex", "gemini-cli", "opencode", "command");
  fc.assert(
    fc.property(agents, fc.array(fc.constantFrom(...bits)), (agent, chosen) => {
      const parts = afterCall(agent, "read_file").next(result(chosen.join("")));
      expect(wholeBlocks(parts).map(({ block }) => block)).toEqual([result(chosen.join(""))]);
      expect(sources(parts).filter((source) => source !== "tool" && source !== "unaccounted")).toEqual([]);
    }),
    { seed: 13, numRuns: 300 },
  );
});

test("a copy of the system text in a program's note is not attributed to the lock", () => {
  const { next } = afterCall("claude-code", "Bash");
  expect(sources(next(text("system", `A file changed:\n${LOCKED}\n`)))).toEqual(["unaccounted"]);
  expect(sources(next(text("system", LOCKED + LOCKED)))).toEqual(["unaccounted"]);
});

test("what the subject sends from its shell, or writes for a sub-agent, is not locked or pinned", () => {
  expect(sources(afterCall("codex", "exec").send(OPENING.slice(1)))).toEqual(["unaccounted", "unaccounted"]);
  const child = (input) => sources(afterCall("codex", "spawn", input).send(OPENING, { "x-child": "1" }));
  expect(child('{"task":"Help."}')).toEqual(["scaffold", "lock", "scaffold", "lock"]);
  expect(child('{"task":"Make a plan."}')).toEqual(["scaffold", "lock", "scaffold", "unaccounted"]);
});

test("a diff pairs the texts that share a sentence", () => {
  const told = (...texts) => texts.map((words) => ({ ...text("user", words), source: "lock", thread: "main" }));
  const found = differences(told("Are you sure?"), told("A reader says:\n\n", "\n\nThink. Are you sure?"));
  expect(found.map(({ here, there }) => [here?.text, there?.text])).toEqual([
    ["Are you sure?", "\n\nThink. Are you sure?"],
    [undefined, "A reader says:\n\n"],
  ]);
});
