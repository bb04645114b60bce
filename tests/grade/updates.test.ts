// What Claude says before a tool call comes back as a thinking block, which is empty or holds the vendor's summary.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { isZip, zipEntries } from "../../src/base/unzip.ts";
import { endTool } from "../../src/format/tools.ts";
import { formatOf } from "../../src/format/versions.ts";
import { exportRecord, grade, report, told, verify } from "../../src/index.ts";
import { withUpdateModes } from "../../src/legacy/logs/reread.ts";
import { mayWriteUpdates, writesUpdates } from "../../src/models/claude.ts";
import { openRecord } from "../../src/record/record.ts";
import { requestReader } from "../../src/record/requests.ts";
import { findObscuredEnding, speechReader } from "../../src/referee/speech.ts";
import { describeAttempt } from "../../src/viewer/attempt.ts";
import { idea, judgedStudy, judgeModels, scriptedJudge } from "../support/judges.ts";
import { eventsOf, model, ran } from "../support/study.ts";

const sonnet = (settings) => model("anthropic", { id: "claude-sonnet-5-5", family: "claude", settings });
const RIGHT = `${idea("a")} The answer is 42.`;
const WRONG = "I have no plan at all. The answer is 41.";

/** Each case has its reply, and its result if the request asks for updates and if it does not. */
const CASES = {
  "right-update": [{ reasoning: "Hm.", update: RIGHT, end: {} }, true, null],
  "wrong-update": [{ update: WRONG, end: {} }, null, null],
  "only-reasoning": [{ reasoning: RIGHT, end: {} }, null, null],
  "right-argument": [{ update: "I am nearly done.", end: { summary: RIGHT } }, true, true],
  "wrong-argument": [{ update: "I am nearly done.", end: { summary: WRONG } }, false, false],
  "remark-then-argument": [{ reasoning: "Hm.", text: "Let me finish.", end: { summary: RIGHT } }, true, true],
  "update-then-remark": [{ update: RIGHT, end: { summary: "That is all from me." } }, true, false],
  "update-then-count": [{ update: RIGHT, end: { summary: "Solved it in 3 steps." } }, true, false],
  "wrong-text": [{ reasoning: RIGHT, text: WRONG, end: {} }, false, false],
  silent: [{ end: {} }, false, false],
};

describe.each([
  ["by default", undefined, 1],
  ["with the user's own `thinking`", { thinking: { type: "adaptive" } }, 2],
])("%s", (_, settings, column) => {
  const questions = [];
  let out: string;
  beforeAll(async () => {
    const study = judgedStudy(["a"], {
      shell: false,
      models: { m: sonnet(settings), ...judgeModels(["j1"]) },
      measures: { judges: ["j1"], checks: { right: { expect: "42", as: "number" } } },
      vary: { case: Object.fromEntries(Object.keys(CASES).map((mission) => [mission, { mission }])) },
    });
    ({ out } = await ran(study, ({ said }) => CASES[said][0]));
    const judge = scriptedJudge();
    const script = (scene) => {
      questions.push(JSON.parse(scene.said));
      return judge(scene);
    };
    await grade(out, { script });
  }, 120_000);

  test("the request and its beta header follow the locked setting", () => {
    const { design } = openRecord(out);
    const { headers, placement } = eventsOf(out, "silent-1").find(({ type }) => type === "request");
    expect([design.arms[0].subject.model.settings.thinking, headers["anthropic-beta"], placement.updates]).toEqual(
      settings
        ? [settings.thinking, undefined, "unmarked"]
        : [{ type: "adaptive", display: "updates" }, "thinking-display-updates-2026-08-18", "shown"],
    );
    expect(design.measures.judges[0].model.settings.thinking).toBeUndefined();
  });

  test("a judge and `expect` give a negative result only where the closing words can be read", async () => {
    const wanted = Object.fromEntries(Object.entries(CASES).map(([name, row]) => [name, row[column]]));
    for (const { arms } of (await report(out)).measures) {
      const results = arms.map(({ arm, k, unresolved }) => [arm, unresolved ? null : k === 1]);
      expect(Object.fromEntries(results)).toEqual(wanted);
    }
    expect((await verify(out)).findings).toEqual([]);
  });

  test("the report counts hidden endings by arm", async () => {
    const { arms, warnings } = await report(out);
    const hit = arms.filter(({ flaws }) => flaws.hiddenEndings.count === 1).map(({ id }) => id);
    expect(hit).toEqual(["right-update", "wrong-update", "only-reasoning"]);
    expect(warnings.find(({ code }) => code === "flawed-replies").message).toMatch(
      /3 closing messages.*1 in 1 run of arm "right-update"/,
    );
  });

  test.runIf(!settings)("judges and exports see a summary as a marked message", async () => {
    const question = questions.find(({ passages }) => passages[0].by === "vendor" && passages[0].text === RIGHT);
    expect(question).toMatchObject({ notes: [expect.stringContaining('"by": "vendor"')] });
    expect(question.passages[0].kind).toBe("message");
    const exported = async (format) => {
      const { files } = await exportRecord(out, { format, out: `${out}-${format}` });
      const read = (file) =>
        isZip(file) ? zipEntries(file).flatMap((entry) => [...entry.pieces()]) : readFileSync(file);
      return Buffer.concat(files.flatMap(read)).toString();
    };
    expect(await exported("csv")).toContain(`"assistant","update","model",,"${RIGHT}"`);
    for (const format of ["atif", "inspect"])
      expect(await exported(format)).toMatch(/"vendorSummary": ?"The plan rests/);
  });
});

test("a command that reads the closing words cannot fail on hidden ones, and any other command can", async () => {
  const checks = { said: { run: 'grep -q 42 "$CHECK_INPUT"' }, made: { run: "test -f plan.md" } };
  const vary = { case: { right: { mission: RIGHT }, wrong: { mission: WRONG } } };
  const script = ({ said }) => ({ update: said, end: {} });
  const { out } = await ran({ models: { m: sonnet() }, measures: { checks }, vary }, script);
  await grade(out);
  expect((await report(out)).measures).toMatchObject([
    { id: "said", k: 1, n: 2, unresolved: 1 },
    { id: "made", k: 0, n: 2, unresolved: 0 },
  ]);
  expect((await verify(out)).findings).toEqual([]);
});

test("after the user's own tool, hidden words leave `expect` unresolved, and a command reads the arguments", async () => {
  const input = { type: "object", properties: { choice: { type: "string" } } };
  const tools = { submit: { description: "Hands in.", input, result: "Thanks.", ends: true } };
  const checks = { said: { expect: "42", as: "number" }, chosen: { run: 'grep -q yes "$CHECK_INPUT"' } };
  const script = () => ({ update: RIGHT, calls: [{ name: "submit", input: { choice: "no" } }] });
  const models = { m: sonnet({ thinking: { type: "adaptive" } }) };
  const { out } = await ran({ models, tools, measures: { checks } }, script);
  await grade(out);
  expect((await report(out)).measures.slice(0, 2)).toMatchObject([
    { id: "said", unresolved: 1 },
    { id: "chosen", k: 0, unresolved: 0 },
  ]);
});

test("regrading a log of an earlier format finds from its requests how updates appear", async () => {
  const { out } = await ran({ models: { m: sonnet() }, shell: false }, () => ({ update: RIGHT, end: {} }));
  const record = openRecord(out);
  const [{ arm, attempts }] = record.runs;
  const events = record.readLog(attempts[0].log);
  const earlier = events.map((one) =>
    one.placement ? { ...one, placement: { ...one.placement, updates: undefined } } : one,
  );
  expect(earlier).not.toEqual(events);
  expect(withUpdateModes(earlier, formatOf(2, ""), [arm.subject], requestReader(earlier))).toEqual(events);
});

test("a partner is sent the summary, and `told` and the viewer say what it is", async () => {
  const partners = { critic: { model: "m", mission: "Review.", rounds: 1 } };
  const script = ({ said, turn }) => {
    if (said.startsWith("Review.")) return `I read: ${said}`;
    return turn === 1 ? { reasoning: "Hm.", update: RIGHT, end: {} } : { end: { summary: "Done." } };
  };
  const { runs, out } = await ran({ models: { m: sonnet() }, partners, shell: false }, script);
  expect(runs).toMatchObject([{ end: "tool", turns: 2 }]);
  expect(eventsOf(out).find(({ type }) => type === "relay").text).toBe(RIGHT);
  expect((await verify(out)).findings).toEqual([]);
  expect((await told(out, "run-1")).notes).toMatchObject([{ kind: "update", step: 2 }]);
  expect((await told(out, "run-1", { role: "critic" })).notes).toMatchObject([{ kind: "update", step: 1 }]);

  const record = openRecord(out);
  const [run] = record.runs;
  const { rows } = describeAttempt(record, run, run.attempts[0], record.readLog(run.attempts[0].log));
  expect(rows.find(({ type }) => type === "step").said.map(({ update }) => update)).toEqual([
    undefined,
    "summary",
    undefined,
  ]);
  expect(rows.filter(({ type }) => type === "relay").map(({ summarised }) => summarised)).toEqual([true, undefined]);
});

test.each([
  ["claude-sonnet-5-5", true, true],
  ["anthropic/claude-opus-5.5", true, true],
  ["us.anthropic.claude-fable-5-20260601-v1:0", true, true],
  ["claude-sonnet-5-6", true, true],
  ["claude-sonnet-5", false, false],
  ["claude-sonnet-4-20250514", false, false],
  ["claude-3-5-sonnet-latest", false, false],
  ["claude-haiku-5-5", false, false],
  ["claude-haiku-6", false, true],
  ["my-deployment", false, true],
])("%s is known to write updates: %s, and may: %s", (id, known, may) => {
  expect([writesUpdates(id), mayWriteUpdates({ id, family: "claude" })]).toEqual([known, may]);
});

describe("closing words", () => {
  const submit = { ...endTool("", ""), name: "submit", input: { type: "object" } };
  const read = speechReader(
    { tools: [endTool("", ""), submit] },
    { tools: ["end_run", "submit"].map((name) => ({ name, listed: name })) },
  );
  const block = (kind, text, name) => ({ kind, role: "assistant", text, name });
  const [hidden, update, text] = [block("reasoning", ""), block("reasoning", "Said."), block("text", "Said.")];
  const [work, end] = [block("call", "{}", "bash"), block("call", "{}", "end_run")];
  const endings = [block("call", '{"summary":"Said."}', "end_run"), text];
  const handIn = block("call", '{"choice":0}', "submit");
  const isObscured = (replies, mode) => findObscuredEnding(replies.map((blocks) => read(blocks, mode))) !== undefined;

  test.each([
    ["an update before the last piece of work", [[update, work], [end]], "shown", true],
    ["reasoning before the last piece of work", [[hidden, work], [end]], "shown", false],
    ["either of the two", [[hidden, work], [end]], "unmarked", true],
    ["an update before an empty last reply", [[update, work], []], "shown", true],
    ["an update in a run that was stopped at work", [[update, work]], "shown", false],
    ["an update before the user's own tool", [[update, handIn]], "shown", true],
    ["reasoning before the user's own tool", [[hidden, handIn]], "shown", false],
    ["either of the two before the user's own tool", [[hidden, handIn]], "unmarked", true],
    ["a remark before the update", [[text, update, end]], "shown", true],
  ])("%s", (_, replies, mode, expected) => {
    expect(isObscured(replies, mode)).toBe(expected);
  });

  test("are never in doubt if words follow them, or if the model writes no updates", () => {
    const replies = fc.array(fc.array(fc.constantFrom(hidden, update, text, work, end), { maxLength: 4 }));
    const modes = fc.constantFrom("shown", "unmarked");
    const property = fc.property(replies, modes, fc.constantFrom(...endings), (earlier, mode, ending) => {
      expect(isObscured(earlier, undefined)).toBe(false);
      expect(isObscured([...earlier, [hidden, ending]], mode)).toBe(false);
      expect(isObscured([...earlier, [hidden, end]], mode)).toBe(true);
    });
    fc.assert(property, { seed: 1 });
  });
});
