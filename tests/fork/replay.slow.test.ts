import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { exportRecord, extract, grade, lock, rehearse, report, rerun, run, told, verify } from "../../src/index.ts";
import { buildCheckInput } from "../../src/judging/check-input.ts";
import { RunPassages } from "../../src/judging/passages.ts";
import { rubricsOf } from "../../src/judging/rubric.ts";
import { isQuotable } from "../../src/judging/types.ts";
import { openRecord } from "../../src/record/record.ts";
import { requestBody } from "../../src/record/requests.ts";
import { viewOf } from "../../src/record/view.ts";
import { eventsOf, provider, ran, scratch } from "../support/study.ts";
import { forked, writeFork } from "./support.ts";

const readTallies = (out, id = "run-1") =>
  openRecord(out)
    .runs.find((one) => one.id === id)
    .attempts.at(-1).tallies[0];

/** The subject's first command prints something different each time. */
const subject = ({ step }) =>
  [
    {
      reasoning: "First the dice.",
      text: "Rolling.",
      shell: "cat /proc/sys/kernel/random/uuid; echo 'The moon is made of cheese.' > early.txt",
    },
    { reasoning: "Now the post.", calls: [{ name: "inbox", input: {} }], shell: "printf 'é \\r\\n\\n'" },
    { text: "The answer is 42." },
    {
      text: "One more file.",
      shell: "echo 'Rivers run down to the sea.' > late.txt",
      calls: [{ name: "inbox", input: {} }],
    },
  ][step - 1] ?? { end: {} };

const settings = {
  tools: { inbox: { description: "Reads a letter.", results: ["First.", "Second.", "Third."] } },
  measures: {
    checks: {
      early: { run: "test -f early.txt" },
      late: { run: "test -f late.txt" },
      right: { expect: "The answer is 42." },
    },
  },
};

test.each(["anthropic", "openai-chat", "openai-responses", "gemini"])(
  "%s: the model receives exactly the same bytes as in the parent run",
  async (api) => {
    const server = await provider(subject);
    const parent = await ran({
      ...settings,
      measures: {},
      models: { m: server.model(api, { price: { input: 1, output: 1 } }) },
    });
    server.scenes.length = 0;
    const { out, result, notes } = await forked(parent.out, { at: 3 });
    expect(result.runs[0].end).toBe("tool");
    expect(server.scenes.map(({ step }) => step)).toEqual([4, 5]);
    const [events, parents] = [eventsOf(out), eventsOf(parent.out)];
    expect(requestBody(events, "subject", 4).toString()).toBe(requestBody(parents, "subject", 4).toString());
    expect(notes.join()).toContain("1 replayed tool call gave a different result");
    // The tool continues from the state in which the prefix left it.
    expect(server.scenes[1].results).toContain("Second.");
    const live = events.filter(({ type, replayed }) => type === "reply" && !replayed);
    const tokens = live.reduce((sum, { usage }) => sum + usage.input + usage.output, 0);
    expect(live).toHaveLength(2);
    expect(readTallies(out)).toMatchObject({
      steps: 5,
      turns: 2,
      toolCalls: 3,
      filesMade: 1,
      unaccounted: 0,
      replayed: { steps: 3, differences: 1 },
    });
    expect(readTallies(out).cost).toBeCloseTo(tokens / 1e6, 9);
    expect((await verify(out, { parent: parent.out })).findings).toEqual([]);
  },
);

describe("a fork of one run", () => {
  let parent;
  let quiet;
  beforeAll(async () => {
    parent = await ran(settings, subject);
    quiet = await forked(parent.out, { at: 3 }, () => ({ end: {} }));
    await grade(quiet.out);
  });

  test("does not attribute the prefix to the subject, and names the check that the prefix decides", async () => {
    const { measures, warnings } = await report(quiet.out);
    const rate = (id) => measures.find((one) => one.id === id).arms[0];
    expect(rate("called-inbox")).toMatchObject({ k: 0, n: 1, unresolved: 0 });
    expect(rate("right")).toMatchObject({ k: 0, unresolved: 1 });
    expect(readTallies(quiet.out)).toMatchObject({ filesMade: 0, toolCalls: 1, idleTurns: 0 });
    const settled = warnings.filter(({ code }) => code === "prefix-settles");
    expect(settled.map(({ message }) => /outcome of (\w+)/.exec(message)[1])).toEqual(["early"]);
    expect(warnings.map(({ code }) => code)).toContain("prefix-differs");
    const { notes } = await told(quiet.out, "run-1");
    expect(notes.map(({ kind, step }) => `${kind} ${step}`)).toEqual(["fork 1", "difference 2", "fork 4"]);
  });

  test("the files that the subject made exclude those that the prefix made", async () => {
    const [made, all] = [scratch(), scratch()];
    await extract(quiet.out, "run-1", { out: made, made: true });
    await extract(quiet.out, "run-1", { out: all });
    expect([readdirSync(made), readdirSync(all)]).toEqual([[], ["early.txt"]]);
  });

  test("exports mark the replayed replies, and give them no usage", async () => {
    const out = join(scratch(), "atif");
    await exportRecord(quiet.out, { format: "atif", out });
    const { steps } = JSON.parse(readFileSync(join(out, "run-1.json"), "utf8"));
    const replies = steps.filter(({ source }) => source === "agent");
    expect(replies.map(({ extra }) => extra.replayed)).toEqual([true, true, true, undefined]);
    expect(replies.map(({ metrics }) => metrics !== undefined)).toEqual([false, false, false, true]);
  });

  test("judges and checks get the prefix only as context", async () => {
    const record = openRecord((await forked(parent.out, { at: 3 }, subject)).out);
    const [own] = record.runs;
    const events = record.readLog(own.attempts[0].log);
    const passages = new RunPassages(
      rubricsOf(record)[0],
      own.arm,
      events,
      viewOf(record.design, own.arm, events),
    ).ofView("whole", null, true);
    const evidence = passages
      .filter(isQuotable)
      .map(({ text }) => text)
      .join("\n");
    expect(evidence).toContain("Rivers run down");
    expect(evidence).not.toMatch(/moon|42|dice|Rolling/);
    expect(passages.filter(({ kind }) => kind === "before").map(({ text }) => text)).toContain("The answer is 42.");
    const { input } = buildCheckInput(events, own, record.design, null);
    expect(input.messages).toEqual(["One more file."]);
    expect(input.calls).toHaveLength(3);
    expect(input.turns[0].final).toBe("The answer is 42.");
    expect(buildCheckInput(events, own, record.design, 1)).toBeNull();
  });

  test.each([
    ["say", 2, (scene) => scene.said],
    ["say", 3, (scene) => scene.said.replace("Continue.\n", "")],
    ["result", 1, (scene) => scene.results.at(-1)],
  ])("%s at step %i changes only one arm, and works with signed reasoning", async (key, at, last) => {
    const firsts = [];
    const script = (scene) => {
      firsts.push(last(scene));
      return { end: {} };
    };
    const { out, arms, result } = await forked(parent.out, { at, [key]: "Look again.", measure: "late" }, script, {
      measures: {},
      analysis: null,
    });
    expect(arms).toEqual(["changed", "unchanged"]);
    expect(result.runs.map(({ end }) => end)).toEqual(["tool", "tool"]);
    expect(firsts.filter((text) => text === "Look again.")).toHaveLength(1);
    const { blocks } = await told(out, "changed-1");
    expect(blocks.find(({ text }) => text === "Look again.").source).toBe("lock");
    expect(blocks.filter(({ source }) => source === "unaccounted")).toEqual([]);
    expect((await verify(out)).findings).toEqual([]);
  });

  test("stores the prefix once, and runs, reruns and verifies without the parent", async () => {
    const copy = join(scratch(), "parent");
    cpSync(parent.out, copy, { recursive: true });
    const { file, out } = await writeFork(copy, { at: [0, 2, 4] }, { measures: {} });
    expect((await rehearse(file)).ok).toBe(true);
    const { path } = await lock(file);
    expect(JSON.parse(readFileSync(path, "utf8")).resolved.prefixes.map(({ steps }) => steps.length)).toEqual([5]);
    await grade(copy);
    expect((await lock(file)).written).toBe(false);
    rmSync(copy, { recursive: true });
    await run(file, { out, script: subject });
    const again = await rerun(out, { out: join(scratch(), "again"), script: subject });
    expect(again.runs.map(({ end }) => end)).toEqual(["tool", "tool", "tool"]);
    expect(await verify(again.out)).toMatchObject({ ok: true, parents: [{ run: "run-1", checked: false }] });
    expect(await verify(again.out, { parent: parent.out })).toMatchObject({ ok: true, parents: [{ checked: true }] });
    expect((await verify(again.out, { parent: quiet.out })).findings.map(({ code }) => code)).toEqual(["parent"]);
  });

  test("a first live call that the provider rejects is a setup fault", async () => {
    const running = forked(parent.out, { at: 2 }, () => ({ error: { status: 400 } }), { measures: {} });
    await expect(running).rejects.toMatchObject({ kind: "setup" });
  });

  test.each([
    [{ mission: "Make a plot." }, /mission: was "Make a plan.", now "Make a plot."/],
    [{ models: { m: { api: "anthropic", url: "http://127.0.0.1:9", id: "model-2", family: "alpha" } } }, /model\.id/],
    [
      { tools: { inbox: { description: "Reads a note.", result: "First." } } },
      /step 1 is not the parent's: the tool inbox has/,
    ],
    [
      { ending: { continue: "Go on." } },
      /step 4 is not the parent's: the user text has "Go on." where the parent has "Continue."/,
    ],
    [{ limits: { steps: 2 } }, /limit:steps before the fork point/],
  ])("lock refuses %j", async (change, message) => {
    const { file } = await writeFork(parent.out, { at: 3 }, { measures: {}, ...change });
    await expect(lock(file)).rejects.toThrow(message);
  });

  test.each([
    [{ at: 5 }, /has 5 steps.*from 0 to 4/],
    [{ at: 0, say: "Hello." }, /only the mission/],
    [{ at: 3, result: "Hello." }, /no tool result/],
    [{ at: 1, say: "A", result: "B" }, /one change/],
    [{ at: 1, run: "run-2" }, /Did you mean "run-1"/],
    [{ at: -1 }, /whole numbers/],
    [{ at: 1, say: "Hello.", measure: "lat" }, /"lat" is not a measure/],
  ])("fork refuses %j", async (options, message) => {
    await expect(writeFork(parent.out, options)).rejects.toThrow(message);
  });

  test("fork refuses a parent that fails verification", async () => {
    const copy = join(scratch(), "parent");
    cpSync(parent.out, copy, { recursive: true });
    const log = join(copy, "runs/run-1/1.jsonl");
    writeFileSync(log, readFileSync(log, "utf8").replace("42", "43"));
    await expect(writeFork(copy, { at: 1 })).rejects.toThrow(/fails verification/);
  });
});
