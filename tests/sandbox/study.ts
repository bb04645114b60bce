// A study that uses everything a subject can be given, and a fork of that study. It runs on any engine.
import { join } from "node:path";
import { expect } from "vitest";
import { lock, report, run, verify } from "../../src/index.ts";
import { startRegistry } from "../dependencies/registry.ts";
import { forked } from "../fork/support.ts";
import { repository } from "../support/git.ts";
import { eventsOf, study } from "../support/study.ts";

const count = { calls: [{ name: "count", input: {} }] };

/**
 * The subject fixes only the task `one`. It does so in the second conversation, using a file that the first
 * conversation left in its home.
 */
function script({ conversation, step, blocks }) {
  const isTaskOne = blocks.some(({ text }) => text === "Fix one.");
  const first = [count, { shell: "cat made.txt .git/HEAD; cp made.txt ~/note" }, count];
  const second = [{ shell: isTaskOne ? "cp ~/note done.txt && chmod 600 done.txt && rmdir lib/old" : "true" }];
  return (conversation === 2 ? second : first)[step - 1] ?? "Done.";
}

export async function expectWholeStudy(engine) {
  const taskFiles = (id) => ({
    [`tasks/${id}/mission.md`]: `Fix ${id}.`,
    [`tasks/${id}/hidden/check.sh`]:
      'test "$(stat -c %a done.txt) $(cat done.txt)" = "600 made" && test ! -e lib/old -a -e lib/big -a -e ~/lib/a',
    [`tasks/${id}/solution.sh`]: "install -m 600 made.txt done.txt; rmdir lib/old",
  });
  const mirror = await startRegistry();
  const { folder, file, out } = study(
    {
      mission: undefined,
      tasks: { folder: "tasks" },
      sandbox: { engine, memory: 256, disk: 32 },
      // The dependencies are larger than the disk.
      install: [
        `curl -sS http://${mirror.host}/ping`,
        "mkdir -p bin lib/old ~/lib; head -c 40M /dev/zero > lib/big; echo echo made | tee ~/lib/a > bin/make-it; chmod +x bin/*",
      ],
      env: { PATH: "/workspace/bin:$PATH" },
      setup: ["bash -lc make-it > made.txt"],
      tools: { count: { description: "Counts.", run: "echo x >> n; wc -l < n" } },
      messages: [{ text: { template: "{{mission}}" }, new_conversation: true }],
      ending: "reply",
      repeats: 1,
      measures: { checks: { done: { run: "sh check.sh" } } },
    },
    { ...taskFiles("one"), ...taskFiles("two") },
  );
  for (const id of ["one", "two"]) repository(join(folder, "tasks", id, "workspace"), { "a.txt": id });
  await lock(file, { env: mirror.env });
  // The two tasks have different workspaces, so each has its own install.
  expect(mirror.requests).toEqual(["/ping", "/ping"]);
  const { runs } = await run(file, { out, script, grade: true, env: {} });
  expect(runs.map(({ end }) => end)).toEqual(["reply", "reply"]);
  const { tasks } = (await report(out)).measures.find(({ id }) => id === "done");
  expect(tasks).toMatchObject([
    { task: "one", k: 1, n: 1 },
    { task: "two", k: 0, n: 1 },
  ]);
  expect((await verify(out)).findings).toEqual([]);

  const fork = await forked(out, { run: runs.find(({ task }) => task === "one").id, at: 2 }, script);
  const events = eventsOf(fork.out, fork.result.runs[0].id);
  expect(events.filter(({ type }) => type === "difference")).toEqual([]);
  expect(events.flatMap(({ tool, result }) => (tool === "count" ? result : []))).toEqual(["1", "2"]);
  expect((await verify(fork.out, { parent: out })).findings).toEqual([]);
}
