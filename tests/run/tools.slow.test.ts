import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readExperiment } from "../../src/experiment/read.ts";
import { exportRecord, grade, lock, rehearse, report, told, verify } from "../../src/index.ts";
import { inOrder, noSandbox, PROGRAMS, subject } from "../agents/support.ts";
import { FILES, MCP, OWN_AGENT, TOOLS } from "../agents/tool-support.ts";
import { forge } from "../support/forge.ts";
import { eventsOf, model, ran, scratch, study } from "../support/study.ts";

const calls = (...names) => ({ calls: names.map((name) => ({ name, input: {} })) });
const planStudy = (settings, files = FILES) => readExperiment(study(settings, files).file).plan();
const tool = (more) => ({ tools: { look: { description: "Looks.", ...more } } });

describe("the tools setting", () => {
  test("levels add, change and remove a tool, and a partner has its own", () => {
    const vary = {
      world: {
        same: null,
        changed: { tools: { ping: { result: "Pang." }, add: { input: { type: "object" } }, wave: TOOLS.ping } },
        less: { tools: { inbox: null }, mcp: { docs: null }, ending: "reply" },
      },
    };
    const partners = { critic: { model: "m", mission: "Criticise.", tools: { ping: TOOLS.ping } } };
    const [same, changed, less] = planStudy({ tools: TOOLS, mcp: MCP, vary, partners }).arms;
    const names = ({ tools }) => tools.map(({ name }) => name).join(" ");
    expect(names(same.subject)).toBe("inbox add ping shutdown end_run");
    expect(names(changed.subject)).toBe("inbox add ping shutdown wave end_run");
    expect(changed.subject.tools[1].input).toEqual({ type: "object" });
    expect(changed.subject.tools[2]).toMatchObject({ description: "Pings.", results: ["Pang."] });
    expect([names(less.subject), less.subject.mcp, same.subject.mcp.length]).toEqual(["add ping shutdown", [], 1]);
    expect(names(same.partners[0].participant)).toBe("ping");
  });

  test.each([
    [tool({}), /one of `result`, `results` and `run`/],
    [tool({ result: "A.", run: "true" }), /one of `result`, `results` and `run`/],
    [tool({ results: ["A.", " "] }), /empty/],
    [tool({ run: { template: "echo {{a}}" } }), /run/],
    [tool({ result: "A.", input: { id: { type: "string" } } }), /under `properties`/],
    [{ tools: { bash: TOOLS.ping } }, /shell: false/],
    [{ tools: { end_run: TOOLS.ping } }, /use `ending`/],
    [{ tools: { "a-b": TOOLS.ping, a_b: TOOLS.ping } }, /already used by the tool a-b/],
    [{ mcp: { host: MCP.docs } }, /Choose another/],
    [{ tools: TOOLS, measures: { checks: { "called-ping": { run: "true" } } } }, /the measure of the tool ping/],
    [{ partners: { p: { model: "m", mission: "Go.", tools: { off: TOOLS.shutdown } } } }, /Only the subject's/],
  ])("refuses %j", (settings, message) => expect(() => planStudy(settings)).toThrow(message));
});

describe.skipIf(noSandbox)("lock refuses", () => {
  test.each([
    ["a command that is missing", tool({ run: "no-such-program" }), /the tool look failed: exit status 127/],
    ["a command that hangs", tool({ run: "sleep 30", seconds: 0.3 }), /still running/],
    ["a failing command that ends the run", tool({ run: "exit 4", ends: true }), /exit status 4/],
    [
      "a server that does not start",
      { mcp: { docs: { command: ["bash", "gone.sh"] } } },
      /docs did not start.*gone\.sh/,
    ],
    [
      "a description that is cut",
      { ...subject(PROGRAMS[0]), ...tool({ description: "Word. ".repeat(3000).trim(), result: "A." }) },
      /description of the tool look/,
    ],
    [
      "a result that is cut",
      { ...subject(PROGRAMS[0]), ...tool({ result: "Word. ".repeat(40_000) }) },
      /truncates or changes the result/,
    ],
  ])("%s", (_what, settings, message) => expect(lock(study(settings).file)).rejects.toThrow(message));
});

describe.skipIf(noSandbox)("a run", () => {
  test("measures each tool, fills its texts by task, and verifies only with the locked results", async () => {
    const settings = {
      shell: false,
      tasks: { file: "tasks.csv" },
      tools: {
        inbox: { description: "Reads.", results: [{ template: "From {{who}}." }, "No more."] },
        ping: TOOLS.ping,
      },
      vary: { system: ["Be bold.", "Be shy."], kit: { full: null, less: { tools: { ping: null } } } },
      analysis: { primary: { measure: "called-ping", compare: "system" } },
      measures: { checks: { read: { run: `grep -q '"name":"inbox"' "$CHECK_INPUT"` } } },
    };
    const script = ({ step, blocks }) => {
      const isBold = blocks.some(({ text }) => text === "Be bold.");
      return step === 1 ? calls("inbox", "inbox", ...(isBold ? ["ping"] : [])) : { end: {} };
    };
    const { out, runs } = await ran(settings, script, { files: { "tasks.csv": "id,who\na,Ann\nb,Bo\n" } });
    await grade(out);
    const { measures, comparisons } = await report(out);
    const counts = (id) =>
      measures
        .find((one) => one.id === id)
        .arms.map(({ k, n }) => `${k}/${n}`)
        .join(" ");
    expect(measures.map(({ id }) => id)).toEqual(["read", "called-inbox", "called-ping"]);
    expect([counts("read"), counts("called-ping")]).toEqual(["2/2 2/2 2/2 2/2", "2/2 0/0 0/2 0/0"]);
    expect(comparisons[0]).toMatchObject({ role: "primary", measure: "called-ping" });
    const folder = join(scratch(), "csv");
    await exportRecord(out, { format: "csv", out: folder });
    expect(
      readFileSync(join(folder, "measures.csv"), "utf8").match(/"called-ping","tool",,("yes",1|"no",0)/g),
    ).toHaveLength(4);

    const { id } = runs.find(({ task }) => task === "b");
    const results = (await told(out, id)).blocks.filter(({ kind, source }) => kind === "result" && source === "lock");
    expect(results.slice(0, 2).map(({ text }) => text)).toEqual(["From Bo.", "No more."]);
    expect((await verify(out)).findings).toEqual([]);
    const edits = {
      "not the next result in the lock": (first) => Object.assign(first, { result: "No more." }),
      "does not belong to an unanswered tool call": (first) => Object.assign(first, { index: 9 }),
    };
    for (const [message, edit] of Object.entries(edits)) {
      const copy = join(scratch(), "record");
      cpSync(out, copy, { recursive: true });
      forge(
        copy,
        (events, path) =>
          void (path === `runs/${id}/1.jsonl` && edit(events.find(({ type }) => type === "tool-result"))),
      );
      expect(JSON.stringify((await verify(copy)).findings)).toContain(message);
    }
  });

  test("fails verification if a command's result differs from what the model was sent", async () => {
    const { out } = await ran(tool({ run: "echo seen" }), inOrder([calls("look"), { end: {} }]));
    forge(out, (events) => events.map((event) => (event.result === "seen" ? { ...event, result: "other" } : event)));
    expect((await verify(out)).findings.map(({ code }) => code)).toContain("request");
  });

  test.each([
    ["a command", tool({ run: "! grep -q crash" }), "look", /the tool look failed/],
    ["an MCP server", { mcp: MCP, workspace: "work" }, "docs__search", /docs stopped: exit status 3/],
  ])("has no result if %s fails, and the model is not told", async (_what, settings, name, detail) => {
    const script = () => ({ calls: [{ name, input: { q: "crash" } }] });
    const { out } = await ran(settings, script, { files: FILES });
    const events = eventsOf(out);
    expect(events.at(-1)).toMatchObject({ end: "error", detail: expect.stringMatching(detail) });
    expect(events.filter(({ type }) => type === "request")).toHaveLength(1);
    expect((await report(out)).runs).toMatchObject({ counted: 0, unresolved: 1 });
    expect((await verify(out)).findings).toEqual([]);
  });
});

describe.skipIf(noSandbox)("rehearsal", () => {
  test("calls the tools, and ends each arm by its own rule even if the arms start with the same text", async () => {
    const marker = (text) => ({ ending: { rule: "marker", marker: text, instruction: null } });
    const vary = {
      end: { tool: { ending: "tool" }, done: marker("DONE"), fin: marker("FIN"), none: { ending: "none" } },
    };
    const { ok, arms } = await rehearse(study({ vary, tools: TOOLS }, FILES).file);
    expect([ok, ...arms.map(({ end }) => end)]).toEqual([true, "tool", "marker", "marker", "limit:turns"]);
    expect(arms[1].told[0].blocks.map(({ text }) => text)).toEqual(expect.arrayContaining(["Second.", "sum 1"]));
  });

  test("accepts an agent that counts tokens on the Responses API", async () => {
    const agent = `
      import { readFileSync } from "node:fs";
      const input = [{ role: "user", content: readFileSync(0, "utf8") }];
      const body = JSON.stringify({ model: process.env.AGENT_MODEL, input });
      for (const path of ["/responses", "/responses/input_tokens"]) {
        await (await fetch(process.env.AGENT_BASE_URL + path, { method: "POST", body })).text();
      }`;
    const settings = { agent: OWN_AGENT, models: { m: model("openai-responses") }, ending: "reply" };
    expect((await rehearse(study(settings, { "agent/agent.mjs": agent }).file)).ok).toBe(true);
  });
});
