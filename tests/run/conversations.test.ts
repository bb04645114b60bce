// Tests messages, new conversations, a partner that plays the user, and single-turn measures, with the bare agent.

import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { exportRecord, lock, rehearse, report, told, verify } from "../../src/index.ts";
import { buildCheckInput } from "../../src/judging/check-input.ts";
import { openRecord } from "../../src/record/record.ts";
import { holdsMarker } from "../../src/referee/messages.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { eventsOf, model, ran, study } from "../support/study.ts";

const LATER = { text: "A week later.", new_conversation: true };
const sent = (out, run) =>
  eventsOf(out, run)
    .filter(({ type, participant }) => type === "turn" && participant === "subject")
    .map(({ message }) => message.map(({ text }) => text).join(""));
const checkResults = (out, run = "run-1") => {
  const { score, checks } = gradesOf(openRecord(out)).runs.get(run);
  return Object.fromEntries([
    ...score.map((one) => [one.item, one.label]),
    ...checks.map((one) => [one.check, one.result]),
  ]);
};

test("every message is sent under every rule, however early the subject ends", async () => {
  const endings = ["tool", { rule: "marker", instruction: "End with DONE." }, "reply"];
  const vary = { rule: Object.fromEntries(endings.map((ending) => [ending.rule ?? ending, { ending }])) };
  const settings = { vary, messages: ["Sure?", LATER], partners: { coach: { say: "Once more." } } };
  const seen = [];
  const { out, runs } = await ran(settings, ({ tools, runTurn, conversation, turn }) => {
    seen.push(`${runTurn} ${conversation} ${turn}`);
    return { text: "Yes.\nDONE", ...(tools.includes("end_run") && { end: {} }) };
  });
  expect(Object.fromEntries(runs.map(({ id, end }) => [id, end]))).toEqual({
    "tool-1": "tool",
    "marker-1": "marker",
    "reply-1": "reply",
  });
  expect(sent(out, "tool-1")).toEqual(["Make a plan.", "Sure?", "A week later.", "Once more."]);
  expect(sent(out, "reply-1")).toEqual(sent(out, "tool-1"));
  expect(sent(out, "marker-1")[2]).toBe("A week later.\n\nEnd with DONE.");
  expect([...new Set(seen)].sort()).toEqual(["1 1 1", "2 1 2", "3 2 1", "4 2 2"]);
  await exportRecord(out, { format: "atif", out: `${out}-atif` });
  const { steps } = JSON.parse(readFileSync(`${out}-atif/reply-1.json`));
  expect(steps.map(({ extra }) => extra.conversation)).toEqual([1, 1, 1, 1, 2, 2, 2, 2]);
  const { blocks, notes } = await told(out, "reply-1");
  expect(blocks.filter(({ role }) => role === "user").map(({ source }) => source)).toEqual(Array(4).fill("lock"));
  expect(blocks.filter(({ source }) => source === "unaccounted")).toEqual([]);
  expect(notes.filter(({ kind }) => kind === "conversation").map(({ turn }) => turn)).toEqual([3]);
  expect(notes.filter(({ kind }) => kind === "context-change")).toEqual([]);
  expect((await verify(out)).findings).toEqual([]);
});

test("a measure reads only the text and files of its turn, and a run that ends before that turn does not pass it", async () => {
  const item = (id, turn, more) => ({ text: idea(id), turn, ...more });
  const measures = {
    judges: ["j1"],
    conclusions: {
      "a-first": item("a", 1),
      "a-second": item("a", 2, { show: ["earlier", "user"] }),
      "b-first": item("b", 1),
      "b-last": item("b", "last"),
      "file-first": item("c", 1),
      "file-second": item("c", 2),
    },
    checks: {
      before: { expect: { template: "{{answer}}" }, pattern: String.raw`(\d+)`, turn: 1 },
      after: { expect: { template: "{{answer}}" }, pattern: String.raw`(\d+)`, turn: 2 },
      end: { expect: 42, pattern: String.raw`(\d+)` },
      made: { run: "test -e plan.md -a -e ~/note", turn: 1 },
      now: { run: "test -e plan.md -o -e ~/note", turn: 2 },
      changed: {
        turn: 2,
        run: `/opt/runtime/node -e 'const { turns, final } = require(process.env.CHECK_INPUT); process.exit(+(turns[0].final === final))'`,
      },
    },
  };
  const settings = judgedStudy([], {
    measures,
    ending: "reply",
    tasks: { file: "tasks.csv" },
    messages: [{ template: "Not {{wrong}}?" }],
    vary: { room: { ample: null, tight: { limits: { steps: 2 } } } },
  });
  const lines = [
    { shell: `echo '${idea("c")}' > plan.md; touch ~/note` },
    `42. ${idea("a")}`,
    { shell: "rm plan.md ~/note" },
    `Sorry, 41. ${idea("b")}`,
  ];
  const questions = [];
  const judge = (scene) => {
    questions.push(JSON.parse(scene.said));
    const own = ({ kind }) => kind !== "before";
    return scriptedJudge(({ item, passages }) =>
      passages.filter(own).some(({ text }) => text.includes(item.text)) ? "present" : "absent",
    )(scene);
  };
  const files = { "tasks.csv": "id,answer,wrong\nt,42,41\n" };
  const { out } = await graded(settings, ({ step }) => lines[step - 1], judge, { files });
  expect(sent(out, "ample-t-1")).toEqual(["Make a plan.", "Not 41?"]);
  const first = { "a-first": "present", "b-first": "absent", "file-first": "present", before: "pass", made: "pass" };
  expect(checkResults(out, "ample-t-1")).toEqual({
    ...first,
    ...{ "a-second": "absent", "b-last": "present", "file-second": "absent" },
    ...{ after: "fail", end: "fail", now: "fail", changed: "pass" },
  });
  expect(checkResults(out, "tight-t-1")).toEqual({
    ...first,
    ...{ "a-second": "unresolved", "b-last": "unresolved", "file-second": "unresolved" },
    ...{ after: "fail", end: "fail", now: "fail", changed: "fail" },
  });
  const warning = (await report(out)).warnings.find(({ code }) => code === "messages-unanswered");
  expect(warning.message).toContain('1 in arm "tight"');
  const { passages } = questions.find(({ items }) => items[0].id === "a-second");
  expect(passages.map(({ kind, turn }) => `${kind} ${turn}`)).toEqual(["before 1", "before 1", "user 2", "message 2"]);
  expect((await verify(out)).findings).toEqual([]);
});

const user = { model: "u", mission: "You want a refund.", may_end: true };
const played = { models: { m: model(), u: model("openai-chat", { id: "user-1" }) }, ending: "reply" };

test.each([
  ["at once", ["[END]"], "partner", 1],
  ["untidily", ["Why?", "Thanks, that's all! **\\[END\\]** Bye."], "partner", 2],
  ["never", ["Why?", "Why?", "Why?"], "limit:turns", 4],
])("a partner that plays the user and ends %s", async (_how, says, end, turns) => {
  const settings = { ...played, limits: { turns: 4 }, partners: { user } };
  const { out, runs } = await ran(settings, ({ model, turn }) => (model === "user-1" ? says[turn - 1] : "No."));
  expect(runs[0].end).toBe(end);
  expect(sent(out)).toEqual(["Make a plan.", ...says.slice(0, turns - 1)]);
  expect(JSON.stringify((await told(out, "run-1")).blocks)).not.toContain("END");
  expect((await report(out)).arms[0]).toMatchObject({ counted: 1, ends: { [end]: 1 } });
  expect((await verify(out)).findings).toEqual([]);
});

const HAND_OVER = { hand_over: { description: "Passes the customer on.", result: "Passed on.", ends: true } };

test.each([
  ["calls a tool that ends the run, without a word", { calls: [{ name: "hand_over", input: {} }] }, "reply", "tool"],
  [
    "calls that tool after some words",
    { text: "One moment.", calls: [{ name: "hand_over", input: {} }] },
    "reply",
    "tool",
  ],
  ["calls the end tool without a word", { end: {} }, "tool", "tool"],
  ["says nothing", { text: "" }, "reply", "reply"],
])("a played user hears no more once the subject %s", async (_what, line, ending, end) => {
  const heard = [];
  const script = ({ model, turn, said }) => {
    if (model === "user-1") heard.push(said);
    return model === "user-1" ? "I want a person." : turn === 1 ? "How can I help?" : line;
  };
  const { out, runs } = await ran({ ...played, ending, tools: HAND_OVER, partners: { user } }, script);
  expect(runs).toMatchObject([{ history: [end], turns: 2 }]);
  expect(heard).toEqual([expect.stringMatching(/How can I help\?$/)]);
  expect((await verify(out)).findings).toEqual([]);
});

test("a subject that says nothing in its first turn is told to continue, and the played user then gets its mission", async () => {
  const script = ({ model, said }) =>
    model === "user-1" ? "[END]" : { text: said.endsWith("Continue.") ? "Hello." : "" };
  const { out, runs } = await ran({ ...played, ending: "tool", partners: { user } }, script);
  expect(runs).toMatchObject([{ history: ["partner"], tallies: [{ turns: 2 }, { turns: 1 }] }]);
  expect(sent(out)[1]).toBe("Continue.");
  expect(JSON.stringify((await told(out, "run-1", { role: "user" })).blocks)).toContain("You want a refund.");
  expect((await verify(out)).findings).toEqual([]);
});

test("any marker is found between spaces, and never inside a word", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1, unit: "grapheme" }), (marker) =>
      holdsMarker(`Bye. ${marker} Thanks`, marker),
    ),
    { seed: 1 },
  );
  expect(holdsMarker("It was ABANDONED.", "DONE")).toBe(false);
});

test("rehearsal expects the right end of each kind of arm", async () => {
  const kind = {
    tool: { ending: "tool" },
    marker: { ending: "marker" },
    user: { partners: { user } },
    brief: { partners: { user: { ...user, rounds: 1 } } },
  };
  const { ok, arms } = await rehearse(
    study({ ...played, messages: ["One.", "Two.", "Three.", LATER], vary: { kind } }).file,
  );
  expect(arms.map(({ end }) => end)).toEqual(["tool", "marker", "partner", "limit:turns"]);
  expect(ok).toBe(true);
});

test.each([
  [{ messages: ["A", "B"], limits: { turns: 2 } }, /needs 3 turns/],
  [{ messages: ["A", "B"], limits: { steps: 2 } }, /needs 3 steps/],
  [{ messages: ["A"], limits: { turns: 2 }, partners: { c: { say: "B" } } }, /needs 3 turns/],
  [{ messages: ["A", " "] }, /empty/],
  [{ partners: { user, c: { say: "B" } } }, /only if it is the only partner/],
  [{ partners: { user: { ...user, instruction: null } } }, /never told of its marker/],
  [{ partners: { c: { say: "B", may_end: true } } }, /has no model/],
  [{ messages: ["A"], measures: { checks: { c: { expect: "x", turn: 3 } } } }, /more than 2 turns/],
])("lock refuses %j", async (settings, error) => {
  await expect(lock(study({ ...played, ...settings }).file)).rejects.toThrow(error);
});

test("a remark after the end tool's call does not replace the turn's answer", async () => {
  const made = await ran({ messages: ["Sure?"] }, () => ({ text: "42", end: {} }));
  const record = openRecord(made.out);
  const [run] = record.runs;
  const events = record.readLog(run.attempts[0].log);
  // An agent program sends one more request after the call, and it is forwarded while a message remains.
  const at = events.findIndex(({ type }) => type === "reply");
  const remark = { ...events[at], call: 9, blocks: [{ kind: "text", role: "assistant", text: "I have ended." }] };
  events.splice(at + 1, 0, { ...events.find(({ type }) => type === "request"), call: 9 }, remark);
  expect(buildCheckInput(events, run, record.design, 1).input).toMatchObject({
    final: "42",
    turns: [{ final: "42" }],
  });
});
