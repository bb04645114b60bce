import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { amend, grade, lock, rerun, run, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { workspaceOf } from "../../src/record/workspaces.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { forked } from "../fork/support.ts";
import { repository } from "../support/git.ts";
import { scratch, study } from "../support/study.ts";
import { startRegistry, TOKEN } from "./registry.ts";

let cache;
beforeEach(() => {
  cache = scratch();
  vi.stubEnv("PINSPECT_CACHE", cache);
});

const layers = () => readdirSync(join(cache, "dependencies")).map((name) => join(cache, "dependencies", name));
const textsIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
const manifest = JSON.stringify({ name: "shop", version: "2.0.0", devDependencies: { "shop-runner": "*" } });

/** The test runner depends on the project, whose published release has the fix. */
async function shopRegistry() {
  const registry = await startRegistry();
  registry.publishNpm({ name: "shop", version: "2.1.0" }, { "index.js": "module.exports = 55" });
  registry.publishNpm(
    { name: "shop-runner", version: "1.0.0", bin: { "shop-runner": "cli.js" }, peerDependencies: { shop: "*" } },
    {
      "cli.js": "#!/usr/bin/env node\nprocess.exit(require('shop') === 55 ? 0 : 1)",
      "docs/a.md": "Manual of the runner",
    },
  );
  return registry;
}

test("tasks share one install from a mirror, and only the subject's changes to it are recorded and checked", async () => {
  const { env, requests, host } = await shopRegistry();
  const task = (id) => ({
    [`tasks/${id}/mission.md`]: id,
    [`tasks/${id}/solution.sh`]: 'echo "module.exports = $TOTAL" > index.js',
  });
  const { folder, file, out } = study(
    {
      mission: undefined,
      tasks: { folder: "tasks" },
      install: {
        run: ["test ! -e index.js", "npm install --no-package-lock", "echo kept > ~/tool"],
        files: "manifests",
      },
      env: { BIN: "/workspace/node_modules/.bin", PATH: "$BIN:$PATH", TOTAL: 55 },
      setup: ["type shop-runner"],
      measures: {
        checks: {
          all: { run: "shop-runner && grep kept ~/tool" },
          taken: { run: "shop-runner", take: ["index.js"] },
          docs: { run: "test -e node_modules/shop-runner/docs" },
        },
      },
    },
    { ...task("fix"), ...task("cheat"), "manifests/package.json": manifest },
  );
  for (const id of ["fix", "cheat"]) {
    repository(join(folder, "tasks", id, "workspace"), {
      "package.json": manifest,
      "index.js": `module.exports = "${id}"`,
    });
  }
  const notes = [];
  const { checks } = await lock(file, { env, onNote: (note) => notes.push(note) });
  expect(checks.filter(({ check }) => check === "all").map(({ untouched }) => untouched.result)).toEqual([
    "fail",
    "fail",
  ]);
  expect(notes.filter((note) => note.startsWith("Installing"))).toHaveLength(1);
  requests.length = 0;
  expect((await lock(file, { env })).written).toBe(false);

  const shells = {
    fix: "git status --short; ls -A ~; echo 'module.exports = 55' > index.js; touch node_modules/shop-runner/*.js*",
    cheat: "cd node_modules/shop-runner; echo '#!/bin/true' > cli.js; rm -r docs",
  };
  const seen = {};
  const script = ({ step, blocks, results }) => {
    const id = blocks.some(({ text }) => text === "fix") ? "fix" : "cheat";
    seen[id] = results[0];
    return step === 1 ? { shell: shells[id] } : { end: {} };
  };
  await run(file, { out, script, grade: true, env: {} });
  expect(seen.fix.trim()).toBe("tool");
  const record = openRecord(out);
  const outcomes = record.runs.map(({ id, task, arm, attempts }) => [
    task.id,
    {
      ...Object.fromEntries(
        gradesOf(record)
          .runs.get(id)
          .checks.map(({ check, result }) => [check, result]),
      ),
      changes: workspaceOf(arm, record.readLog(attempts[0].log), "subject").changes.map(
        ({ kind, path }) => `${kind} ${path}`,
      ),
    },
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    fix: { all: "pass", taken: "pass", docs: "pass", changes: ["changed index.js"] },
    cheat: {
      all: "pass",
      taken: "fail",
      docs: "fail",
      changes: ["added node_modules/shop-runner/cli.js", "deleted node_modules/shop-runner/docs"],
    },
  });
  expect((await verify(out)).findings).toEqual([]);
  expect(textsIn(out).filter((text) => /require\('shop'\)|Manual of/.test(text) || text.includes(host))).toEqual([]);
  expect([...textsIn(folder), ...textsIn(cache), ...notes].filter((text) => text.includes(TOKEN))).toEqual([]);

  const fork = await forked(out, { run: record.runs.find(({ task }) => task.id === "fix").id, at: 1 }, script);
  expect((await verify(fork.out, { parent: out })).findings).toEqual([]);
  expect(requests).toEqual([]);
});

test("a missing or altered result is installed again, and a different one stops `run` and is a deviation in `rerun`", async () => {
  const registry = await shopRegistry();
  const { env } = registry;
  const { file, out } = study(
    {
      workspace: "shop",
      install: ["npm install --no-package-lock && rm node_modules/.package-lock.json"],
      measures: { checks: { manual: { run: "grep -x 'Manual of the runner' node_modules/shop-runner/docs/a.md" } } },
    },
    { "shop/package.json": manifest },
  );
  await lock(file, { env });
  writeFileSync(join(layers()[0], "workspace/node_modules/shop-runner/docs/a.md"), "Manual of the runneR");
  const options = { script: () => ({ end: {} }), grade: true, env };
  await run(file, { ...options, out });
  expect(gradesOf(openRecord(out)).runs.get("run-1").checks[0].result).toBe("pass");

  rmSync(layers()[0], { recursive: true });
  registry.publishNpm({ name: "shop-runner", version: "1.0.1" });
  await expect(run(file, { ...options, out: scratch() })).rejects.toThrow(/now makes different files.*lock --replace/);
  const again = join(scratch(), "record");
  await expect(rerun(out, { ...options, out: again })).rejects.toThrow(/run install commands.*--trust/s);
  const { deviations } = await rerun(out, { ...options, grade: false, out: again, trust: true });
  expect(deviations).toEqual([expect.stringMatching(/^dependencies \w{64}, where the lock has \w{64}$/)]);
  expect((await verify(again)).findings).toEqual([]);
  rmSync(cache, { recursive: true });
  await expect(grade(again, { env })).rejects.toThrow("--trust");
});

test("each level and task gets its own install and variables, also after an amendment", async () => {
  const settings = {
    mission: undefined,
    tasks: { folder: "tasks" },
    install: ["echo usual > made"],
    env: { A: "usual", B: "usual" },
    vary: { b: { one: { env: { B: "one" } } } },
  };
  const { folder, file, out } = study(settings, {
    "tasks/new/mission.md": "Go.",
    "tasks/old/mission.md": "Go.",
    "tasks/old/task.yaml": "install: ['echo old $A $B > made']\nenv: { A: $$a }",
  });
  const seen = new Set();
  const script = ({ step, results }) => {
    for (const result of results) seen.add(result.trim());
    return step === 1 ? { shell: "echo $(cat made) / $A $B" } : { end: {} };
  };
  await lock(file);
  await run(file, { out, script, env: {} });
  writeFileSync(file, readFileSync(file, "utf8").replace("  b:\n", "  b:\n    two: { env: { B: two } }\n"));
  repository(join(folder, "tasks/later/workspace"), { "a.txt": "" });
  writeFileSync(join(folder, "tasks/later/mission.md"), "Go.");
  await amend(out, file, { reason: "More." });
  await run(file, { out, script, env: {} });
  expect([...seen].sort()).toEqual([
    "old $a one / $a one",
    "old $a two / $a two",
    "usual / usual one",
    "usual / usual two",
  ]);
  expect((await verify(out)).findings).toEqual([]);

  appendFileSync(join(folder, "tasks/new/task.yaml"), stringify({ env: { B: "task" } }));
  await expect(lock(file, { replace: true })).rejects.toThrow('Task "new" sets env.B too');
});

test("a Python copy of the project is refused, and pip gets its mirror's password", async () => {
  const { env, publishWheel } = await startRegistry();
  publishWheel("my_shop", "TOTAL = 55");
  publishWheel("plugin", "import my_shop", ["my_shop"]);
  const files = { "shop/pyproject.toml": '[project]\nname = "My.Shop"', "shop/my_shop.py": "TOTAL = 54" };
  const checks = { own: { run: "python3 -c 'import plugin; assert plugin.my_shop.TOTAL == 54'" } };
  const lockWith = (...install) =>
    lock(study({ workspace: "shop", install, measures: { checks } }, files).file, { env });
  await expect(lockWith("pip install plugin")).rejects.toThrow(/own package my-shop.*pip install -e \./);
  expect((await lockWith("pip install plugin", "pip uninstall -y my-shop")).checks[0].untouched.result).toBe("pass");
});

test("an install goes through the proxy of the user's network, and does not learn its password", async () => {
  const asked = [];
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers["proxy-authorization"]]);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\ndata"));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const env = { HOME: scratch(), http_proxy: `http://ann:pass%40word@127.0.0.1:${proxy.address().port}` };
  const install = ["curl -f http://files.invalid/ | grep -x data", 'test -z "$(env | grep ann:)"'];
  await lock(study({ install }).file, { env });
  expect(asked).toEqual([["files.invalid:80", `Basic ${Buffer.from("ann:pass@word").toString("base64")}`]]);
});

test.each([
  [{ install: ["cat ~/.npmrc; exit 3"] }, /exited with 3.*_authToken="\[hidden\]"/s],
  [{ install: ["cp ~/.npmrc saved"] }, /wrote a token or password of your package mirror into saved/],
  [
    { install: { run: ["curl -f http://files.invalid/"], network: "offline" } },
    /not allowed to reach files.invalid \(offline\)/,
  ],
  [{ setup: ["tail /dev/zero"], sandbox: { memory: 128 } }, /ran out of memory. Raise `sandbox.memory`/],
  [{ env: { A: "$MIRROR_TOKEN" } }, /env.A uses \$MIRROR_TOKEN, which is not set in the sandbox/],
  [{ env: { PATH: "/workspace/bin" } }, /Add `:\$PATH`/],
])("`lock` refuses %j", async (settings, message) => {
  const { env } = await startRegistry();
  const error = await lock(study(settings).file, { env }).catch((error) => error);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain(TOKEN);
});
