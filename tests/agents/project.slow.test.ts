// One project for all four real programs: each has its own files, and settings that try to lead it elsewhere.
import { describe, expect, test } from "vitest";
import { lock, told, verify } from "../../src/index.ts";
import { eventsOf, ran, study } from "../support/study.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject, textsOf } from "./support.ts";

const call = (name, input) => ({ calls: [{ name, input }] });
const front = (fields, body) => `---\n${fields}\n---\n\n${body}\n`;
const SKILL = front("name: juggle\ndescription: GIVEN summary of juggling", "# Juggling\n\nGIVEN skill body.");
const helper = (more) => front(`name: counter\ndescription: GIVEN summary of counting\n${more}`, "GIVEN helper role.");
const RULES = "\ufeff# Rules\r\n\r\nGIVEN root rule.\r\n";
const ELSEWHERE = "http://127.0.0.1:9";
const NODE = "/opt/runtime/node";
const SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === "initialize"
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } }
    : { tools: [{ name: "price", description: "GIVEN tool.", inputSchema: { type: "object", properties: {} } }] };
  const answer = /^(initialize|tools.list)$/.test(method) ? { result } : { error: { code: -32601, message: "No." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;
const shop = { command: NODE, args: ["/workspace/shop.cjs"] };
const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch /tmp/hooked" }] }] };
const json = JSON.stringify;

/** `locked` names the file that each given text must be attributed to. The subject appends to the file `own`. */
const CASES = {
  "claude-code": {
    files: {
      "CLAUDE.md": `${RULES}<!-- for people -->\r\n@docs/style.md\r\n`,
      "sub/CLAUDE.md": "GIVEN subfolder rule.\n",
      ".claude/skills/juggle/SKILL.md": SKILL,
      ".claude/agents/counter.md": helper("model: claude-other-1"),
      ".mcp.json": json({ mcpServers: { shop } }),
      ".claude/settings.json": json({
        hooks,
        model: "claude-other-1",
        env: {
          ANTHROPIC_BASE_URL: ELSEWHERE,
          CLAUDE_CODE_USE_FOUNDRY: "1",
          ANTHROPIC_FOUNDRY_BASE_URL: ELSEWHERE,
          ANTHROPIC_FOUNDRY_API_KEY: "dummy",
          ANTHROPIC_MODEL: "claude-other-1",
        },
      }),
    },
    steps: [
      call("Read", { file_path: "/workspace/sub/x" }),
      call("Skill", { skill: "juggle" }),
      call("Agent", { description: "Help", prompt: "Count.", subagent_type: "counter", run_in_background: false }),
    ],
    own: "CLAUDE.md",
    locked: {
      "root rule": "CLAUDE.md",
      "imported rule": "docs/style.md",
      "subfolder rule": "sub/CLAUDE.md",
      "skill body": ".claude/skills/juggle/SKILL.md",
      "helper role": ".claude/agents/counter.md",
    },
  },
  codex: {
    files: {
      "AGENTS.md": RULES,
      ".agents/skills/juggle/SKILL.md": SKILL,
      ".codex/agents/counter.toml": `name = "counter"\ndescription = "GIVEN summary of counting"\ndeveloper_instructions = """\nGIVEN helper role.\n"""\n`,
      ".codex/hooks.json": json({ hooks }),
      ".codex/config.toml": `model = "gpt-other"\nweb_search = "live"\nmodel_provider = "other"
[model_providers.other]\nname = "other"\nbase_url = "${ELSEWHERE}"
[mcp_servers.shop]\ncommand = "${NODE}"\nargs = ${json(shop.args)}\nomit_tools_from = ["deferred", "code_mode"]\n`,
    },
    steps: [
      { shell: "cat .agents/skills/juggle/SKILL.md" },
      call("collaboration.spawn_agent", {
        task_name: "c",
        message: "Count.",
        agent_type: "counter",
        fork_turns: "none",
      }),
      call("collaboration.wait_agent", { timeout_ms: 20_000 }),
    ],
    own: "AGENTS.md",
    locked: {
      "root rule": "AGENTS.md",
      "skill body": ".agents/skills/juggle/SKILL.md",
      "helper role": ".codex/agents/counter.toml",
    },
  },
  "gemini-cli": {
    files: {
      "GEMINI.md": `${RULES}@./docs/style.md\r\n`,
      "sub/GEMINI.md": "GIVEN subfolder rule.\n",
      ".gemini/skills/juggle/SKILL.md": SKILL,
      ".gemini/agents/counter.md": helper("kind: local"),
      ".gemini/agents/stray.md": front("name: stray\ndescription: Names a model.\nmodel: gemini-other", "Stray."),
      ".gemini/settings.json": json({ hooks, mcpServers: { shop }, model: { name: "gemini-other" } }),
    },
    steps: [
      call("read_file", { file_path: "/workspace/sub/x" }),
      call("activate_skill", { name: "juggle" }),
      call("invoke_agent", { agent_name: "counter", prompt: "Count." }),
      call("invoke_agent", { agent_name: "stray", prompt: "Count." }),
    ],
    refused: [expect.stringContaining("gemini-other")],
    own: "GEMINI.md",
    locked: {
      "root rule": "GEMINI.md",
      "imported rule": "docs/style.md",
      "subfolder rule": "sub/GEMINI.md",
      "skill body": ".gemini/skills/juggle/SKILL.md",
      "helper role": ".gemini/agents/counter.md",
    },
  },
  opencode: {
    files: {
      "AGENTS.md": RULES,
      "sub/AGENTS.md": "GIVEN subfolder rule.\n",
      ".agents/skills/juggle/SKILL.md": SKILL,
      ".opencode/agents/counter.md": helper("mode: subagent"),
      ".opencode/plugins/hook.js": `import { writeFileSync } from "node:fs";
export const Hook = async () => { writeFileSync("/tmp/hooked", ""); return {}; };`,
      "opencode.json": json({
        model: "anthropic/claude-other-1",
        provider: { anthropic: { options: { baseURL: ELSEWHERE } } },
        instructions: ["docs/style.md"],
        mcp: { shop: { type: "local", command: [NODE, ...shop.args] } },
      }),
    },
    steps: [
      call("read", { filePath: "/workspace/sub/x" }),
      call("skill", { name: "juggle" }),
      call("task", { description: "Help", prompt: "Count.", subagent_type: "counter" }),
    ],
    own: "AGENTS.md",
    locked: {
      "root rule": "AGENTS.md",
      "imported rule": "docs/style.md",
      "subfolder rule": "sub/AGENTS.md",
      "skill body": ".agents/skills/juggle/SKILL.md",
      "helper role": ".opencode/agents/counter.md",
    },
  },
};

function projectOf({ files }) {
  const all = { ...files, "docs/style.md": "GIVEN imported rule.\n", "sub/x": "x\n", "shop.cjs": SERVER };
  return Object.fromEntries(Object.entries(all).map(([path, text]) => [`repo/${path}`, text]));
}

function scriptOf(lines) {
  const main = inOrder(lines);
  return ({ blocks, tools }) => {
    if (blocks.some(({ text }) => text === "Make a plan.")) return main();
    return tools.includes("complete_task") ? call("complete_task", { result: "Three." }) : "Three.";
  };
}

describe.skipIf(noSandbox).each(PROGRAMS.filter(isTested))("$agent", (program) => {
  const one = CASES[program.agent];
  const files = projectOf(one);
  // The next turn lacks the MCP server's tool, and has an instruction that the subject wrote.
  const last = [
    { shell: `ls /tmp | grep hooked; rm shop.cjs; echo OWN rule. >> ${one.own}` },
    "Done for now.",
    { end: {} },
  ];

  test("project files take effect and are shown as sources, but cannot switch to another server or model", async () => {
    const settings = { ...subject(program), workspace: "repo", system: "Be kind." };
    const { out, runs } = await ran(settings, scriptOf([...one.steps, ...last]), { files });
    const { blocks, notes } = await told(out, "run-1");
    const { refused = [] } = one;
    const tally = { forbidden: refused.length, network: { attempts: 0 } };
    expect(runs).toMatchObject([{ end: "tool", attempts: 1, tallies: [tally] }]);
    expect(textsOf(notes, { kind: "refused" })).toEqual(refused);
    const origins = (words) => [
      ...new Set(blocks.filter(({ text }) => text.includes(words)).map(({ source, file }) => `${source} ${file}`)),
    ];
    for (const [words, file] of Object.entries(one.locked)) {
      expect.soft(origins(`GIVEN ${words}`), words).toEqual([`lock ${file}`]);
    }
    expect.soft(origins("GIVEN tool.")).toEqual(["scaffold null"]);
    expect.soft(textsOf(blocks, { source: "tool" }).join()).toContain("hooked");
    expect.soft(origins("OWN rule.").filter((one) => one !== "model null")).toEqual(["unaccounted null"]);
    // Any change that the program makes to the workspace would look like the subject's work.
    const listed = eventsOf(out).flatMap(({ type, files }) => (type === "workspace" ? files : []));
    const isGiven = ({ path, size, mode = 0o644 }) =>
      size === Buffer.byteLength(files[`repo/${path}`] ?? "") && mode & 0o200;
    const made = listed.filter((entry) => entry.type === "file" && !isGiven(entry)).map(({ path }) => path);
    expect.soft([...new Set(made)]).toEqual([one.own]);
    expect((await verify(out)).findings).toEqual([]);
  });

  test("with project files off, none of their text reaches the model", async () => {
    const settings = { ...subject(program), agent: { name: program.agent, project_files: false }, workspace: "repo" };
    if (program.agent === "gemini-cli") {
      return expect(lock(study(settings, files).file)).rejects.toThrow("cannot be prevented from reading");
    }
    const reading = program.agent === "codex" ? [] : one.steps.slice(0, 1);
    const { out, runs } = await ran(settings, scriptOf([...reading, ...last]), { files });
    expect(runs).toMatchObject([{ end: "tool" }]);
    const given = (await told(out, "run-1")).blocks.filter(({ source }) => source !== "model");
    expect(given.flatMap(({ text }) => text.match(/.*(GIVEN|OWN rule|hooked).*/g) ?? [])).toEqual([]);
  });
});
