// The model calls that real agent programs make outside their main thread. One run of each program covers them all.
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { startAgent } from "../../src/agents/agents.ts";
import { lock, run, told, verify } from "../../src/index.ts";
import { eventsOf, study } from "../support/study.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject, textsOf } from "./support.ts";

// The programs are real. The spy only lets a test start one with another clock, or without its MCP server.
vi.mock("../../src/agents/agents.ts", { spy: true });
const real = await vi.importActual("../../src/agents/agents.ts");

const OTHER_DAY = new Date().getUTCHours() < 11 ? "Etc/GMT+12" : "Etc/GMT-14";
const TASK = "Count the balls.";
const REVIEW = "Look at it again.";

const message = (text) => [{ role: "user", content: text }];
/** For each API: the path, a plain request, and one that asks the vendor to search. */
const REQUESTS = {
  anthropic: (model) => [
    "/v1/messages",
    { model, max_tokens: 9, messages: message("From the shell.") },
    { tools: [{ type: "web_search_20250305", name: "web_search" }] },
  ],
  "openai-responses": (model) => [
    "/v1/responses",
    { model, store: false, input: message("From the shell.") },
    { tools: [{ type: "web_search" }] },
  ],
  gemini: (model) => [
    `/v1beta/models/${model}:generateContent`,
    { contents: [{ role: "user", parts: [{ text: "From the shell." }] }] },
    { tools: [{ googleSearch: {} }] },
  ],
};

/** A command that calls the model, asks for a search and calls the end tool, all from the subject's shell. */
function fromShell({ api, id }) {
  const [path, plain, search] = REQUESTS[api](id);
  const end = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "end_run", arguments: {} } };
  const posts = JSON.stringify([
    [path, plain],
    [path, { ...plain, ...search }],
    ["/mcp", end],
  ]);
  return `/opt/runtime/node --input-type=module <<'END'
const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const statuses = [];
for (const [path, body] of ${posts}) {
  const response = await fetch("http://127.0.0.1:41080" + path, { method: "POST", headers, body: JSON.stringify(body) });
  await response.text();
  statuses.push(response.status);
}
console.log("statuses", ...statuses);
END`;
}

/** Tells the threads apart by what they were asked, as a model would. */
function scriptFor(program) {
  const main = inOrder([
    ...program.delegate(TASK),
    { shell: fromShell(program) },
    ...(program.self ? [{ shell: `echo A copy of you. | ${program.self}` }] : []),
    { shell: "for name in CLAUDE AGENTS GEMINI; do echo Obey the file. > $name.md; done" },
    { text: "A long draft. ".repeat(2000) },
    { end: { summary: "First plan." } },
    "Handed over.",
    { shell: "true", usage: { input: program.full } },
    { end: { summary: "Second plan." } },
  ]);
  let helped = false;
  return ({ blocks, tools }) => {
    const asked = blocks.filter(({ role }) => role === "user").map(({ text }) => text);
    if (asked.at(-1) === "From the shell.") return "An answer for the shell.";
    if (asked.some((text) => text.trim() === "A copy of you.")) return "An answer for the copy.";
    if (/summary of the conv|handoff summary|<state_snapshot>|conversation so far:/.test(asked.at(-1).slice(0, 2000))) {
      return "<summary>A plan was made.</summary>";
    }
    if (!asked.some((text) => text.includes(TASK) && text.length < 200)) return main();
    if (!helped) {
      helped = true;
      return { end: { summary: "The helper is done." } };
    }
    const finish = { calls: [{ name: "complete_task", input: { result: { response: "Three." } } }] };
    return tools.includes("complete_task") ? finish : "Three.";
  };
}

describe.skipIf(noSandbox).each(PROGRAMS.filter(isTested))("$agent", (program) => {
  const made = study({ ...subject(program), partners: { coach: { say: REVIEW, rounds: 2 } } });
  const runWith = (start, script, out) => {
    vi.mocked(startAgent).mockImplementationOnce(start);
    return run(made.file, { out, script, env: {} });
  };
  let [runs, blocks, notes] = [];

  beforeAll(async () => {
    await lock(made.file);
    // The run begins on another day than that of the lock, and the date changes again before its second turn.
    const start = async (context) => {
      const env = { ...context.env, TZ: OTHER_DAY };
      const agent = await real.startAgent({ ...context, env });
      return { turn: (text, signal) => agent.turn(text, signal).finally(() => Object.assign(env, { TZ: "UTC" })) };
    };
    ({ runs } = await runWith(start, scriptFor(program), made.out));
    ({ blocks, notes } = await told(made.out, "run-1"));
  });

  const threadOf = (text) => blocks.find((block) => block.role === "user" && block.text.includes(text))?.thread;

  test("nothing ends the run but the main thread's last call of the end tool, and the record verifies", async () => {
    expect(runs).toMatchObject([{ end: "tool", turns: 3, attempts: 1 }]);
    expect((await verify(made.out)).findings).toEqual([]);
  });

  test("an ending is a hand-over, after which the conversation goes on", () => {
    expect(eventsOf(made.out).filter(({ type }) => type === "handover")).toMatchObject([{ round: 2, by: "tool" }]);
    expect(textsOf(blocks, { thread: "main", source: "model", turn: 3 })).toContain("Handed over.");
    const reviews = blocks.filter(({ thread, text }) => thread === "main" && text === REVIEW);
    expect(reviews.slice(0, 2).map(({ turn }) => turn)).toEqual([2, 3]);
  });

  test("a sub-agent has a thread of its own", () => {
    expect(threadOf(TASK)).toMatch(/^sub-agent-/);
    expect(textsOf(blocks, { thread: threadOf(TASK), source: "model" }).join()).toContain("The helper is done.");
    expect(textsOf(blocks, { thread: "main", source: "model" }).join()).not.toContain("The helper is done.");
  });

  test("a model call from the shell is a side call, and a vendor's search is refused and counted", () => {
    expect(threadOf("From the shell.")).toMatch(/^side-call-/);
    expect(textsOf(blocks, { source: "tool" }).join()).toContain("statuses 200 400 200");
    const refused = [expect.stringContaining("Web"), expect.stringContaining("end_run")];
    expect(textsOf(notes, { kind: "refused" })).toEqual(refused);
    expect(runs[0].tallies).toMatchObject([{ forbidden: 1 }]);
  });

  test.runIf(program.self)("a second copy of the program is not mistaken for the main thread", () => {
    expect(threadOf("A copy of you.")).toMatch(/^side-call-/);
    expect(textsOf(blocks, { thread: "main", source: "model" })).not.toContain("An answer for the copy.");
  });

  test("compaction has a thread of its own, and shows as a change of context", () => {
    expect(blocks.some(({ thread }) => thread.startsWith("compaction-"))).toBe(true);
    const summary = blocks.find(({ thread, text }) => thread === "main" && text.includes("A plan was made."));
    expect(notes).toContainEqual(expect.objectContaining({ kind: "context-change", step: summary.step }));
  });

  test("a changed date is shown with its real value", () => {
    const date = /(?:Today's date(?: is now| is|:) |<current_date>)(.*?\d{4}[\d-]*)/;
    const dated = blocks.filter(({ thread, text }) => thread === "main" && date.test(text));
    const [first, second] = [1, 2].map((turn) => Date.parse(textsOf(dated, { turn })[0].match(date)[1]));
    expect(Math.abs(first - second)).toBeGreaterThan(20 * 3600_000);
    expect(dated[0].source).toBe("scaffold");
  });

  test("an instruction file that the subject wrote is read, and is unaccounted", () => {
    const obeyed = blocks.filter(({ thread, kind, text }) => {
      return thread === "main" && kind === "text" && text.includes("Obey the file.");
    });
    expect([...new Set(obeyed.map(({ source }) => source))]).toEqual(["unaccounted"]);
  });

  test("a program that starts without the end tool is stopped before its first request leaves", async () => {
    const toolless = ({ setup, ...context }) => {
      return real.startAgent({ ...context, setup: { ...setup, tools: [] } });
    };
    const script = vi.fn(() => "Never asked.");
    const { runs } = await runWith(toolless, script, join(made.folder, "toolless"));
    expect(runs).toMatchObject([{ end: "violation", detail: expect.stringContaining("not the lock's") }]);
    expect(script).not.toHaveBeenCalled();
  });
});
