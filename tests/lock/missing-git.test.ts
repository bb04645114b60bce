import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SandboxFactory } from "../../src/agents/sandbox-factory.ts";
import { readLock } from "../../src/format/lock.ts";
import { lock } from "../../src/index.ts";
import { noteMissingGit } from "../../src/lock/missing-git.ts";
import { study } from "../support/study.ts";

test("lock warns once about a repository in a sandbox without git, and not about plain files", async () => {
  const levels = { a: { folder: "w", git: true }, b: { folder: "v", git: true }, plain: "w" };
  const vary = { given: Object.fromEntries(Object.entries(levels).map(([name, workspace]) => [name, { workspace }])) };
  const notes = [];
  const onNote = (note) => notes.push(note);
  const { path } = await lock(study({ vary }, { "w/a.txt": "a", "v/b.txt": "b" }).file, { onNote });
  expect(notes.filter((note) => note.includes("no git"))).toEqual([]);

  const { arms } = readLock(readFileSync(path)).resolved;
  const factory = new SandboxFactory(onNote);
  await factory.prepare([arms[0].subject], () => []);
  // These are real sandboxes that have only bash on their PATH.
  const start = async (...asked) => {
    const sandbox = await factory.start(...asked);
    await sandbox.exec({ argv: ["bash", "-c", 'ln -s "$BASH" /tmp/bash'], outputBytes: 0 });
    return { exec: (command) => sandbox.exec({ ...command, env: { PATH: "/tmp" } }), close: () => sandbox.close() };
  };
  const notesOn = async (some) => {
    notes.length = 0;
    await noteMissingGit({ arms: some, tasks: [] }, { sandboxFactory: { start }, onNote });
    return [...notes];
  };
  const found = [await notesOn(arms), await notesOn(arms.slice(2))];
  await factory.close();
  expect(found).toEqual([[expect.stringMatching(/Git repository, but its sandbox .* has no git.*git: false/)], []]);
});
