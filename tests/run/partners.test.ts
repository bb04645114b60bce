import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { told, verify } from "../../src/index.ts";
import { forge, sha256 } from "../support/forge.ts";
import { eventsOf, model, ran, scratch } from "../support/study.ts";

const models = { m: model(), c: model("openai-responses", { id: "critic-1", family: "beta" }) };
const critic = {
  model: "c",
  mission: "Find faults.",
  rounds: 2,
  receive: "Task: {mission}\nPlan: {message}",
  deliver: "Review: {message}",
};
const PLAN = "Keep {mission}, {message} and $& as they are.\r\n";

function script({ model, turn, results, said }) {
  if (model === "critic-1") return said ? { shell: "cat plan.md; ls -A" } : `Fault ${turn} in: ${results[0]}`;
  if (turn === 1 && said) return { shell: "echo draft > plan.md; echo private > notes.md" };
  return { end: { summary: turn === 1 ? PLAN : `Plan ${turn}.` } };
}

let relayed;
beforeAll(async () => {
  let [planner, reviews] = [0, 0];
  const counting = (scene) => {
    if (scene.said && scene.model === "critic-1") reviews++;
    else if (scene.said) planner++;
    return script({ ...scene, turn: scene.model === "critic-1" ? reviews : planner });
  };
  relayed = await ran({ models, partners: { critic: { ...critic, files: ["plan.md"] } } }, counting);
});

test("an ending is a hand-over while rounds remain, and each message is one event", async () => {
  expect(relayed.runs).toMatchObject([
    { end: "tool", turns: 3, tallies: [{ participant: "subject" }, { participant: "critic", turns: 2 }] },
  ]);
  const events = eventsOf(relayed.out);
  expect(events.filter(({ type }) => type === "handover")).toMatchObject([{ round: 1, by: "tool" }, { round: 2 }]);
  expect(events.filter(({ type }) => type === "relay")).toMatchObject([
    { from: "subject", to: "critic", round: 1, text: PLAN, sha256: sha256(PLAN), files: [{ path: "plan.md" }] },
    { from: "critic", to: "subject", round: 1, text: "Fault 1 in: draft\nplan.md\n", files: [] },
    { from: "subject", to: "critic", round: 2, text: "Plan 2." },
    { from: "critic", to: "subject", round: 2 },
  ]);
  expect((await verify(relayed.out)).findings).toEqual([]);
});

test("told marks the relayed text for each role, and only the locked template surrounds it", async () => {
  const given = async (role) => {
    const { blocks } = await told(relayed.out, "run-1", { role });
    expect(blocks.map(({ source }) => source)).not.toContain("unaccounted");
    return blocks
      .filter(({ role, kind }) => role === "user" || kind === "tool")
      .map(({ source, name, text }) => [source, name ?? text]);
  };
  expect(await given("critic")).toEqual([
    ["lock", "bash"],
    ["lock", "Find faults.\n\nTask: Make a plan.\nPlan: "],
    ["relay", PLAN],
    ["lock", "Task: Make a plan.\nPlan: "],
    ["relay", "Plan 2."],
  ]);
  expect((await given("subject")).slice(2)).toEqual([
    ["lock", "Make a plan."],
    ["lock", "Review: "],
    ["relay", "Fault 1 in: draft\nplan.md\n"],
    ["lock", "Review: "],
    ["relay", "Fault 2 in: draft\nplan.md\n"],
  ]);
  await expect(told(relayed.out, "run-1", { role: "judge" })).rejects.toThrow("subject, critic");
});

test.each([
  ["in the relay event alone", ["relay"]],
  ["in the event and in the recipient's turn and request", ["relay", "turn", "request"]],
  ["in the recipient's request alone", ["request"]],
])("verify finds a message that was altered %s, even though the hash chain was recomputed", async (_name, types) => {
  const out = join(scratch(), "record");
  cpSync(relayed.out, out, { recursive: true });
  forge(out, (events, path) => {
    if (path === "ledger.jsonl") return;
    const bodies = new Map();
    return events.map((event) => {
      const forged = types.includes(event.type)
        ? JSON.parse(JSON.stringify(event).replaceAll("Fault 2", "Merit 2"))
        : event;
      if (forged.type === "relay") forged.sha256 = sha256(forged.text);
      if (forged.type !== "request") return forged;
      const base = bodies.get(`${forged.participant} ${forged.base}`);
      const body = Buffer.concat(
        forged.body.map((part) =>
          Array.isArray(part) ? base.subarray(part[0], part[0] + part[1]) : Buffer.from(part),
        ),
      );
      bodies.set(`${forged.participant} ${forged.call}`, body);
      return { ...forged, sha256: sha256(body) };
    });
  });
  const codes = (await verify(out)).findings.map(({ code }) => code);
  expect(codes).toContain("relay");
  expect(codes).not.toContain("log");
});

test("several partners speak in their locked order, and one with `say` has no model", async () => {
  const partners = { zed: { ...critic, rounds: 1 }, nudge: { say: "Revise.", rounds: 2, deliver: "{message}" } };
  const heard = [];
  const { runs, out } = await ran({ models, partners, ending: "marker" }, ({ model, said }) => {
    if (model === "critic-1") return "Weak.\nDONE";
    heard.push(said);
    return "Plan.\nDONE";
  });
  expect(runs).toMatchObject([{ end: "marker", turns: 3 }]);
  expect(heard.slice(1)).toEqual(["Review: Weak.\nDONE\n\nRevise.", "Revise."]);
  expect((await verify(out)).findings).toEqual([]);
});

test.each([
  ["runs into its own limit", { limits: { steps: 2 } }, { shell: "true" }, "partner critic: limit:steps"],
  ["says nothing", {}, { text: "" }, "partner critic: it said nothing"],
  ["gets a cut reply", {}, { text: "Half", fault: "cut" }, "partner critic: error"],
])("a partner that %s makes the attempt an error, never a solo run", async (_name, more, line, detail) => {
  const settings = { models, partners: { critic: { ...critic, ...more } }, retry: { attempts: 2, tries: 1 } };
  const { runs, out } = await ran(settings, ({ model }) =>
    model === "critic-1" ? line : { end: { summary: "Plan." } },
  );
  expect(runs).toMatchObject([
    { end: "error", history: ["error", "error"], turns: 1, detail: expect.stringContaining(detail) },
  ]);
  expect((await verify(out)).findings).toEqual([]);
});

test("a partner cannot end the subject's run, and a total limit binds all roles", async () => {
  const { runs, out } = await ran({ models, partners: { critic }, limits: { total: { steps: 4 } } }, ({ model }) => {
    return model === "critic-1" ? { calls: [{ name: "end_run", input: {} }] } : "Plan.";
  });
  expect(runs).toMatchObject([{ end: "limit:steps", tallies: [{ steps: 1 }, { steps: 3 }] }]);
  expect((await verify(out)).findings).toEqual([]);
});
