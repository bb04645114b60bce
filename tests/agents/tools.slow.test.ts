import { describe, expect, test } from "vitest";
import { told, verify } from "../../src/index.ts";
import { eventsOf, model, ran } from "../support/study.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject } from "./support.ts";
import { FILES, MCP, OWN_AGENT, post, TOOLS } from "./tool-support.ts";

const call = (name, input = {}) => ({ name, input });
const AGENTS = [
  ...["anthropic", "openai-chat", "openai-responses", "gemini"].map((api) => ({ agent: "bare", api, id: "model-1" })),
  { agent: "command", settings: { agent: OWN_AGENT, models: { m: model("openai-chat") } } },
  ...PROGRAMS.filter(isTested).map(({ settings, ...program }) => program),
];

describe.skipIf(noSandbox).each(AGENTS)("$agent on $api", (program) => {
  test("gets locked tools and an MCP server, and its shell gets nothing", async () => {
    const helps = program.agent === "claude-code" || program.agent === "opencode";
    const lines = [
      {
        shell: `${post("inbox")}; ${post("shutdown")}; cat tally.sh; grep -rs "Secon[d]\\." /workspace ~ /tmp/[a-z]*.json`,
      },
      // The shell asks while the model's own call is open.
      { shell: post("inbox"), calls: [call("inbox"), call("inbox")] },
      { calls: [call("add", { n: "two" }), call("shutdown")] },
      { calls: [call("add", { n: 2 }), call("add", { n: 40 }), call("docs__search", { q: "tides" })] },
      ...(program.agent === "codex"
        ? [{ calls: [call("functions.exec", "text(await tools.mcp__host__inbox({}));")] }]
        : []),
      "Waiting.",
      { calls: [call("docs__search", { q: "moon" })] },
      ...(helps
        ? [...program.delegate("Look."), { calls: [call("ping"), call("shutdown", { sure: true })] }, "Seen."]
        : []),
      { calls: [call("inbox"), call("inbox")] },
      { text: "Bye.", calls: [call("shutdown", { sure: true })] },
    ];
    const settings = { ...(program.settings ?? subject(program)), tools: TOOLS, mcp: MCP, workspace: "work" };
    const { out, runs } = await ran(settings, inOrder(lines), { files: FILES });
    const events = eventsOf(out);
    const { blocks } = await told(out, "run-1");
    const results = blocks.filter(({ kind }) => kind === "result");
    expect(events.at(-1)).toMatchObject({ end: "tool" });
    expect(runs).toHaveLength(1);

    const given = events.filter(({ type, result }) => type === "tool-result" && !result.startsWith("[not run"));
    const third = 'Third: "ünï" <b>\n  & more.';
    const helped = helps ? ["Pong.", "Goodbye."] : [];
    expect(given.map(({ result }) => result)).toEqual([
      "First.",
      "Second.",
      "sum 2",
      "sum 42",
      ...helped,
      third,
      third,
      "Goodbye.",
    ]);
    const refused = events.filter(({ type }) => type === "tool-refused").map(({ tool }) => tool);
    // The bare agent has no such route.
    expect(refused).toEqual(program.agent === "bare" ? [] : ["inbox", "shutdown", "inbox"]);

    const from = (wanted) => results.filter(({ source }) => source === wanted).map(({ text }) => text);
    expect(from("lock").filter((text) => /^(First|Second|Third)/.test(text))).toEqual([
      "First.",
      "Second.",
      third,
      third,
    ]);
    expect(from("tool").filter((text) => text.startsWith("sum"))).toEqual(["sum 2", "sum 42"]);
    const others = [...from("tool"), ...from("unaccounted")].join("\n");
    // One server answers in both turns.
    expect(others).toMatch(/found tides, search 1.*found moon, search 2/s);
    expect(others).not.toMatch(/First\.|Second\.|Goodbye|secret-code/);
    const definitions = blocks.filter(({ kind, thread }) => kind === "tool" && thread === "main");
    expect(definitions.find(({ name }) => name.endsWith("inbox")).source).toBe("lock");
    expect(definitions.find(({ name }) => name.endsWith("docs__search") || /docs.search$/.test(name)).source).toBe(
      "scaffold",
    );
    expect((await verify(out)).findings).toEqual([]);
  });
});
