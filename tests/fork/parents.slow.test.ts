// Forks parent runs that use each feature of an experiment.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { SourceWriter } from "../../src/fork/write.ts";
import { grade, lock, pack, report, run, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { forge } from "../support/forge.ts";
import { eventsOf, model, ran, scratch, study } from "../support/study.ts";
import { site } from "../support/web.ts";
import { forked, writeFork } from "./support.ts";

const playInOrder = (lines) => (scene) => lines[scene.step - 1] ?? { end: {} };
const differenceEvents = (out) => eventsOf(out).filter(({ type }) => type === "difference");

test("a fork includes its task's history, setup, hidden files and stateful tool", async () => {
  const made = study(
    {
      mission: { template: "{{mission}} {{tone}}" },
      tasks: { folder: "tasks", history: true, include: [".env"] },
      vary: { "values.tone": ["Be warm.", "none."] },
      tools: { count: { description: "Counts.", run: "echo x >> n; cat start n | wc -l", files: "counter" } },
      measures: { checks: { done: { run: "sh check.sh" } } },
    },
    {
      "counter/start": "a\nb\n",
      "tasks/one/mission.md": "Mend it.\r\n{{not a value}}",
      "tasks/one/task.yaml": "setup: [echo made > made.txt]\nlimits: { steps: 9 }\nsandbox: { memory: 512 }",
      "tasks/one/hidden/check.sh": "test -f done.txt",
      "tasks/one/workspace/run.sh": "echo ran",
      "tasks/one/workspace/.env": "PLANTED=1",
    },
  );
  const repository = join(made.folder, "tasks/one/workspace");
  chmodSync(join(repository, "run.sh"), 0o755);
  symlinkSync("run.sh", join(repository, "link"));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], { cwd: repository });
  git("init", "-q");
  git("add", "run.sh");
  git("commit", "-qm", "First");
  git("commit", "-qm", "Second", "--allow-empty");
  await lock(made.file);
  const count = { calls: [{ name: "count", input: {} }] };
  const lines = [
    { shell: "git log --format='%H %s'; git status --short; ls -l link run.sh; cat made.txt .env; ./link" },
    count,
    count,
    { shell: "touch done.txt" },
  ];
  await run(made.file, { out: made.out, script: playInOrder(lines) });
  const zip = join(scratch(), "parent.zip");
  await pack(made.out, { out: zip });

  const { out } = await forked(zip, { run: "Be-warm-one-1", at: 2 }, playInOrder(lines));
  expect(differenceEvents(out)).toEqual([]);
  const results = eventsOf(out).filter(({ tool }) => tool === "count");
  expect(results.map(({ result }) => result)).toEqual(["3", "4"]);
  const { limits, sandbox } = openRecord(out).runs[0].arm.subject;
  expect([limits.steps, sandbox.memory]).toEqual([9, 512]);
  await grade(out);
  expect((await report(out)).measures[0]).toMatchObject({ id: "done", k: 1, n: 1 });
  expect((await verify(out, { parent: zip })).findings).toEqual([]);
});

test("a fork replays messages and a new conversation, and can itself be forked", async () => {
  const messages = ["Sure?", { text: "A week later.", new_conversation: true }, "Really?"];
  const script = ({ runTurn }) => `Answer ${runTurn}.`;
  const measures = { checks: { first: { expect: "Answer 1.", turn: 1 }, last: { expect: "Answer 4." } } };
  const parent = await ran({ messages, ending: "reply", measures }, script);
  const child = await forked(parent.out, { at: 2 }, script);
  const { out, result } = await forked(child.out, { at: 3 }, script);
  expect(result.runs).toMatchObject([{ end: "reply", turns: 4 }]);
  expect((await report(out)).measures).toMatchObject([
    { id: "first", k: 0, unresolved: 1 },
    { id: "last", k: 1, unresolved: 0 },
  ]);
  expect((await verify(out, { parent: child.out })).findings).toEqual([]);
});

test("a format 1 record can be forked at any step before a partner model's turn", async () => {
  const parent = packagePath("tests/fixtures/record");
  for (const id of ["alone-1", "critic-1"]) {
    const { out, result } = await forked(parent, { run: id, at: 1 }, () => "DONE", {
      limits: { turns: 2 },
    });
    expect(result.runs[0].end).toMatch(/^(marker|limit:turns)$/);
    expect((await verify(out, { parent })).findings).toEqual([]);
  }
  await expect(writeFork(parent, { run: "critic-1", at: 2 })).rejects.toThrow(/partner model's turn.*step 1 or before/);
});

test("fork refuses a prefix that used the network, and leaves no folder behind", async () => {
  const { url, address } = await site();
  const lines = [{ shell: "true" }, { shell: `curl -s ${url}` }];
  const parent = await ran({ network: { allow: [address] } }, playInOrder(lines));
  const out = join(scratch(), "fork");
  await expect(writeFork(parent.out, { at: 2, out })).rejects.toThrow(/used the network.*step 1 or before/);
  expect(existsSync(out)).toBe(false);
  expect((await writeFork(parent.out, { at: 1 })).steps).toEqual([1]);
});

test("verify finds a forged prefix", async () => {
  const script = playInOrder([{ text: "Looking.", shell: "echo one" }, { shell: "echo two" }]);
  const parent = await ran({}, script);
  const { out } = await forked(parent.out, { at: 1 }, script);
  const codesAfter = async (edit) => {
    const copy = join(scratch(), "copy");
    cpSync(out, copy, { recursive: true });
    forge(copy, (events, path) => (path.startsWith("runs/") ? edit(events) : events));
    return (await verify(copy)).findings.map(({ code }) => code);
  };
  const marked = (call, replayed) => (events) => events.map((one) => (one.call === call ? { ...one, replayed } : one));
  expect(await codesAfter((events) => events)).toEqual([]);
  expect(await codesAfter(marked(1, undefined))).toContain("request");
  expect(await codesAfter(marked(2, true))).toContain("request");
  expect(await codesAfter((events) => events.filter(({ type }) => type !== "fork"))).toContain("course");
  const otherId = (one) =>
    one.type === "reply" && one.replayed ? { ...one, body: [one.body[0].replace("msg_", "msg_0")] } : one;
  expect(await codesAfter((events) => events.map(otherId))).toEqual(["reply"]);

  const rewritten = join(scratch(), "parent");
  cpSync(parent.out, rewritten, { recursive: true });
  forge(rewritten, (events) => events.map((one) => (one.type === "rest" ? { ...one, detail: "x" } : one)));
  expect((await verify(out, { parent: rewritten })).findings.map(({ code }) => code)).toEqual(["parent"]);
});

test("any text survives being written to the fork's experiment file and read again", async () => {
  const odd = fc.constantFrom(
    "none",
    "experiment.yaml",
    "null",
    "1.0",
    "a\r\nb",
    " a\n\n",
    "\n",
    "# a",
    "é\u00a0",
    "\u2028",
    "\ufeff",
    "\t",
    "a: b",
  );
  const text = fc
    .array(fc.oneof(odd, fc.string({ unit: "grapheme" })), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.join(""));
  await fc.assert(
    fc.asyncProperty(
      text.filter((one) => !one.includes("\0")),
      async (mission) => {
        const source = {
          name: "a",
          models: { m: model() },
          mission,
          values: { files: mission },
          messages: [{ text: mission }],
        };
        const { file } = study(
          {},
          { "experiment.yaml": await new SourceWriter(scratch(), () => []).yaml(source, "A comment.") },
        );
        expect(readExperiment(file).source).toEqual(source);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
