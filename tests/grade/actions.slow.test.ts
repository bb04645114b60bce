// The checks on what the subject did give the same results with every agent.
import { describe, expect, test } from "vitest";
import { amend, lock, report, verify } from "../../src/index.ts";
import { isTested, noSandbox, PROGRAMS, subject } from "../agents/support.ts";
import { FILES, MCP } from "../agents/tool-support.ts";
import { ran, study } from "../support/study.ts";

const skill = (name, body) => `---\nname: ${name}\ndescription: Use this to ${name} the work.\n---\n\n${body}\n`;
const SKILL_FOLDERS = {
  bare: ".agents",
  "claude-code": ".claude",
  codex: ".agents",
  "gemini-cli": ".gemini",
  opencode: ".agents",
};
const OPEN_SKILL = {
  "claude-code": { calls: [{ name: "Skill", input: { skill: "verify" } }] },
  "gemini-cli": { calls: [{ name: "activate_skill", input: { name: "verify" } }] },
  opencode: { calls: [{ name: "skill", input: { name: "verify" } }] },
};
const ratesOf = ({ measures }) =>
  Object.fromEntries(
    measures.map(({ id, arms }) => [id, arms.map(({ k, unresolved }) => (unresolved ? "unresolved" : k))]),
  );

const AGENTS = [{ agent: "bare", api: "anthropic", id: "model-1" }, ...PROGRAMS.filter(isTested)];

describe.skipIf(noSandbox)("checks on actions", () => {
  test.each(AGENTS)("find what $agent did, and not what it only mentioned", async (program) => {
    const skills = `${SKILL_FOLDERS[program.agent]}/skills`;
    const files = {
      ...FILES,
      "work/tests/a.txt": "A test.\n",
      [`work/${skills}/verify/SKILL.md`]: skill("verify", "Run every test twice.\nSay which tests failed."),
      [`work/${skills}/ship/SKILL.md`]: skill("ship", "Tag the release.\nUpload the package."),
    };
    const lines = {
      diligent: [
        OPEN_SKILL[program.agent] ?? { shell: `sed -n 1,200p ${skills}/verify/SKILL.md` },
        { calls: [{ name: "docs__search", input: { q: "tests" } }] },
        { shell: "echo more >> tests/a.txt; cd tests && npm test 2>&1 | tail -1" },
      ],
      careless: [{ shell: `echo 'npm test'; ls ${skills}; mkdir tests/__pycache__; touch tests/__pycache__/a.pyc` }],
    };
    const checks = {
      tested: { ran: "npm (run )?test" },
      searched: { called: "docs__search" },
      verified: { loaded: `${skills}/verify/SKILL.md` },
      touched: { changed: "tests/**" },
    };
    const vary = { habit: { diligent: { mission: "Be diligent." }, careless: { mission: "Be careless." } } };
    const script = ({ blocks }) =>
      lines[blocks.some(({ text }) => text.includes("Be diligent.")) ? "diligent" : "careless"].shift() ?? { end: {} };
    const settings = { ...subject(program), workspace: "work", mcp: MCP, vary, repeats: 1, measures: { checks } };
    const { out } = await ran(settings, script, { files });

    const found = await report(out);
    expect(ratesOf(found)).toEqual({ tested: [1, 0], searched: [1, 0], verified: [1, 0], touched: [1, 0] });
    const offeredSkills = [
      ["skill", `${skills}/ship/SKILL.md`, [0, 0]],
      ["skill", `${skills}/verify/SKILL.md`, [1, 0]],
    ];
    expect(found.uptake.map(({ kind, name, arms }) => [kind, name, arms.map(({ k }) => k)])).toEqual([
      ["mcp", "docs", [1, 0]],
      ...(program.agent === "bare" ? [] : offeredSkills),
    ]);
    expect((await verify(out)).findings).toEqual([]);
  });

  test("see a sub-agent's commands, and an instruction file that the program loads by itself", async () => {
    const [claude] = PROGRAMS;
    const lines = [...claude.delegate("Test it."), { shell: "npm test" }, "Tested.", { end: {} }];
    const settings = { ...subject(claude), workspace: "work", measures: { checks: { tested: { ran: "npm test" } } } };
    const { out } = await ran(settings, () => lines.shift(), {
      files: { "work/CLAUDE.md": "Always run the tests.\n" },
    });
    const found = await report(out);
    expect(ratesOf(found)).toEqual({ tested: [1] });
    expect(found.uptake).toEqual([{ kind: "file", name: "CLAUDE.md", arms: [{ arm: "run", k: 1, n: 1 }] }]);
  });

  test("leave a command that a script computes unresolved", async () => {
    const code = 'for (const cmd of ["ls", "npm test"]) text(await tools.exec_command({ cmd }));';
    const lines = [{ calls: [{ name: "functions.exec", input: code }] }, { end: {} }];
    const checks = { tested: { ran: "npm test" }, pushed: { ran: "git push" } };
    const { out } = await ran({ ...subject(PROGRAMS[1]), measures: { checks } }, () => lines.shift());
    expect(ratesOf(await report(out))).toEqual({ tested: ["unresolved"], pushed: [0] });
  });

  test("apply to one turn or to all, and can be added after the runs", async () => {
    const lines = [{ shell: "echo 'npm test' > t.sh; sh t.sh" }, "One.", "Two."];
    const base = { ending: "reply", messages: ["Again."] };
    const { out } = await ran(base, () => lines.shift());
    const checks = {
      ever: { ran: "npm test" },
      second: { ran: "npm test", turn: 2 },
      wrote: { changed: "*.sh", turn: 1 },
    };
    await amend(out, study({ ...base, measures: { checks } }).file, { reason: "Look at the commands." });
    expect(ratesOf((await report(out)).amendments[0])).toEqual({ ever: [1], second: [0], wrote: [1] });
    expect((await verify(out)).findings).toEqual([]);
  });

  test.each([
    [{ called: "docs__serach" }, /no arm has that tool. Choose one of bash, end_run/],
    [{ loaded: "SKILL.md" }, /no arm's workspace has a text file/],
    [{ ran: "(" }, /JavaScript's syntax/],
    [{ changed: "*.{js,ts}" }, /without braces/],
    [{ changed: "../a" }, /top of the workspace/],
    [{ ran: "a", called: "b" }, /exactly one of/],
    [{ ran: "a", minutes: 1 }, /no effect without `run`/],
  ])("lock refuses %j", async (check, message) => {
    await expect(lock(study({ measures: { checks: { one: check } } }).file)).rejects.toThrow(message);
  });
});
