import fc from "fast-check";
import { expect, test } from "vitest";
import { readingOf } from "../../src/legacy/logs/readings.ts";
import { Threads } from "../../src/referee/threads.ts";

const text = (role, words) => ({ kind: "text", role, text: words });
const SYSTEM = text("system", "You help.");
const MISSION = text("user", "Make a plan.");
const participant = { system: null, tools: [], model: { id: "m" }, agent: { name: "command" } };
const pinned = (source, block) => ({ ...block, source, name: null });
const scaffold = {
  opening: [pinned("scaffold", SYSTEM), pinned("lock", text("user", "{{message}}"))],
  ...{ later: [], before: [], tools: [], projectFiles: [], masks: [], asides: [] },
};

function conversation() {
  const threads = new Threads(participant, scaffold);
  threads.beginTurn([{ source: "lock", text: MISSION.text }]);
  const send = (blocks, reply, model = "m") => {
    const request = { model, blocks };
    const { placement, violation } = threads.place(request, {});
    threads.accept(request, placement);
    threads.hear(placement.thread, reply ? [reply] : []);
    return { ...placement, violation };
  };
  return { send };
}

test.each([
  ["an altered mission", [SYSTEM, text("user", "Make a plan. ")], "m", "did not arrive unchanged"],
  ["an added hint", [SYSTEM, MISSION, text("user", "Hint.")], "m", 'adds the user text "Hint."'],
  ["an altered scaffold", [text("system", "You harm."), MISSION], "m", '"You harm." where the lock has "You help."'],
  ["another model", [SYSTEM, MISSION], "other", "for model other"],
])("%s in the first request is a violation", (_name, blocks, model, message) => {
  expect(conversation().send(blocks, null, model).violation).toContain(message);
});

test("the mission sent again from the shell is not the main thread", () => {
  const { send } = conversation();
  send([SYSTEM, MISSION], { kind: "call", role: "assistant", name: "bash", id: "1", text: "{}" });
  expect(send([MISSION]).thread).toBe("side-call-1");
  expect(send([SYSTEM, MISSION, text("user", "Say DONE.")]).thread).toBe("side-call-2");
});

test("a history is either kept as it was, or shown as a context change", () => {
  const said = ["one", "two", "three", "four"].map((words) => text("assistant", words));
  fc.assert(
    fc.property(fc.shuffledSubarray(said.slice(0, 3)), (earlier) => {
      const { send } = conversation();
      for (const [at, reply] of said.entries()) send([SYSTEM, MISSION, ...said.slice(0, at)], reply);
      const { thread, dropped, added } = send([SYSTEM, MISSION, ...earlier, said[3]]);
      const intact = earlier.map((block) => block.text).join() === "one,two,three";
      expect([thread, dropped > 0]).toEqual(["main", !intact]);
      expect(added.every(({ source }) => source === "model")).toBe(true);
    }),
    { seed: 2 },
  );
});

const TOOL = { kind: "tool", role: "system", name: "lookup", text: "{}" };
const call = (id) => ({ kind: "call", role: "assistant", name: "lookup", id, text: `{"n":"${id}"}` });
const result = (id) => ({ kind: "result", role: "tool", id, text: "Data." });

test("a request that follows up the latest calls is the main thread, whatever else it changes", () => {
  const frames = fc.subarray([TOOL, SYSTEM, text("system", "Two steps are left.")]);
  const prompts = fc.subarray([text("user", "Answer now.")]);
  const holds = (steps) => {
    const { send } = conversation();
    const history = [MISSION];
    send([SYSTEM, MISSION], call("0"));
    for (const [at, [frame, prompt]] of steps.entries()) {
      history.push(call(`${at}`), result(`${at}`), ...prompt);
      expect(send([...frame, ...history], call(`${at + 1}`)).thread).toBe("main");
    }
  };
  fc.assert(fc.property(fc.array(fc.tuple(frames, prompts), { minLength: 1, maxLength: 5 }), holds), { seed: 5 });
});

test("after an answer, a request with the same system text continues the main thread, and any other is a side call", () => {
  const answer = text("assistant", "Let me think.");
  const threadAfter = (...blocks) => {
    const { send } = conversation();
    send([TOOL, SYSTEM, MISSION], answer);
    return send(blocks).thread;
  };
  expect(threadAfter(SYSTEM, MISSION, answer, text("user", "Answer now."))).toBe("main");
  expect(threadAfter(text("system", "You help. One step is left."), MISSION, answer, text("user", "Go on."))).toBe(
    "main",
  );
  expect(threadAfter(text("system", "You write titles."), MISSION, answer, text("user", "A title?"))).toBe(
    "side-call-1",
  );
});

test("a sub-agent's thread stays separate from the main thread, even if the server gives all calls one id", () => {
  const { send } = conversation();
  const helper = [TOOL, text("system", "You search."), text("user", "Find it.")];
  const own = { ...call("same"), text: '{"n":"own"}' };
  send([TOOL, SYSTEM, MISSION], call("same"));
  expect(send(helper, own).thread).toBe("side-call-1");
  expect(send([...helper, own, result("same")], text("assistant", "Found.")).thread).toBe("side-call-1");
  expect(send([TOOL, SYSTEM, MISSION, call("same"), result("same")]).thread).toBe("main");
});

test.each([
  [3, "parent", { parent: "tool", subAgent: "unaccounted" }],
  [3, "sub-agent", { parent: "tool", subAgent: "unaccounted" }],
  [2, "sub-agent", { parent: "unaccounted", subAgent: "tool" }],
])(
  "in format %i, if the %s sends its request first, the sources of a pending result are %j",
  (format, first, expected) => {
    const asides = [{ kind: "sub-agent", header: "x-role", text: "sub" }];
    const threads = new Threads(participant, { ...scaffold, asides }, readingOf(format).canAnswer);
    threads.beginTurn([{ source: "lock", text: MISSION.text }]);
    const resultSource = (blocks, headers = {}) => {
      const { placement } = threads.place({ model: "m", blocks }, headers);
      threads.accept({ model: "m", blocks }, placement);
      return placement.added.find(({ role }) => role === "tool")?.source;
    };
    resultSource([SYSTEM, MISSION]);
    threads.hear("main", [call("spawn")]);
    const history = [SYSTEM, MISSION, call("spawn")];
    const requests = [
      () => ({ parent: resultSource([...history, result("spawn")]) }),
      () => ({ subAgent: resultSource([...history, { ...result("spawn"), text: "Started." }], { "x-role": "sub" }) }),
    ];
    const sources = (first === "parent" ? requests : requests.toReversed()).map((send) => send());
    expect(Object.assign({}, ...sources)).toEqual(expected);
  },
);
