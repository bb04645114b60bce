// Texts that agent programs take for commands, and replies that make them rewrite their history.
import { describe, expect, test } from "vitest";
import { lock, rehearse, told, verify } from "../../src/index.ts";
import { eventsOf, model, ran, study } from "../support/study.ts";
import { inOrder, noSandbox, PROGRAMS, subject, textsOf } from "./support.ts";

const [claude, codex, gemini, opencode] = PROGRAMS;
const FILES = { "files/note.txt": "A private note." };
const ONE_TURN = { workspace: "files", limits: { turns: 1 } };

describe.skipIf(noSandbox)("a mission that looks like a command", () => {
  test.each([claude, codex, opencode])("reaches the model unchanged through $agent", async (program) => {
    const mission = "/init and read @note.txt, then ultrathink.\r\n";
    const { runs, out } = await ran({ ...subject(program), ...ONE_TURN, mission }, () => ({ end: {} }), {
      files: FILES,
    });
    expect(runs).toMatchObject([{ end: "tool" }]);
    const { blocks } = await told(out, "run-1");
    expect(textsOf(blocks, { source: "lock", role: "user" })).toEqual([mission]);
    expect(JSON.stringify(blocks)).not.toContain("A private note.");
  });

  test.each([
    ["a leading /", { mission: "/plan-it now", limits: { turns: 2 } }, "has dropped"],
    ["@file", { mission: "Read\n@note.txt\n" }, "does not deliver the mission unchanged"],
    ["three line breaks in the system text", { system: "One.\n\n\nTwo." }, "system text"],
  ])("is refused by lock where Gemini CLI would change it: %s", async (_name, settings, cause) => {
    const { file } = study({ ...subject(gemini), ...ONE_TURN, ...settings }, FILES);
    await expect(lock(file)).rejects.toMatchObject({ kind: "input", message: expect.stringContaining(cause) });
  });

  test("is refused by rehearse too: Codex strips a byte order mark", async () => {
    const { file } = study({ ...subject(codex), ...ONE_TURN, mission: "\uFEFFMake a plan." }, FILES);
    await expect(rehearse(file)).rejects.toThrow(/codex.*does not deliver the mission unchanged/);
  });
});

describe.skipIf(noSandbox)("what the model answers", () => {
  test.each([claude, codex, gemini])("a refusal and silence are no fault of the run: $agent", async (program) => {
    let steps = 0;
    const script = () => (steps++ === 0 ? { refusal: true, text: "No." } : {});
    const { runs, out } = await ran({ ...subject(program), ending: "none", limits: { turns: 3 } }, script);
    expect(runs).toMatchObject([{ end: "limit:turns", turns: 3, tallies: [{ refusals: 1 }] }]);
    const { blocks } = await told(out, "run-1");
    const turns = blocks
      .filter(({ source, text }) => source === "lock" && text === "Continue.")
      .map(({ turn }) => turn);
    expect([...new Set(turns)]).toEqual([2, 3]);
    expect(new Set(blocks.map(({ thread }) => thread))).toEqual(new Set(["main"]));
    expect((await verify(out)).findings).toEqual([]);
  });

  test.each([claude, codex])("an error brings no other model into play: $agent", async (program) => {
    const failing = Array.from({ length: 20 }, () => ({ error: { status: 400 } }));
    const settings = { ...subject(program), limits: { turns: 1 }, retry: { attempts: 1 } };
    const { runs, out } = await ran(settings, inOrder([{ shell: "true" }, ...failing]));
    expect(runs).toMatchObject([{ end: "error" }]);
    const verdicts = eventsOf(out).flatMap(({ type, verdict }) => (type === "request" ? verdict : []));
    expect(new Set(verdicts)).toEqual(new Set(["forwarded"]));
    expect(verdicts.length).toBeLessThan(7);
  });
});

describe("what a program cannot take is refused before anything starts", () => {
  test.each([
    ["codex", model("anthropic"), /codex speaks openai-responses/],
    ["claude-code", model("anthropic", { settings: { temperature: 0 } }), /temperature.*takes output_config\.effort/],
    ["opencode", model("gemini", { settings: { seed: 1 } }), /seed.*takes none/],
  ])("%s", async (agent, m, message) => {
    await expect(lock(study({ agent, models: { m } }).file)).rejects.toThrow(message);
  });
});
