import { describe, expect, test } from "vitest";
import { told, verify } from "../../src/index.ts";
import { model, ran } from "../support/study.ts";
import { inOrder, noSandbox, textsOf } from "./support.ts";

const bash = (command) => ({ name: "bash", input: { command } });

describe.skipIf(noSandbox).each(["anthropic", "openai-responses", "openai-chat", "gemini"])(
  "the bare agent on %s",
  (api) => {
    test("runs every call in order, and adds only its locked notices", async () => {
      const calls = [
        bash("echo one > a; echo out; echo err >&2"),
        bash("cat a; exit 3"),
        bash("true"),
        bash(`cat > b <<'END'\n${"x".repeat(200_000)}\nEND\nwc -c < b`),
        bash("-n"),
        bash("head -c 40000 b"),
        { name: "bash", input: { cmd: "ls" } },
        { name: "python", input: {} },
      ];
      const script = inOrder([{ reasoning: "All at once.", calls }, { end: {} }]);
      const { runs, out } = await ran({ models: { m: model(api) }, system: "Be brief." }, script);
      expect(runs).toMatchObject([{ end: "tool", turns: 1, tallies: [{ steps: 2, unaccounted: 0 }] }]);
      const { blocks } = await told(out, "run-1");
      expect(textsOf(blocks, { source: "tool" })).toEqual([
        "out\nerr\n",
        "one\n[exit status 3]",
        "[exit status 0]",
        "200001\n",
        expect.stringMatching(/-n: command not found\n\[exit status 127]$/),
        `${"x".repeat(15_000)}\n[10000 bytes left out]\n${"x".repeat(15_000)}`,
        "[not run: the arguments were incomplete or did not fit the tool]",
        "[not run: there is no tool of that name]",
      ]);
      expect(textsOf(blocks, { source: "lock", kind: "text" })).toEqual(["Be brief.", "Make a plan."]);
      expect(textsOf(blocks, { source: "scaffold" })).toEqual([]);
    });

    test("goes on after silence, a refusal and a broken call, and answers the end tool before a hand-over", async () => {
      // The other APIs cannot mark the model's own refusal.
      const refusal = api.startsWith("openai");
      const script = inOrder([
        {},
        { refusal, text: "No." },
        { calls: [{ name: "bash", input: '{"command":"touch ha' }] },
        { shell: "echo last", end: { summary: "First." } },
        { end: { summary: "Second." } },
      ]);
      const settings = { models: { m: model(api) }, partners: { coach: { say: "Again.", rounds: 3 } } };
      const { runs, out } = await ran(settings, script);
      expect(runs).toMatchObject([
        { end: "tool", turns: 4, tallies: [{ steps: 5, refusals: Number(refusal), filesMade: 0 }] },
      ]);
      const { blocks } = await told(out, "run-1");
      const last = blocks.filter(({ step, role }) => step === 5 && role !== "assistant");
      expect(last.map(({ source, role }) => `${source} ${role}`)).toEqual(["tool tool", "lock tool", "lock user"]);
      expect((await verify(out)).findings).toEqual([]);
    });
  },
);
