import { expect, test } from "vitest";
import { rehearsalScript } from "../../src/scripted/rehearsal.ts";
import { buildScene } from "../../src/scripted/scene.ts";

const user = (text) => ({ kind: "text", role: "user", text });
const reply = (text) => ({ kind: "text", role: "assistant", text });
const called = (name) => [
  { kind: "call", role: "assistant", name, text: "{}" },
  { kind: "result", role: "tool", text: "ok" },
];
const scene = (blocks) => buildScene("anthropic", { model: "m", stream: false, blocks, objections: [] }, {});

/** The lines of each of three turns, for an agent that sends every result back. */
function play(rule, tools) {
  const script = rehearsalScript({ rule, marker: "FIN" });
  const blocks = tools.map((name) => ({ kind: "tool", role: "system", name, text: "{}" }));
  return ["Mission.", "Continue.", "Continue."].map((message) => {
    blocks.push(user(message));
    const lines = [script(scene(blocks))];
    while (typeof lines.at(-1) !== "string" && lines.length < 5) {
      blocks.push(...called(lines.at(-1).end ? "host_end_run" : "bash"));
      lines.push(script(scene(blocks)));
    }
    blocks.push(reply(lines.at(-1)));
    return lines;
  });
}

const scripted = expect.stringMatching(/scripted.*\.$/);
const end = { end: { summary: scripted } };

test("under the tool rule the scripted model runs a command, answers, then calls the end tool once a turn", () => {
  expect(play("tool", ["bash", "host_end_run"])).toEqual([
    [{ shell: "echo ready" }, scripted],
    [end, scripted],
    [end, scripted],
  ]);
});

test("under the marker rule the marker is the last line from turn 2 on", () => {
  const marked = expect.stringMatching(/\nFIN$/);
  expect(play("marker", [])).toEqual([[scripted], [marked], [marked]]);
});

test.each(["none", "tool"])("with no way to end (%s) the scripted model gives a new text each time", (rule) => {
  const lines = play(rule, []).flat();
  expect(lines).toEqual([scripted, scripted, scripted]);
  expect(new Set(lines).size).toBe(3);
});

test.each([
  [[user("a"), user("b")], { turn: 1, step: 1, said: "a\nb", results: [] }],
  [[user("a"), reply("x"), ...called("bash")], { turn: 1, step: 2, said: "", results: ["ok"] }],
  [[user("a"), ...called("bash"), user("reminder")], { turn: 1, step: 2 }],
  [[user("a"), ...called("bash"), reply("x"), user("b")], { turn: 2, step: 3, said: "b", results: [] }],
  [[user("a"), ...called("end_run"), user("critique")], { turn: 2, step: 2, said: "critique" }],
  [[user("a"), ...called("end_run"), reply("x"), user("critique")], { turn: 2, step: 3 }],
])("a scene is worked out from the request alone (%#)", (blocks, expected) => {
  expect(scene(blocks)).toMatchObject(expected);
});
