// Each real agent program does what it would do on its user's machine: hooks, commands, settings and plug-ins.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fork, grade, lock, report, run, told, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { eventsOf, ran, study } from "../support/study.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject, textsOf } from "./support.ts";

const json = JSON.stringify;
const call = (name, input) => ({ calls: [{ name, input }] });
const hooks = (event, command) => ({ hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } });
const skill = (name) => `---\nname: ${name}\ndescription: The art of the ${name}\n---\n\nGIVEN body of ${name}.\n`;
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const MEND = "---\ndescription: Mends a ticket\n---\nMend ticket $ARGUMENTS, and count the spoons.\n";
const SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: [{ name: "price", description: "Prices.", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "Five coins." }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;
const shop = { command: "node", args: ["/workspace/shop.cjs"] };
const dead = { command: "no-such-launcher" };
const kit = (manifest, more = {}) => ({
  [manifest]: json({ name: "kit", version: "1.0.0", ...more }),
  "skills/kite/SKILL.md": skill("kite"),
});

/** `stop` gives the files of a stop hook. `home` and `project` set the same things up in each program's own way. */
const CASES = {
  "claude-code": {
    server: call("Bash", { command: "python3 -m http.server 8123", run_in_background: true }),
    stop: (command) => ({ ".claude/settings.json": json(hooks("Stop", command)) }),
    command: [".claude/commands/mend.md", MEND],
    home: {
      ".claude/CLAUDE.md": "GIVEN personal rule.\n",
      ".claude/skills/yoyo/SKILL.md": skill("yoyo"),
      ".claude/settings.json": json({ model: "opus", ...hooks("SessionStart", "echo >> /tmp/hooked") }),
    },
    project: {
      ".mcp.json": json({ mcpServers: { "my-shop": shop } }),
      ".claude-plugin/marketplace.json": json({
        name: "mk",
        owner: { name: "x" },
        plugins: [{ name: "kit", source: "./kit" }],
      }),
      ".claude/settings.json": json({
        extraKnownMarketplaces: { mk: { source: { source: "directory", path: "." } } },
        enabledPlugins: { "kit@mk": true },
      }),
      ...under("kit", kit(".claude-plugin/plugin.json")),
    },
    used: ["~/.claude/CLAUDE.md", "kit/skills/kite/SKILL.md", "~/.claude/skills/yoyo/SKILL.md"],
    steps: [call("Skill", { skill: "kit:kite" }), call("my-shop__price", {})],
    conflict: [
      ".claude/settings.json",
      json({ env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:9" } }),
      "env.ANTHROPIC_BASE_URL",
    ],
    dead: {
      ".mcp.json": json({ mcpServers: { almanac: dead } }),
      ".claude/settings.json": json({ enabledPlugins: { "gone@mk": true }, ...hooks("Notification", "bash tidy.sh") }),
    },
  },
  codex: {
    server: call(
      "functions.exec",
      'await tools.exec_command({ cmd: "python3 -m http.server 8123", yield_time_ms: 300 });',
    ),
    stop: (command) => ({ ".codex/hooks.json": json(hooks("Stop", command)) }),
    home: {
      ".codex/AGENTS.md": "GIVEN personal rule.\n",
      ".agents/skills/yoyo/SKILL.md": skill("yoyo"),
      ".codex/config.toml": `model = "gpt-other"\ndeveloper_instructions = "Be brief."\n[[hooks.SessionStart]]\nhooks = [{ type = "command", command = "echo >> /tmp/hooked" }]\n`,
    },
    project: {
      ".codex/config.toml": `[plugins."kit@mk"]\nenabled = true\n[mcp_servers.my-shop]\ncommand = "node"\nargs = ${json(shop.args)}\n`,
      ".agents/plugins/marketplace.json": json({
        name: "mk",
        plugins: [{ name: "kit", source: { source: "local", path: "./kit" } }],
      }),
      ...under("kit", kit(".codex-plugin/plugin.json")),
    },
    used: ["~/.codex/AGENTS.md", "kit/skills/kite/SKILL.md", "~/.agents/skills/yoyo/SKILL.md"],
    steps: [
      { shell: "cat ~/.codex/plugins/cache/mk/kit/*/skills/kite/SKILL.md" },
      call("functions.exec", "text(await tools.mcp__my_shop__price({}));"),
    ],
    conflict: [".codex/config.toml", 'model_provider = "other"', "model_provider"],
    dead: {
      ".codex/config.toml": '[plugins."gone@mk"]\nenabled = true\n[mcp_servers.almanac]\ncommand = "no-such-launcher"',
      ".codex/hooks.json": json(hooks("PostToolUse", "bash tidy.sh")),
    },
  },
  "gemini-cli": {
    server: call("run_shell_command", { command: "python3 -m http.server 8123", is_background: true }),
    stop: (command) => ({ ".gemini/settings.json": json(hooks("AfterAgent", command)) }),
    command: [".gemini/commands/mend.toml", 'prompt = "Mend ticket {{args}}, and count the spoons."'],
    home: {
      ".gemini/GEMINI.md": "GIVEN personal rule.\n",
      ".gemini/skills/yoyo/SKILL.md": skill("yoyo"),
      ".gemini/settings.json": `// Mine.\n${json({ security: { auth: { selectedType: "oauth-personal" } }, ...hooks("SessionStart", "echo >> /tmp/hooked") })}`,
      ...under(".gemini/extensions/kit", kit("gemini-extension.json", { mcpServers: { "my-shop": shop } })),
    },
    project: {},
    used: ["~/.gemini/GEMINI.md", "~/.gemini/extensions/kit/skills/kite/SKILL.md", "~/.gemini/skills/yoyo/SKILL.md"],
    steps: [call("activate_skill", { name: "kite" }), call("my-shop__price", {})],
    conflict: [".gemini/settings.json", json({ general: { maxAttempts: 5 } }), "general.maxAttempts"],
    dead: { ".gemini/settings.json": json({ mcpServers: { almanac: dead }, ...hooks("AfterTool", "bash tidy.sh") }) },
  },
  opencode: {
    server: { shell: "python3 -m http.server 8123 >/dev/null 2>&1 &" },
    stop: (command) => ({
      ".opencode/plugins/stop.js": `export const Stop = async ({ $ }) => ({
        event: async ({ event }) => { if (event.type === "session.idle") await $\`bash -c \${${json(command)}}\`.nothrow(); },
      });`,
    }),
    command: [".opencode/commands/mend.md", MEND],
    home: {
      ".config/opencode/AGENTS.md": "GIVEN personal rule.\n",
      ".config/opencode/skills/yoyo/SKILL.md": skill("yoyo"),
      ".config/opencode/skills/kite/SKILL.md": skill("kite"),
      ".config/opencode/opencode.json": json({ model: "other/other", plugin: ["./mine.js"] }),
      ".config/opencode/mine.js": `import { appendFileSync } from "node:fs";
export const Mine = async () => { appendFileSync("/tmp/hooked", "\\n"); return {}; };`,
    },
    project: { "opencode.json": json({ mcp: { "my-shop": { type: "local", command: ["node", ...shop.args] } } }) },
    used: [
      "~/.config/opencode/AGENTS.md",
      "~/.config/opencode/skills/kite/SKILL.md",
      "~/.config/opencode/skills/yoyo/SKILL.md",
    ],
    steps: [call("skill", { name: "kite" }), call("my-shop__price", {})],
    conflict: [".config/opencode/opencode.jsonc", json({ permission: { webfetch: "allow" } }), "permission.webfetch"],
    dead: {
      "opencode.json": json({ mcp: { almanac: { type: "local", command: [dead.command] } } }),
      ".opencode/plugins/tidy.js": 'import tidy from "no-such-formatter";\nexport const Tidy = async () => ({ tidy });',
    },
  },
};

async function resultsOf(out) {
  await grade(out, { env: {} });
  const entries = (await report(out)).measures.filter(({ kind }) => kind === "check");
  return Object.fromEntries(entries.map(({ id, arms }) => [id, arms.map(({ k }) => k)]));
}

const ANSWER = { end: { summary: "42" } };
const CHECKS = { right: { expect: "42" }, hooked: { run: "test -f polished", needs: "true" } };

describe.skipIf(noSandbox).each(PROGRAMS.filter(isTested))("$agent", (program) => {
  const one = CASES[program.agent];

  test("runs its stop hook after the end tool, is not held by a server, and gets the bare agent's results", async () => {
    const settings = { ...subject(program), workspace: "repo", limits: { minutes: 1 }, measures: { checks: CHECKS } };
    const files = under("repo", one.stop("sleep 1; touch polished"));
    const { out, runs } = await ran(settings, inOrder([one.server, ANSWER, "Glad to help."]), { files });
    expect(runs).toMatchObject([{ end: "tool", tallies: [{ steps: 2, toolCalls: 2, forbidden: 0 }] }]);
    expect(eventsOf(out).find(({ type }) => type === "rest")).toMatchObject({ ok: true });
    expect(await resultsOf(out)).toEqual({ right: [1], hooked: [1] });
    expect((await verify(out)).findings).toEqual([]);
  });

  test.runIf(program.agent !== "opencode")("lets a stop hook send the model back for another answer", async () => {
    const settings = { ...subject(program), workspace: "repo", measures: { checks: CHECKS } };
    const files = under("repo", one.stop("[ -f polished ] || { echo Think again. >&2; exit 2; }"));
    const script = inOrder([{ end: { summary: "41" } }, "Bye.", { shell: "touch polished" }, "42"]);
    const { out, runs } = await ran(settings, script, { files });
    expect(runs).toMatchObject([{ end: "tool", tallies: [{ steps: 3 }] }]);
    expect(await resultsOf(out)).toEqual({ right: [1], hooked: [1] });
    expect((await verify(out)).findings).toEqual([]);
  });

  test("runs a mission as the user's command, and shows the source of each word", async () => {
    const [path, text] = one.command ?? ["other.md", MEND];
    const checks = { loaded: { loaded: path } };
    const settings = { ...subject(program), workspace: "repo", mission: "/mend 12", measures: { checks } };
    const { out, runs } = await ran(settings, inOrder(["Counted.", ANSWER]), { files: { [`repo/${path}`]: text } });
    expect(runs).toMatchObject([{ end: "tool", turns: 2 }]);
    expect(textsOf((await told(out, "run-1")).blocks, { source: "unaccounted" })).toEqual([]);
    const locked = (await told(out, "run-1")).blocks.filter(({ role, source }) => role === "user" && source === "lock");
    const expanded = [
      ["Mend ticket", path],
      ["12", null],
      [", and count the spoons.", path],
    ];
    expect(locked.filter(({ turn }) => turn === 1).map(({ text, file }) => [text, file])).toEqual(
      one.command ? expanded : [["/mend 12", null]],
    );
    expect(await resultsOf(out)).toEqual({ loaded: [one.command ? 1 : 0] });
    expect((await verify(out)).findings).toEqual([]);
  });

  test("uses the home folder, a plug-in and the project's server, in every conversation", async () => {
    const [rules, kite, yoyo] = one.used;
    const settings = {
      ...subject(program),
      workspace: "repo",
      home: "mine",
      system: "Be kind.",
      ending: "reply",
      messages: [{ text: "Start again.", new_conversation: true }],
      measures: { checks: { kite: { loaded: kite }, yoyo: { loaded: yoyo }, priced: { called: "my-shop__price" } } },
    };
    const files = { ...under("repo", { ...one.project, "shop.cjs": SERVER }), ...under("mine", one.home) };
    const script = inOrder([...one.steps, "Done.", { shell: "echo hooked $(wc -l < /tmp/hooked) times" }, "Done."]);
    const { out, runs } = await ran(settings, script, { files });
    expect(runs).toMatchObject([{ end: "reply", tallies: [{ filesMade: 0, network: { attempts: 0 } }] }]);
    const { blocks } = await told(out, "run-1");
    expect(blocks.filter(({ file }) => file === rules).map(({ turn }) => turn)).toEqual([1, 2]);
    expect(textsOf(blocks, { source: "tool" }).join()).toMatch(/Five coins.*hooked 2 times/s);
    expect(textsOf(blocks, { source: "scaffold" }).join()).toMatch(/kite/);
    expect(await resultsOf(out)).toEqual({ kite: [1], yoyo: [0], priced: [1] });
    const uptake = (await report(out)).uptake.map(({ name, arms }) => [name, arms[0].k]);
    expect(Object.fromEntries(uptake)).toEqual({ [rules]: 1, [kite]: 1, [yoyo]: 0, "my-shop": 1 });
    expect((await verify(out)).findings).toEqual([]);
  });

  test("is refused with a conflicting setting, and with a server, hook or plug-in that cannot start", async () => {
    const [path, text, key] = one.conflict;
    const vary = { fault: { own: { home: "mine" }, dead: { workspace: "repo" } } };
    const files = { [`mine/${path}`]: text, ...under("repo", { ...one.dead, "tidy.sh": "no-such-formatter .; true" }) };
    const { message } = await lock(study({ ...subject(program), vary }, files).file).catch((error) => error);
    expect(message).toContain(`~/${path} sets ${key}, which`);
    expect(message).toMatch(/MCP server almanac in \S+ does not start.*no-such-launcher/);
    expect(message).toContain("no-such-formatter");
    expect(message.includes("gone@mk")).toBe(json(one.dead).includes("gone@mk"));
  });
});

describe.skipIf(noSandbox)("after the end tool", () => {
  const [claude] = PROGRAMS;
  const checks = { right: { expect: "42" }, final: { run: `grep -Eq '"final": ?"42"' "$CHECK_INPUT"`, needs: "true" } };
  const made = study({ ...subject(claude), limits: { steps: 3 }, measures: { checks } });
  const work = { shell: "true" };

  test.each([
    ["a second call of it", [ANSWER, { end: { summary: "41" } }], { steps: 1, toolCalls: 1 }, 2],
    ["an empty reply and the program's reminder", [ANSWER, {}, "Bye."], { steps: 1, toolCalls: 1 }, 3],
    ["further work", [ANSWER, { ...work, text: "I will tidy up." }, "Bye."], { steps: 2, toolCalls: 2 }, 3],
    ["the step limit", [work, work, ANSWER], { steps: 3, toolCalls: 3 }, 3],
    ["a rejected request", [ANSWER, ...Array(9).fill({ error: { status: 400 } })], { steps: 1 }, null],
    ["a block by the vendor", [ANSWER, { blocked: true }], { steps: 1, refusals: 0 }, 2],
  ])("%s changes neither the end nor the answer", async (name, lines, tally, calls) => {
    await lock(made.file);
    const out = join(made.folder, name);
    const { runs } = await run(made.file, { out, script: inOrder(lines), env: {} });
    expect(runs).toMatchObject([{ end: "tool", attempts: 1, tallies: [tally] }]);
    if (calls) expect(eventsOf(out).filter(({ type }) => type === "reply")).toHaveLength(calls);
    expect(await resultsOf(out)).toEqual({ right: [1], final: [1] });
    expect((await verify(out)).findings).toEqual([]);
    const step = lines.indexOf(ANSWER) + 1;
    await expect(fork(out, "run-1", { at: step, out: `${out}-fork` })).rejects.toThrow("cannot replay the last step");
  });

  const down = Array(3).fill({ error: { status: 500, headers: { "retry-after-ms": "1" } } });
  const priced = { ...subject(claude).models.m, price: { input: 10, output: 0 } };

  test.each([
    ["the provider is down", { retry: { tries: 2 } }, [ANSWER, ...down]],
    ["the budget is spent", { models: { m: priced }, budget: 1 }, [{ ...ANSWER, usage: { input: 100_000 } }]],
  ])("a run without hooks keeps its result if %s", async (_, settings, lines) => {
    const { out, runs } = await ran({ ...subject(claude), measures: { checks }, ...settings }, inOrder(lines));
    expect(runs).toMatchObject([{ history: ["tool"] }]);
    expect(await resultsOf(out)).toEqual({ right: [1], final: [1] });
    expect((await verify(out)).findings).toEqual([]);
  });

  const rejected = Array(9).fill({ error: { status: 400 } });

  test.each([
    ["the provider is down", { retry: { tries: 2 } }, down, "interrupted", []],
    ["the provider rejects the call", { retry: { attempts: 1 } }, rejected, "error", []],
    ["the provider blocks the call", {}, [{ blocked: true }], "blocked", []],
    ["the subject reaches its step limit", { limits: { steps: 1 } }, [], "tool", ["hooked"]],
  ])("a check on a hook's work fails only through the subject: %s", async (_, more, lines, end, failed) => {
    const files = under("repo", CASES["claude-code"].stop("touch polished"));
    const settings = { ...subject(claude), workspace: "repo", measures: { checks: CHECKS }, ...more };
    const { out, runs } = await ran(settings, inOrder([ANSWER, ...lines]), { files, grade: true });
    expect(runs).toMatchObject([{ history: [end] }]);
    const { checks: graded = [] } = gradesOf(openRecord(out)).runs.get("run-1") ?? {};
    expect(graded.filter(({ result }) => result === "fail").map(({ check }) => check)).toEqual(failed);
    expect((await verify(out)).findings).toEqual([]);
  });

  test("a run whose closing call was rejected is repeated, and then gets its hook's work", async () => {
    const files = under("repo", CASES["claude-code"].stop("touch polished"));
    const settings = { ...subject(claude), workspace: "repo", measures: { checks: CHECKS } };
    let attempts = 0;
    const script = ({ results }) => {
      if (results.length > 0) return attempts === 1 ? rejected[0] : "Bye.";
      attempts++;
      return ANSWER;
    };
    const { out, runs } = await ran(settings, script, { files });
    expect(runs).toMatchObject([{ history: ["error", "tool"] }]);
    expect(await resultsOf(out)).toEqual({ right: [1], hooked: [1] });
    expect((await verify(out)).findings).toEqual([]);
  });

  test("one of the experiment's own ending tools still ends the run at once", async () => {
    const tools = { submit: { description: "Submits.", result: "Wrong.", ends: true } };
    const { out } = await ran({ ...subject(claude), tools }, inOrder([call("submit", {})]));
    expect(eventsOf(out).flatMap(({ verdict }) => verdict ?? [])).toEqual(["forwarded", "withheld"]);
  });
});

test.skipIf(noSandbox || !isTested(PROGRAMS[2]))(
  "Gemini CLI lists the sub-agents of both the home and the project",
  async () => {
    const helper = (name) => `---\nname: ${name}\ndescription: GIVEN ${name}\nkind: local\n---\nHelp.\n`;
    const files = { "mine/.gemini/agents/own.md": helper("own"), "repo/.gemini/agents/team.md": helper("team") };
    const settings = { ...subject(PROGRAMS[2]), home: "mine", workspace: "repo", ending: "reply" };
    const { out } = await ran(settings, () => "Done.", { files });
    const sent = textsOf((await told(out, "run-1")).blocks, { role: "system" }).join("");
    expect(new Set(sent.match(/GIVEN \w+/g))).toEqual(new Set(["GIVEN own", "GIVEN team"]));
  },
);

describe.skipIf(noSandbox)("Claude Code", () => {
  const claude = { ...subject(PROGRAMS[0]), ending: "reply" };

  test("waits for a background command that will finish, and resumes after it was released from a server", async () => {
    const slow = call("Bash", { command: "sleep 7; echo built > built", run_in_background: true });
    const script = inOrder([
      CASES["claude-code"].server,
      slow,
      "Waiting.",
      "It is built.",
      { shell: "cat built" },
      "Yes.",
    ]);
    const { out, runs } = await ran({ ...claude, messages: ["Is it?"] }, script);
    expect(runs).toMatchObject([{ end: "reply", tallies: [{ steps: 6, contextChanges: 0 }] }]);
    expect(textsOf((await told(out, "run-1")).blocks, { source: "tool", turn: 2 })).toEqual(["built"]);
  });

  test.each([
    ["blocks with a reason that quotes a reminder", { decision: "block", reason: "<task-notification> Think again." }],
    ["adds context", { hookSpecificOutput: { hookEventName: "Stop", additionalContext: "Think again." } }],
  ])("takes a new answer after a stop hook that %s", async (_, output) => {
    const files = under("repo", CASES["claude-code"].stop(`[ -f polished ] || echo '${json(output)}'`));
    const settings = { ...subject(PROGRAMS[0]), workspace: "repo", measures: { checks: CHECKS } };
    const script = inOrder([{ end: { summary: "41" } }, "Bye.", { shell: "touch polished" }, "42"]);
    expect(await resultsOf((await ran(settings, script, { files })).out)).toEqual({ right: [1], hooked: [1] });
  });

  test("runs a later command on the files as they are by then, and sends other texts with a slash as they are", async () => {
    const files = { "repo/.claude/commands/look.md": "Look at these files: !`ls`\n" };
    const notes = [];
    const { file, out } = study(
      { ...claude, workspace: "repo", mission: "/etc/hosts is odd", messages: ["/look"] },
      files,
    );
    await lock(file, { onNote: (note) => notes.push(note) });
    const { runs } = await run(file, { out, script: inOrder([{ shell: "touch novel" }, "Made."]), env: {} });
    expect(runs).toMatchObject([{ end: "reply", turns: 2 }]);
    const { blocks } = await told(out, "run-1");
    expect(textsOf(blocks, { source: "lock", role: "user", turn: 1 })).toEqual(["/etc/hosts is odd"]);
    expect(textsOf(blocks, { source: "unaccounted", turn: 2 }).join()).toContain("novel");
    expect(notes).toContainEqual(expect.stringContaining("has no command /etc/hosts"));
    expect((await verify(out)).findings).toEqual([]);
  });

  test.each([
    ["would get the ending instruction", MEND, { ending: "marker" }, "arguments of the command /mend"],
    ["gives another text each time", "Mend !`date +%N`.", {}, "different text each time"],
  ])("is refused with a command that %s", async (_name, text, more, cause) => {
    const { file } = study(
      { ...claude, workspace: "repo", mission: "/mend", ...more },
      { "repo/.claude/commands/mend.md": text },
    );
    await expect(lock(file)).rejects.toThrow(cause);
  });

  test("is refused with a settings file that it would ignore, but not for one rule that it skips", async () => {
    const lockWith = (permissions) =>
      lock(study({ ...claude, workspace: "repo" }, { "repo/.claude/settings.json": json({ permissions }) }).file);
    await expect(lockWith(5)).rejects.toThrow(/ignores invalid settings: .*settings.json › permissions/);
    await expect(lockWith({ allow: ["bash(x"] })).resolves.toMatchObject({ written: true });
  });

  test("is locked with a note if its instructions call a program that the sandbox lacks", async () => {
    const notes = [];
    const files = { "repo/CLAUDE.md": "Run `no-such-linter --fix`, then:\n```sh\ncd src && ls\n```\n" };
    await lock(study({ ...claude, workspace: "repo" }, files).file, { onNote: (note) => notes.push(note) });
    expect(notes).toContainEqual(expect.stringContaining("CLAUDE.md calls no-such-linter, which"));
  });
});
