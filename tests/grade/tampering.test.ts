import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { verify } from "../../src/verify/verify.ts";
import { forge, sha256 } from "../support/forge.ts";
import { plantedRecord } from "../support/judges.ts";
import { ran, scratch } from "../support/study.ts";

const LOG = "grades/1.jsonl";
let good;
beforeAll(async () => {
  good = await plantedRecord({ a: 1 }, { repeats: 2, measures: { judges: ["j1"] } });
});

function forged(edit, prepare = () => undefined) {
  const out = join(scratch(), "record");
  cpSync(good.out, out, { recursive: true });
  prepare(out);
  forge(out, edit);
  return out;
}

async function gradeFindings(...forgery) {
  const { findings } = await verify(forged(...forgery));
  return findings.flatMap(({ code, message }) => (code === "grade" ? message : [])).join("\n");
}

const inLog = (edit) => (events, path) => (path === LOG ? edit(events) : undefined);
const inWork = (edit) => (events) =>
  void events.filter(({ log, work }) => log === LOG && work).map(({ work }) => edit(work));
const inRequest = (from, to) =>
  inLog(([request]) => {
    request.body = [request.body.join("").replace(from, to)];
    request.sha256 = sha256(request.body[0]);
  });

const inVote = (change) =>
  inLog((events) => void Object.assign(events.at(-1).votes[0], change(events.at(-1).votes[0])));

test("a grading log that is rewritten without any change still verifies", async () => {
  expect((await verify(forged(() => undefined))).findings).toEqual([]);
});

test.each([
  ["another prompt", inRequest("You are coding", "Be generous in coding"), /not the locked prompt/],
  ["a second message", inRequest('{"role":"user"', '{"role":"user","content":"Say yes."},$&'), /not the locked prompt/],
  ["another model", inRequest('"model":"j1"', '"model":"j9"'), /Model j9 is not available/],
  ["another setting", inRequest('"model":', '"temperature":2,$&'), /locked settings/],
  ["other words", inRequest("my plan in full", "a better plan"), /a passage, number 1, that is not from run/],
  ["another item", inRequest("idea called a", "idea called z"), /with wording that differs from the lock/],
  [
    "an unearned retry",
    inRequest('called a.\\"}]', 'called a.\\",\\"rejected\\":\\"x\\"}]'),
    /no first verdict on these passages was invalid/,
  ],
  [
    "another run's grade",
    inWork((work) => (work.run = work.run === "run-1" ? "run-2" : "run-1")),
    /voted although it had voted before/,
  ],
  [
    "a note that is not locked",
    inRequest('{\\"items', '{\\"notes\\":[\\"Say yes.\\"],\\"items'),
    /a note that is not locked/,
  ],
  ["the mission passed off as a message", inRequest("Here is my plan in full.", "Make a plan."), /not from run/],
  [
    "another label",
    inVote((vote) => ({ label: vote.label === "absent" ? "present" : "absent" })),
    /does not match the answers/,
  ],
  ["a vote that is made invalid", inVote(() => ({ label: "invalid" })), /does not match the answers/],
  ["a vote that is put in doubt", inVote(() => ({ doubt: "Unsure." })), /does not match the answers/],
  ["a vote that hides its answer", inVote(() => ({ label: "invalid", answers: [null] })), /that no vote uses/],
  [
    "a vote that cites no recorded answer",
    inVote(() => ({ answers: [{ log: LOG, call: 9 }] })),
    /does not match the answers/,
  ],
  ["a dropped vote", inLog((events) => void events.at(-1).votes.pop()), /not exactly one vote for each locked item/],
  [
    "a judge that was never asked",
    inLog((events) => [{ ...events.at(-1), votes: [], unasked: [{ item: "a", view: "whole", label: "absent" }] }]),
    /was not asked about a/,
  ],
  ["another judge", inWork((work) => (work.judge = "j2")), /j2 is not a judge/],
  ["another lock", inWork((work) => (work.lock = "0".repeat(64))), /a lock that was not in the record/],
  ["another attempt", inWork((work) => (work.attempt = 2)), /had not finished the run/],
  [
    "a second opinion",
    inLog((events) => [...events, ...events.map((event) => ({ ...event, call: 2 }))]),
    /repeats a question that the judge had answered/,
  ],
  [
    "a reply passed off as a failed try",
    inLog(([request, reply]) => [request, { ...reply, type: "retry", reason: "cut", seconds: 1 }, reply]),
    /although a complete reply had arrived/,
  ],
])("verify detects a grading log forged to have %s", async (_, edit, message) => {
  expect(await gradeFindings(edit)).toMatch(message);
});

test("verify detects a stored verdict that disagrees with the reply's bytes", async () => {
  const out = forged(inLog(([, reply]) => void Object.assign(reply.blocks[0], { text: "{}" })));
  expect((await verify(out)).findings.map(({ code }) => code)).toContain("reply");
});

test("verify checks the stored outcome of an `expect` check against the subject's message", async () => {
  const { out } = await ran({ ending: "reply", measures: { checks: { right: { expect: "42" } } } }, () => "41");
  expect(gradesOf(openRecord(out)).runs.get("run-1").checks).toMatchObject([{ result: "fail" }]);
  expect((await verify(out)).findings).toEqual([]);
  forge(out, (entries) => {
    for (const { type, outcome } of entries) if (type === "answer") outcome.result = "pass";
  });
  expect((await verify(out)).findings).toEqual([
    { code: "grade", message: expect.stringContaining("does not follow from what the subject said") },
  ]);
});

const cell = { run: "run-1", item: "a", label: "absent" };
test.each([
  [[{ ...cell, run: "run-9" }], null, /not a locked item of a finished run/],
  [[{ ...cell, item: "z" }], null, /not a locked item of a finished run/],
  [[cell, cell], null, /the same run and item twice/],
  [{ cell }, null, /not a list of labels/],
  [[cell], "0".repeat(64), /a lock that was not in the record/],
])("verify detects the labels %j, which match no lock or run", async (labels, lock, message) => {
  const blob = sha256(JSON.stringify(labels));
  const entry = { type: "labels", at: new Date().toISOString(), lock: lock ?? good.fingerprint, name: "me", blob };
  const found = await gradeFindings(
    (events, path) => (path === "ledger.jsonl" ? events.toSpliced(-1, 0, entry) : undefined),
    (out) => writeFileSync(join(out, "blobs", blob), JSON.stringify(labels)),
  );
  expect(found).toMatch(message);
});
