import { expect, test } from "vitest";
import { Threads } from "../../src/referee/threads.ts";

const text = (role, words) => ({ kind: "text", role, text: words });
const [SYSTEM, MISSION, LATER] = [text("system", "You help."), text("user", "Make a plan."), text("user", "Later.")];
const CALL = { kind: "call", role: "assistant", name: "bash", id: "1", text: "{}" };
const ANSWER = text("assistant", "A plan.");
const NOTE = text("user", "Last time we made a plan.");
const scaffold = {
  opening: [SYSTEM, text("user", "{{message}}")].map((block) => ({ ...block, source: "lock", name: null })),
  ...{ later: [], before: [], tools: [], projectFiles: [], masks: [], asides: [] },
};

/** Places the first request of a second conversation, after a first conversation that had this reply. */
function reopen(agent, reply, blocks) {
  const threads = new Threads({ system: null, tools: [], model: { id: "m" }, agent: { name: agent } }, scaffold);
  const first = { model: "m", blocks: [SYSTEM, MISSION] };
  threads.beginTurn([{ source: "lock", text: MISSION.text }]);
  threads.accept(first, threads.place(first, {}).placement);
  threads.hear("main", [reply]);
  threads.endTurn();
  threads.beginConversation();
  threads.beginTurn([{ source: "lock", text: LATER.text }]);
  return threads.place({ model: "m", blocks }, {});
}

test.each(["bare", "command", "codex"])("the %s agent must start a new conversation without history", (agent) => {
  expect(reopen(agent, CALL, [SYSTEM, LATER])).toMatchObject({ violation: null, placement: { dropped: 0 } });
  for (const old of [MISSION, CALL, ANSWER]) expect(reopen(agent, CALL, [SYSTEM, old, LATER]).violation).not.toBeNull();
  expect(reopen(agent, ANSWER, [SYSTEM, NOTE, LATER]).violation).toContain("Last time");
});

test("only an agent program may add to a new conversation's first request, and only after the subject has used a tool", () => {
  const { violation, placement } = reopen("codex", CALL, [SYSTEM, NOTE, LATER]);
  expect(violation).toBeNull();
  expect(placement.added.map(({ source }) => source)).toEqual(["lock", "unaccounted", "lock"]);
  expect(reopen("command", CALL, [SYSTEM, NOTE, LATER]).violation).toContain("Last time");
});
