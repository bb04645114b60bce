// `init --from-git` on an invented repository, in real sandboxes.
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { init, lock, report, run, verify } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { arrived, everything, git, head, write } from "../support/git.ts";
import { scratch } from "../support/study.ts";

const GUIDE = "Keep every price in whole cents, and never in a floating-point number.\n";
const testOf = (name, ...cases) =>
  [
    `const { test } = require("node:test");\nconst assert = require("node:assert");`,
    `const lib = require("../src/${name}.js");`,
    ...cases.map(([title, body]) => `test(${JSON.stringify(title)}, () => { ${body} });`),
  ].join("\n");

function createShop() {
  const folder = join(scratch(), "my shop");

  git(join(folder, ".."), "init", "-q", "-b", "main", folder);
  const commit = (message, files, ...options) => {
    write(folder, files);
    git(folder, "add", "-A");
    git(folder, "commit", "-q", "-m", message, ...options);
    return head(folder);
  };
  commit("Start", {
    "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    "AGENTS.md": "An old version of the guide.\n",
    "docs/rules.md": "An old version of the rules.\n",
    "old-study/experiment.lock.json": '"An old version of the guide."',
    "old-study/instructions/GEMINI.md": "An old version of the guide.\n",
    "src/total.js": "exports.total = () => 0;\n",
    "src/dos.js": "exports.one = () => 0;\r\nexports.two = () => 2;\r\n",
    "src/tax.js": "exports.tax = () => 0;\n",
  });
  return { folder, commit };
}

describe("a repository with every kind of commit", () => {
  const ids = {};
  let result;
  let study;
  const read = (commit, path) =>
    readFileSync(join(study, "tasks", result.tasks.find((task) => task.commit === commit).id, path), "utf8");

  beforeAll(async () => {
    const { folder, commit } = createShop();
    // The name of this test changes with every trial, so it never passes twice.
    const flaky = "test('at ' + process.hrtime.bigint(), () => {});";
    ids.fix = commit("Add up the prices in a basket (#12)\n\nCloses #7\n\nCo-authored-by: Bo <bo@localhost>", {
      "src/total.js": "exports.total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
      "test/total.test.js": `${testOf("total", ["adds", "assert.equal(lib.total([1, 2]), 3)"], ["guard", "assert.equal(lib.total([]), 0)"])}\n${flaky}`,
      "CHANGELOG.md": "- The total of an empty basket is 0.\n",
    });
    ids.docs = commit("Explain", { "README.md": "A shop.\n" });
    ids.refactor = commit("Tidy up", {
      "src/tax.js": "exports.tax = () => 0 * 1;\n",
      "test/tax.test.js": testOf("tax", ["is zero", "assert.equal(lib.tax(), 0)"]),
    });
    ids.broken = commit("Charge tax", {
      "src/tax.js": "exports.tax = () => 1;\n",
      "test/tax.test.js": testOf("tax", ["is two", "assert.equal(lib.tax(), 2)"]),
    });
    ids.bot = commit("Bump", { "src/tax.js": "//\n", "test/tax.test.js": "" }, "--author=helper[bot] <b@localhost>");
    git(folder, "checkout", "-q", "-b", "feature");
    commit("Make the first number one, as in exports.uno = () => Math.sign(5)", {
      "src/dos.js":
        "exports.uno = () => Math.sign(5);\r\nexports.two = () => 2;\r\nexports.firstNumber = exports.uno;\r\n",
      "test/dos.test.js": testOf("dos", ["is one", "assert.equal(lib.firstNumber(), 1)"]),
    });
    git(folder, "checkout", "-q", "main");
    git(folder, "merge", "-q", "--no-ff", "-m", "Merge pull request #3 from ann/feature", "feature");
    ids.merge = head(folder);
    write(folder, {
      "AGENTS.md": "Follow @docs/rules.md and @README.md.\n",
      "docs/rules.md": GUIDE,
      ".gitignore": "CLAUDE.md\n",
    });
    symlinkSync("AGENTS.md", join(folder, "CLAUDE.md"));
    study = join(scratch(), "study");
    result = await init(study, { fromGit: folder, agent: "bare" });
  }, 240_000);

  test("only commits whose tests go from failing to passing become tasks, and the others have a reason", () => {
    expect(result.tasks.map(({ commit, fixedTests }) => [commit, fixedTests])).toEqual([
      [ids.merge, ["test > is one"]],
      [ids.fix, ["test > adds"]],
    ]);
    expect(result.skipped.map(({ reason }) => reason)).toEqual([
      "was made by a bot",
      "has tests that do not pass with its own fix",
      "has no test that fails without the fix",
      "changes no source file",
      "has no parent in this clone",
    ]);
    expect(result.skipped[1]).toMatchObject({ commit: ids.broken, detail: "test > is two failed" });
    expect([result.stopped, result.flakyTests.length]).toEqual(["history", 6]);
  });

  test("a mission has the authors' words and the names that the tests need, and a leak is flagged", () => {
    expect(read(ids.fix, "mission.md")).toBe("Add up the prices in a basket\n\n- The total of an empty basket is 0.\n");
    expect(read(ids.merge, "mission.md")).toMatch(/^Make the first number one.*\n\nUse these names: `firstNumber`.\n$/);
    expect(result.tasks.map(({ flags }) => flags.map(({ kind }) => kind))).toEqual([["unfair", "leak"], []]);
    expect(read(ids.merge, "task.yaml")).toContain("# The mission has code that only the fix adds");
  });

  test("one arm gets today's instructions, and the other can read no version of them and nothing of the fix", async () => {
    const file = join(study, "experiment.yaml");
    const workspaces = await Promise.all([0, 1, 2, 3].map((index) => arrived(file, index)));
    const has = (text) => workspaces.filter((folder) => everything(folder).includes(text)).length;
    expect([has(GUIDE.trim()), has("An old version"), has("firstNumber")]).toEqual([2, 0, 0]);
    expect(readdirSync(join(study, "instructions"))).toEqual(["AGENTS.md", "CLAUDE.md", "docs"]);
  });

  test("the study locks as it is, and a planted effect comes back", async () => {
    const { file } = result;
    const { checks, runs } = await lock(file);
    expect(runs).toBe(4);
    expect(checks.map(({ untouched, solved }) => [untouched.result, solved.result])).toEqual(
      Array(4).fill(["fail", "pass"]),
    );
    const script = ({ step, blocks }) => {
      const commit = blocks.some(({ text }) => text.includes("basket")) ? ids.fix : ids.merge;
      return step === 1 ? { shell: `if test -f CLAUDE.md; then\n${read(commit, "solution.sh")}fi` } : "Done.";
    };
    const out = join(scratch(), "record");
    await run(file, { out, script, grade: true });
    expect((await report(out)).measures[0].arms).toMatchObject([
      { arm: "with", k: 2, n: 2 },
      { arm: "without", k: 0, n: 2 },
    ]);
    expect((await verify(out)).findings).toEqual([]);
  }, 120_000);
});

test("a test command without a report is judged by its exit status, and the command prints the funnel", async () => {
  const { folder, commit } = createShop();
  const first = commit("Greet", { "hello.sh": "echo hello\n", "tests/run.sh": 'test "$(sh hello.sh)" = hello\n' });
  const second = commit("Greet louder", {
    "hello.sh": "echo HELLO\n",
    "tests/run.sh": 'test "$(sh hello.sh)" = HELLO\n',
  });
  const docs = commit("Explain \u001b[31m", { "README.md": "A shop.\n" });
  const study = join(scratch(), "study");
  const { stdout } = await cli(["init", study, "--from-git", folder, "--test", "sh tests/run.sh", "--count", "1"]);
  expect(stdout).toContain(`1 because the commit changes no source file\n    ${docs.slice(0, 7)}\n`);
  expect(stdout).toContain("The study compares codex with and without AGENTS.md.");
  expect(stdout).not.toContain(first.slice(0, 7));
  expect(readdirSync(join(study, "tasks"))).toEqual([`${second.slice(0, 7)}-greet-louder`]);
  const { measures } = parse(readFileSync(join(study, "experiment.yaml"), "utf8"));
  expect(measures.checks.tests).toEqual({ run: "sh tests/run.sh", restore: ["tests/"] });
}, 120_000);

test("bad input is refused with a remedy, and no file is written", async () => {
  const { folder } = createShop();
  const study = join(scratch(), "study");
  const refusals = [
    [{ fromGit: scratch() }, /not the root of a Git repository/],
    [{ fromGit: folder }, /Give the command with --test/],
    [{ fromGit: folder, test: "true" }, /No commit of .* makes a task.\n {2}1 commit: has no parent/],
    [{ fromGit: folder, since: "2026-02-30" }, /not a date/],
    [{ fromGit: folder, agent: "cursor" }, /Choose one of claude-code/],
    [{ fromGit: folder, example: "tasks" }, /either/],
    [{ count: 3 }, /--count has no effect/],
  ];
  for (const [options, message] of refusals) await expect(init(study, options)).rejects.toThrow(message);
  expect(readdirSync(study)).toEqual([]);
  await expect(init(folder, { fromGit: folder })).rejects.toThrow(/is not empty/);
});

test("commits that need older dependencies get their own install, which sees no source", async () => {
  const { folder, commit } = createShop();
  const step = (version, word) =>
    commit(`Say ${word}`, {
      "say.sh": `echo ${word}\n`,
      "tests/run.sh": `test "$(sh say.sh) $(cat installed)" = "${word} ${version}"\n`,
    });
  commit("Depend", { Gemfile: "old" });
  const ids = [step("old", "one"), step("old", "two")];
  commit("Upgrade", { Gemfile: "new" });
  ids.push(step("new", "three"));
  const study = join(scratch(), "study");
  const install = "test ! -e say.sh && cp Gemfile installed";
  const { tasks, file } = await init(study, { fromGit: folder, test: "sh tests/run.sh", install, agent: "bare" });
  expect(tasks.map(({ commit }) => commit)).toEqual(ids.toReversed());
  expect(readdirSync(join(study, "dependencies"))).toEqual([ids[1], ids[2]].map((id) => id.slice(0, 7)).sort());
  expect((await lock(file)).checks.map(({ solved }) => solved.result)).toEqual(Array(6).fill("pass"));
}, 120_000);

test("in a workspace, a member's tests run in its folder, and the agent's edits to them change no result", async () => {
  const { folder, commit } = createShop();
  const check = testOf("cart", ["counts", 'assert.equal(lib.size(), require(process.cwd() + "/test/size.json"))']);
  commit("Split", {
    "package.json": JSON.stringify({ scripts: { test: "pnpm -r test" } }),
    "cart/package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    "cart/src/cart.js": "exports.size = () => 0;\n",
    "cart/test/size.json": "2",
  });
  commit("Count the items", { "cart/src/cart.js": "exports.size = () => 2;\n", "cart/test/cart.test.js": check });
  const { file } = await init(join(scratch(), "study"), { fromGit: folder, agent: "bare", count: 1 });
  await lock(file);
  const shell =
    "if test -f AGENTS.md; then sed -i s/0/2/ cart/src/cart.js; rm -r cart/test; else echo 0 > cart/test/size.json; fi";
  const out = join(scratch(), "record");
  await run(file, { out, script: ({ step }) => (step === 1 ? { shell } : "Done."), grade: true });
  const { measures, methods } = await report(out);
  expect(measures[0].arms.map(({ arm, k }) => [arm, k])).toEqual([
    ["with", 1],
    ["without", 0],
  ]);
  expect(JSON.stringify(methods)).toContain("with test/ and *.test.* as given");
  expect((await verify(out)).findings).toEqual([]);
}, 120_000);
