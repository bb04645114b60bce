// In a fork, an agent program receives the recorded replies, and nothing that it sends is rewritten.
import { describe, expect, test } from "vitest";
import { lock, startScripted, verify } from "../../src/index.ts";
import { isTested, noSandbox, PROGRAMS, subject } from "../agents/support.ts";
import { ran } from "../support/study.ts";
import { forked, writeFork } from "./support.ts";

const LINES = [
  { reasoning: "A word first.", text: "Hello." },
  { reasoning: "Now a look.", shell: "echo one" },
  { shell: "date +%N" },
];
const script = ({ step }) => LINES[step - 1] ?? { end: {} };
const refusedAt = (step) =>
  new RegExp(
    `step ${step} is (not the parent's|the same as the parent's only by chance): the tool result has.*fork at step ${step - 2} or before`,
    "s",
  );

describe.skipIf(noSandbox).each(PROGRAMS.filter(isTested))("$agent", (program) => {
  test("can be forked while its requests match the parent's, and is refused from the first difference", async () => {
    // Codex puts a random id and a wall time into each result.
    const faithful = program.agent === "codex" ? 1 : 2;
    const parent = await ran(subject(program), script);
    const { out, result } = await forked(parent.out, { at: faithful }, (scene) =>
      scene.step > faithful ? { end: {} } : "Not replayed.",
    );
    expect(result.runs[0].end).toBe("tool");
    expect((await verify(out, { parent: parent.out })).findings).toEqual([]);
    const { file } = await writeFork(parent.out, { at: 3 });
    await expect(lock(file)).rejects.toThrow(refusedAt(faithful + 2));
    await expect(writeFork(parent.out, { at: 1, say: "Hello." })).rejects.toThrow(/needs the bare agent/);
  });
});

test.skipIf(noSandbox)(
  "Codex is not forked past a result, even one so quick that its wall time is mostly the same",
  async () => {
    const quick = { calls: [{ name: "functions.exec", input: 'text("one");' }] };
    const codex = PROGRAMS.find(({ agent }) => agent === "codex");
    const parent = await ran(subject(codex), ({ step }) => (step === 1 ? quick : { end: {} }));
    await expect(lock((await writeFork(parent.out, { at: 1 })).file)).rejects.toThrow(refusedAt(2));
  },
);

test("the scripted model rejects signed reasoning after a changed prefix, but accepts it after a shortened one", async () => {
  const server = await startScripted(() => ({ reasoning: "Thinking.", text: "Yes." }));
  const ask = (system, messages) => {
    const body = JSON.stringify({ model: "m", max_tokens: 9, system, messages });
    return fetch(`${server.url("anthropic")}/v1/messages`, { method: "POST", body });
  };
  const user = (content) => ({ role: "user", content });
  const { content } = await (await ask("Monday.", [user("One?")])).json();
  const history = (first, last) => [user(first), { role: "assistant", content }, user(last)];
  const statuses = [
    await ask("Monday.", history("One?", "Two?")),
    await ask("Monday.", history("One?", "Three?")),
    await ask("Tuesday.", history("One?", "Two?")),
    await ask("Monday.", history("Four?", "Two?")),
  ].map(({ status }) => status);
  await server.close();
  expect(statuses).toEqual([200, 200, 400, 400]);
});
