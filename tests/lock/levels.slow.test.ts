// Every treatment in the experiment file must reach the subject.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toldLines } from "../../src/cli/print/told.ts";
import { lock, told } from "../../src/index.ts";
import { noSandbox, PROGRAMS, subject } from "../agents/support.ts";
import { model, ran, study } from "../support/study.ts";

const NOTHING = 'The levels "a" and "b" of the factor "f" are written differently, but make no difference';
const FILES = { "one/notes.md": "Same.", "two/notes.md": "Same.", "guided/CLAUDE.md": "Use tabs." };
const [claude, codex] = PROGRAMS;

async function lockNotes(settings, files = FILES) {
  const notes = [];
  await lock(study(settings, files).file, { onNote: (note) => notes.push(note) });
  return notes;
}

describe.skipIf(noSandbox)("lock", () => {
  test.each([
    ["a value that no template uses", { values: { tone: "calm" } }, { values: { tone: "curt" } }],
    ["a default spelled out", {}, { network: "offline" }],
    ["files with one content", { mission: { file: "one/notes.md" } }, { mission: { file: "two/notes.md" } }],
    ["folders with one content", { workspace: "one" }, { workspace: "two" }],
    ["a marker under another rule", {}, { ending: { marker: "FINISHED" } }],
    ["two names for one model", { model: "m" }, { model: "n" }],
  ])("refuses levels that differ only in %s", async (_what, a, b) => {
    await expect(lockNotes({ models: { m: model(), n: model() }, vary: { f: { a, b } } })).rejects.toThrow(NOTHING);
  });

  test("allows levels that are identical or differ only on the host, and names a file that the agent does not read", async () => {
    const f = {
      a: null,
      again: {},
      short: { limits: { steps: 3 } },
      open: { network: "open" },
      more: { repeats: 2 },
      small: { sandbox: { memory: 512 } },
      endless: { ending: "none" },
      guided: { workspace: "guided" },
    };
    expect(await lockNotes({ vary: { f } })).toEqual([
      expect.stringMatching(/^Arm guided adds CLAUDE.md, which .* bare/),
    ]);
  });

  test("warns if a factor has no effect at some levels of another factor", async () => {
    const g = { used: { system: { template: "Be {{tone}}." } }, unused: {} };
    const f = { a: { values: { tone: "calm" } }, b: { values: { tone: "curt" } } };
    expect(await lockNotes({ vary: { f, g } })).toEqual([expect.stringContaining("in a-unused and b-unused.")]);
  });

  test("refuses a setting that the program leaves out", async () => {
    const settings = subject({ ...claude, id: "claude-haiku-4-5" }, { settings: { output_config: { effort: "low" } } });
    await expect(lockNotes(settings)).rejects.toThrow(/output_config.effort: "low", but .* omits it/);
  });

  test("refuses a level that spells out what the program sends by default", async () => {
    const b = { models: { m: { settings: { reasoning: { effort: "medium" } } } } };
    await expect(lockNotes({ ...subject({ ...codex, id: "gpt-5.5" }), vary: { f: { a: {}, b } } })).rejects.toThrow(
      NOTHING,
    );
  });

  test("warns about another program's file and an overridden file, but not about a link to a file that is read", async () => {
    const files = { "w/CLAUDE.md": "Use tabs.", "w/AGENTS.md": "Use spaces.", "w/AGENTS.override.md": "Use both." };
    const { file, folder } = study({ ...subject(codex), vary: { f: { a: {}, b: { workspace: "w" } } } }, files);
    symlinkSync("AGENTS.override.md", join(folder, "w/GEMINI.md"));
    const notes = [];
    await lock(file, { onNote: (note) => notes.push(note) });
    expect(notes).toEqual([expect.stringMatching(/^Arm b adds AGENTS.md, CLAUDE.md, which the agent codex will not/)]);
  });

  test("refuses a hook whose output differs each time", async () => {
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "date +%N" }] }] };
    const files = { "w/.claude/settings.json": JSON.stringify({ hooks }) };
    await expect(lockNotes({ ...subject(claude), workspace: "w" }, files)).rejects.toThrow(
      "sends different text each time",
    );
  });
});

test.skipIf(noSandbox)("told --diff shows settings and given files", async () => {
  const b = { workspace: "guided", models: { m: { settings: { temperature: 0.5 } } }, limits: { steps: 9 } };
  const { out } = await ran({ ending: "reply", vary: { f: { a: {}, b } } }, () => "Done.", { files: FILES });
  const result = await told(out, "a-1", { diff: "b-1" });
  expect(result.diff).toEqual({
    run: "b-1",
    differences: [],
    settings: [
      { name: "limits.steps", here: "500", there: "9" },
      { name: "model.settings.temperature", here: null, there: "0.5" },
    ],
    files: [{ name: "workspace/CLAUDE.md", here: null, there: expect.stringMatching(/^9 bytes, mode 644/) }],
  });
  expect(JSON.stringify(toldLines(result, false))).toMatch(/temperature.*CLAUDE\.md.*3 differences in what was given/);
});
