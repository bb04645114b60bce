// Texts that agent programs take for commands, and replies that make them rewrite their history.
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { lock, rehearse, run, told, verify } from "../../src/index.ts";
import { eventsOf, model, study } from "../support/study.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject } from "./support.ts";

const [claude, codex, gemini] = PROGRAMS;
const FILES = { "files/note.txt": "A private note." };
const ONE_TURN = { workspace: "files", limits: { turns: 1 } };

describe.skipIf(noSandbox)("a mission that looks like a command", () => {
  test.each([
    ["a leading /", { mission: "/plan-it now", limits: { turns: 2 } }, "has dropped"],
    ["@file", { mission: "Read\n@note.txt\n" }, "does not send the mission unchanged"],
    ["three line breaks in the system text", { system: "One.\n\n\nTwo." }, "system prompt"],
  ])("is refused by lock where Gemini CLI would change it: %s", async (_name, settings, cause) => {
    const { file } = study({ ...subject(gemini), ...ONE_TURN, ...settings }, FILES);
    await expect(lock(file)).rejects.toMatchObject({ kind: "input", message: expect.stringContaining(cause) });
  });

  test("is refused by rehearse when Codex would strip its byte order mark", async () => {
    const { file } = study({ ...subject(codex), ...ONE_TURN, mission: "\uFEFFMake a plan." }, FILES);
    await expect(rehearse(file)).rejects.toThrow(/codex.*does not send the mission unchanged/);
  });
});

describe.skipIf(noSandbox).each([claude, codex, gemini].filter(isTested))(
  "unusual model replies to $agent",
  (program) => {
    const made = study({ ...subject(program), ending: "none", limits: { turns: 3 }, retry: { attempts: 1 } });
    const runWith = async (script, name) => {
      const out = join(made.folder, name);
      return { out, runs: (await run(made.file, { out, script, env: {} })).runs };
    };
    beforeAll(() => lock(made.file));

    test("an empty reply does not fail the run", async () => {
      const { runs, out } = await runWith(({ step }) => (step === 1 ? "No." : {}), "empty");
      expect(runs).toMatchObject([{ end: "limit:turns", turns: 3 }]);
      const { blocks } = await told(out, "run-1");
      const turns = blocks
        .filter(({ source, text }) => source === "lock" && text === "Continue.")
        .map(({ turn }) => turn);
      expect([...new Set(turns)]).toEqual([2, 3]);
      expect(new Set(blocks.map(({ thread }) => thread))).toEqual(new Set(["main"]));
      expect((await verify(out)).findings).toEqual([]);
    });

    test("after a block, the program's further requests do not reach the model", async () => {
      const { runs, out } = await runWith(inOrder([{ shell: "true" }, { blocked: true }, { end: {} }]), "blocked");
      expect(runs).toMatchObject([{ history: ["blocked"], tallies: [{ turns: 1, steps: 2 }] }]);
      expect((await verify(out)).findings).toEqual([]);
    });

    test.runIf(program !== gemini)("an error does not make the program fall back to another model", async () => {
      const failing = Array.from({ length: 20 }, () => ({ error: { status: 400 } }));
      const { runs, out } = await runWith(inOrder([{ shell: "true" }, ...failing]), "failed");
      expect(runs).toMatchObject([{ end: "crashed", detail: expect.stringContaining("400") }]);
      const verdicts = eventsOf(out).flatMap(({ type, verdict }) => (type === "request" ? verdict : []));
      expect(new Set(verdicts)).toEqual(new Set(["forwarded"]));
      expect(verdicts.length).toBeLessThan(7);
    });
  },
);

describe("a setting that a program does not support is refused before anything starts", () => {
  test.each([
    ["codex", model("anthropic"), /codex supports openai-responses/],
    [
      "claude-code",
      model("anthropic", { settings: { temperature: 0 } }),
      /temperature.*supports output_config\.effort/,
    ],
    ["opencode", model("gemini", { settings: { seed: 1 } }), /seed.*supports none/],
  ])("with %s", async (agent, m, message) => {
    await expect(lock(study({ agent, models: { m } }).file)).rejects.toThrow(message);
  });
});
