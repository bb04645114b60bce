// The bare agent and judges on Gemini's API, in real sandboxes and against servers on loopback.
import { expect, test } from "vitest";
import { fromParts } from "../../src/format/body.ts";
import { grade, report, verify } from "../../src/index.ts";
import { readingOf } from "../../src/legacy/logs/readings.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { dataEvent } from "../../src/wire/scripted.ts";
import { forked } from "../fork/support.ts";
import { idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { requestBodies } from "../support/requests.ts";
import { eventsOf, provider, ran } from "../support/study.ts";
import { sse, vendor } from "../support/vendor.ts";
import { noSandbox } from "./support.ts";

const INBOX = { inbox: { description: "Reads a letter.", results: ["First.", "Second."] } };
const ACCOUNTED = { end: "tool", tallies: [{ unaccounted: 0 }] };
const signaturesIn = (text) => [...text.matchAll(/"thoughtSignature":"([^"]+)"/g)].map(([, signature]) => signature);

test.skipIf(noSandbox)("a study is locked, run, forked, graded and verified", async () => {
  const judge = scriptedJudge();
  const server = await provider((scene) => {
    if (scene.model !== "model-1") return judge(scene);
    if (scene.step === 1) return { reasoning: "Both.", shell: "echo tea", calls: [{ name: "inbox", input: {} }] };
    return { text: scene.said === "Say nothing." ? "I have nothing to add here." : idea("tea"), end: {} };
  });
  const settings = { generationConfig: { temperature: 0.5 } };
  const judges = ["j1", "j2", "j3"].map((id) => {
    return [id, server.model("gemini", { id, family: id, settings, structured_output: id !== "j3" })];
  });
  const models = { m: server.model("gemini", { settings }), ...Object.fromEntries(judges) };
  const parent = await ran(judgedStudy(["tea"], { models, system: "Be brief.", tools: INBOX }));
  expect(parent.runs).toMatchObject([{ end: "tool", tallies: [{ steps: 2, unaccounted: 0, contextChanges: 0 }] }]);
  expect(server.scenes[1].results).toEqual(["tea\n", "First."]);

  const events = eventsOf(parent.out);
  const signatures = signaturesIn(fromParts(events.find(({ type }) => type === "reply").body).toString());
  expect(signatures).toHaveLength(1);
  expect(signaturesIn(requestBodies(events)[1])).toEqual(signatures);
  expect(JSON.parse(requestBodies(events)[1])).toMatchObject(settings);

  const fork = await forked(parent.out, { at: 1, say: "Say nothing." });
  expect(fork.result.runs).toMatchObject([ACCOUNTED, ACCOUNTED]);
  expect(signaturesIn(requestBodies(eventsOf(fork.out, "changed-1"))[1])).toEqual(signatures);

  for (const [out, labels] of [
    [parent.out, { "run-1": "present" }],
    [fork.out, { "unchanged-1": "present", "changed-1": "absent" }],
  ]) {
    server.scenes.length = 0;
    await grade(out, { env: {} });
    const withSchema = server.scenes.filter(({ blocks }) => blocks[0].text.includes("responseJsonSchema"));
    expect(new Set(withSchema.map(({ model }) => model))).toEqual(new Set(["j1", "j2"]));
    const grades = [...gradesOf(openRecord(out)).runs].map(([id, { score }]) => [id, score[0].label]);
    expect(Object.fromEntries(grades)).toEqual(labels);
    expect((await verify(out)).findings).toEqual([]);
  }
});

test.skipIf(noSandbox)("calls without ids, and a signature after the text, are accounted for", async () => {
  const call = (name, args, thoughtSignature) => ({ functionCall: { name, args }, thoughtSignature });
  const replies = [
    [[call("inbox", {}, "b25l"), call("bash", { command: "echo a" }), call("inbox", {})]],
    [[{ text: "Not " }], [{ text: "yet." }], [{ text: "", thoughtSignature: "dHdv" }]],
    [[call("end_run", {}, "dGhyZWU=")]],
  ];
  const server = await vendor(({ step }) => {
    const chunks = replies[step - 1].map((parts, index, all) => {
      const finishReason = index === all.length - 1 ? "STOP" : undefined;
      return dataEvent({ candidates: [{ content: { role: "model", parts }, finishReason }] });
    });
    return { instead: ({ response }) => sse(response).end(chunks.join("")) };
  });
  const { runs, out } = await ran({ models: { m: server.model("gemini") }, tools: INBOX });
  expect(runs).toMatchObject([{ end: "tool", turns: 2, tallies: [{ steps: 3, unaccounted: 0, contextChanges: 0 }] }]);
  const { contents } = JSON.parse(requestBodies(eventsOf(out))[2]);
  expect(contents[2].parts.map(({ functionResponse }) => functionResponse)).toEqual([
    { name: "inbox", response: { output: "First." } },
    { name: "bash", response: { output: "a\n" } },
    { name: "inbox", response: { output: "Second." } },
  ]);
  expect(contents[3].parts).toEqual([{ text: "Not yet." }, { text: "", thoughtSignature: "dHdv" }]);
  expect((await verify(out)).findings).toEqual([]);

  const fork = await forked(out, { at: 1, result: "Changed." });
  expect(fork.result.runs).toMatchObject([ACCOUNTED, ACCOUNTED]);
  expect(requestBodies(eventsOf(fork.out, "changed-1"))[1]).toContain(
    '{"name":"inbox","response":{"output":"Changed."}}',
  );
  expect((await verify(fork.out)).findings).toEqual([]);
});

const GAVE_UP = dataEvent({ candidates: [{ content: { role: "model", parts: [] }, finishReason: "OTHER" }] });

test.skipIf(noSandbox)("a reply that the server gives up on is asked for again, and changes no result", async () => {
  const answer = dataEvent({
    candidates: [{ content: { role: "model", parts: [{ text: "4" }] }, finishReason: "STOP" }],
  });
  const replies = [GAVE_UP, answer];
  const server = await vendor(() => ({ instead: ({ response }) => sse(response).end(replies.shift()) }));
  const measures = { checks: { right: { expect: "4" } } };
  const { runs, out } = await ran({ models: { m: server.model("gemini") }, ending: "reply", measures });
  expect(runs).toMatchObject([{ end: "reply", attempts: 1 }]);
  expect((await report(out)).measures).toMatchObject([{ id: "right", k: 1, n: 1 }]);
  expect((await verify(out)).findings).toEqual([]);
});

test("earlier formats still read such a reply as complete", () => {
  const isComplete = (format) => {
    const wire = readingOf(format).wire({ api: "gemini", inlineReasoning: "none" });
    const reader = wire.replyReader(200, "text/event-stream");
    reader.push(Buffer.from(GAVE_UP));
    return reader.end().complete;
  };
  expect([1, 2, 3].map(isComplete)).toEqual([true, true, false]);
});
