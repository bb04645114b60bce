// The rules of `init --from-git` that need no sandbox.
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { HostRepository } from "../../src/folders/git.ts";
import { walkHistory } from "../../src/mining/history.ts";
import { isRunnableTest, roleOf } from "../../src/mining/paths.ts";
import { assessTrials } from "../../src/mining/reliability.ts";
import { proposeEnvironment } from "../../src/mining/setups/propose.ts";
import { writeStatement } from "../../src/mining/statement.ts";
import { git, head, repository } from "../support/git.ts";
import { scratch } from "../support/study.ts";

test.each([
  ["src/cart.ts", "source"],
  ["src/shop/testing.py", "source"],
  ["src/contest.py", "source"],
  ["src/latest.js", "source"],
  ["src/abTest.js", "source"],
  ["src/api/spec/parse.ts", "source"],
  ["vitest.config.ts", "test"],
  ["src/cart.test.tsx", "test", true],
  ["cart_test.go", "test", true],
  ["tests/test_cart.py", "test", true],
  ["test/cart.js", "test", true],
  ["tests/conftest.py", "test"],
  ["tests/helpers.py", "test"],
  ["tests/fixtures/package.json", "test"],
  ["src/__snapshots__/cart.test.ts.snap", "test"],
  ["packages/cart/package.json", "manifest"],
  ["docs/conf.py", "prose"],
  ["packages/cart/.claude/hooks/stop.py", "instructions"],
  ["src/prices.json", "other"],
])("%s has the role %s", (path, role, isRunnable = false) => {
  expect([roleOf(path), role === "test" && isRunnableTest(path)]).toEqual([role, isRunnable]);
});

test.each([
  ["fix(cart): round down (#52)", "fix(cart): round down"],
  ["Round down, closes #5\n\nRefs https://github.com/a/b/issues/5", "Round down"],
  ["Undo the harm of 1a2b3c4d\r\n\r\nSigned-off-by: Bo <bo@localhost>", "Undo the harm of [reference]"],
  [
    "Accept https://example.org/a and call total(). {pr}`12` :issue:`3`",
    "Accept https://example.org/a and call total().",
  ],
  ["Totals above 10000000 are defaced", "Totals above 10000000 are defaced"],
  ["Merge branch 'x'", ""],
])("the message %j gives the statement %j", (message, statement) => {
  expect(writeStatement({ message }, [], [])).toBe(statement);
});

test("a merge of a long-lived branch is examined commit by commit, and any other merge as one change", () => {
  const folder = repository(join(scratch(), "shop"), { a: "1" });
  const commit = (message) => git(folder, "commit", "-q", "--allow-empty", "-m", message);
  git(folder, "checkout", "-q", "-b", "release");
  commit("Prepare");
  git(folder, "checkout", "-q", "-b", "topic");
  commit("Fix");
  for (const [into, from] of [
    ["release", "topic"],
    ["trunk", "release"],
  ]) {
    git(folder, "checkout", "-q", into);
    git(folder, "merge", "-q", "--no-ff", "-m", `Take ${from}`, from);
  }
  const entries = [...walkHistory(new HostRepository(folder, "shop"), [head(folder)], 100, 0)];
  expect(entries.map(({ commit, isSync }) => [commit.message.trim(), isSync])).toEqual([
    ["Take release", true],
    ["Take topic", false],
    ["Prepare", false],
    ["Step 1", false],
  ]);
});

test("a test counts as fixed only if it never passed before the fix and always passed after it", () => {
  const status = fc.constantFrom("passed", "failed", "skipped", undefined);
  const trial = fc.tuple(status, status).map((statuses) => ({
    evidence: { code: 1, output: "" },
    tests: new Map([["other", "failed"], ...statuses.flatMap((one, index) => (one ? [[`t${index}`, one]] : []))]),
  }));
  const trials = fc.array(trial, { minLength: 1, maxLength: 3 });
  const property = fc.property(trials, trials, (before, after) => {
    const passes =
      (name) =>
      ({ tests }) =>
        tests.get(name) === "passed";
    const wanted = ["t0", "t1"].filter((name) => !before.some(passes(name)) && after.every(passes(name)));
    expect(assessTrials(before, after).fixed ?? []).toEqual(wanted);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("a fix that only removes randomness makes no task, although one test failed every time without it", () => {
  const trial = (lucky, other) => ({
    evidence: { code: 1, output: "" },
    tests: new Map(Object.entries({ lucky, other })),
  });
  const before = Array.from({ length: 10 }, (_, index) => trial(index % 2 ? "passed" : "failed", "failed"));
  const after = Array(10).fill(trial("passed", "passed"));
  expect(assessTrials(before.slice(0, 3), after.slice(0, 3))).toMatchObject({ isSettled: false });
  expect(assessTrials(before, after)).toEqual({ reason: "has tests that pass by chance without the fix" });
  const alsoAfter = [...after.slice(0, 3), trial("failed", "passed")];
  expect(assessTrials(before.slice(0, 4), alsoAfter)).toMatchObject({
    fixed: ["other"],
    flaky: ["lucky"],
    isSettled: true,
  });
});

const json = JSON.stringify;
const vitest = {
  "package.json": json({ scripts: { prepare: "tsc" }, devDependencies: { vitest: "4" } }),
  "a.test.ts": "",
};
const python = { "tests/test_a.py": "", "src/shop/__init__.py": '__version__ = "1.2"\nSECRET_FIX = 1\n' };

test.each([
  [{ ...vitest, "package-lock.json": "{}" }, "npm ci", "vitest run"],
  [{ ...vitest, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "vitest run"],
  [{ ...vitest, "bun.lock": "" }, "bun install --frozen-lockfile", "vitest run"],
  [{ ...vitest, "yarn.lock": "#\n__metadata:\n" }, "yarn install --immutable", "vitest run"],
  [{ ...vitest, "package.json": `\ufeff${json({ devDependencies: { jest: "30" } })}` }, "jest-junit@16", "jest"],
  [
    {
      "a.test.ts": "",
      "package.json": json({ scripts: { test: "node --import tsx --test" }, dependencies: { tsx: "4" } }),
    },
    " --no-package-lock",
    "node --import tsx --test",
  ],
  [
    { ...python, ...vitest, "tests/test_b.py": "", "requirements.txt": "" },
    "pip install -r requirements.txt pytest",
    "pytest",
  ],
  [
    { ...python, "pyproject.toml": "[project.optional-dependencies]\ntest = []" },
    "pip install -e '.[test]' pytest",
    "pytest",
  ],
  [{ ...python, "pyproject.toml": "[dependency-groups]\ntests = []", "uv.lock": "" }, "--group tests", "pytest"],
])("the commands for %j end with %j and %j, and the install sees no code", (files, install, plain) => {
  const folder = repository(join(scratch(), "shop"), files);
  const environment = proposeEnvironment(new HostRepository(folder, "shop"), head(folder), {});
  expect([environment.install.at(-1).slice(-install.length), environment.runner.plain]).toEqual([install, plain]);
  if (plain === "pytest")
    expect(environment.manifests.map(({ content }) => content).join()).toContain('__version__ = "1.2"');
  const seen = environment.manifests.filter(({ path }) => plain !== "pytest" || path !== "package.json");
  expect(seen.map(({ content }) => content).join()).not.toMatch(/SECRET_FIX|prepare/);
});

test("the variables of the test script are kept, and npm's downloads unless they hold the project's own release", () => {
  const manifest = {
    name: "shop",
    scripts: { test: "cross-env TZ=UTC NODE_OPTIONS='--a --b' jest" },
    dependencies: { jest: "30" },
  };
  const propose = (name) => {
    const lock = json({ packages: { [`node_modules/${name}`]: { integrity: "sha512-0" } } });
    const folder = repository(join(scratch(), "shop"), {
      "a.test.js": "",
      "package.json": json(manifest),
      "package-lock.json": lock,
    });
    return proposeEnvironment(new HostRepository(folder, "shop"), head(folder), {});
  };
  expect(propose("jest").runner.command).toMatch(/^TZ=UTC NODE_OPTIONS='--a --b' JEST/);
  expect(["jest", "shop"].map((name) => "npm_config_cache" in propose(name).env)).toEqual([true, false]);
});
