// Reading Harbor tasks, and their rewards. No sandbox is started.
import fc from "fast-check";
import { expect, test } from "vitest";
import { readExperiment } from "../../src/experiment/read.ts";
import { armsOnTasks, checksOn } from "../../src/format/on-task.ts";
import { rewardIn } from "../../src/judging/reward.ts";
import { FROM, harborTask, onTasks } from "../support/harbor.ts";
import { study } from "../support/study.ts";

const planned = (settings, files) => readExperiment(study(settings, files).file).plan();
const refusal = (settings, files) => {
  try {
    planned(settings, files);
  } catch (error) {
    return error.message;
  }
  throw new Error("it was not refused");
};

test("a task gives its mission, image, limits and verifier", () => {
  const files = {
    ...harborTask("built", {
      "instruction.md": "\ufeff<!-- Canary 12 -->\r\n# a canary\r\n\r\n# Title\r\nKeep {{this}}.\r\n",
      "task.toml": `[agent]\ntimeout_sec = 90.0\n[verifier]\ntimeout_sec = 30\nenv = { WANT = "x" }
        [environment]\nmemory = "1.5G"\nstorage_mb = 300\nworkdir = "/srv"\n[environment.env]\nA = "b"\n[metadata]\nany = [1]`,
      "environment/data.txt": "1",
    }),
    ...harborTask("pulled", {
      "task.toml": '[environment]\ndocker_image = "some/image:1"\nallow_internet = false',
      "environment/Dockerfile": null,
      "environment/data.txt": "1",
    }),
  };
  const analysis = { primary: { measure: "reward", compare: "system" } };
  const plan = planned(onTasks({}, { vary: { system: { a: { system: "A" }, b: {} } }, analysis }), files);
  const [built, pulled] = armsOnTasks(plan).map(({ subject }) => subject);
  expect(built).toMatchObject({
    mission: "# Title\nKeep {{this}}.\n",
    workspace: [],
    network: { mode: "offline" },
    limits: { minutes: 1.5 },
    sandbox: {
      memory: 1536,
      disk: 300,
      root: { workdir: "/srv", env: { A: "b" } },
      context: [{ path: "Dockerfile" }, { path: "data.txt" }],
    },
  });
  expect(pulled).toMatchObject({
    workspace: [{ path: "data.txt" }],
    limits: { minutes: 60 },
    sandbox: { image: "some/image:1", dockerfile: null, memory: 2048, root: { workdir: null } },
  });
  expect(plan.tasks.map((task) => checksOn(plan.measures, { arm: plan.arms[0], task }))).toMatchObject([
    [{ id: "reward", type: "number", minutes: 0.5, files: [{ path: "test.sh" }], verifier: { env: { WANT: "x" } } }],
    [{ id: "reward", minutes: 10 }],
  ]);
  expect(refusal(onTasks({}, { network: "open" }), files)).toMatch(
    /pulled: asks for no-network.*except: \["pulled"\]/s,
  );
  expect(refusal(onTasks({}, { sandbox: { engine: "bubblewrap" } }), files)).toMatch(/bubblewrap cannot give root/);
  expect(refusal(onTasks({}, { measures: { checks: { reward: { run: "true" } } } }), files)).toMatch(/is already used/);
  expect(refusal(onTasks(), { ...files, "tasks/plain/mission.md": "Go." })).toMatch(/plain has no task.toml/);
});

const toml = (text) => ({ "task.toml": text });
const script = (text) => ({ "tests/test.sh": text });
const UNSUPPORTED = {
  compose: [{ "environment/docker-compose.yaml": "services: {}" }, "needs Docker Compose"],
  gpu: [toml("[environment]\ngpus = 1"), "needs a GPU"],
  windows: [toml('[environment]\nos = "windows"'), "needs Windows"],
  host: [toml(`[verifier.env]\nKEY = "\${KEY}"`), "takes variables from the host"],
  mcp: [toml('[[environment.mcp_servers]]\nname = "a"'), "needs MCP servers"],
  steps: [toml('[[steps]]\nname = "a"'), "has steps"],
  separate: [toml('[verifier]\nenvironment_mode = "separate"'), "has a separate verifier"],
  broken: [toml("[environment"), "cannot be read"],
  typed: [toml('[agent]\ntimeout_sec = "soon"'), "cannot be read (agent.timeout_sec"],
  user: [{ "environment/Dockerfile": `${FROM}USER app` }, "runs as a user other than root"],
  entry: [{ "environment/Dockerfile": `${FROM}ENTRYPOINT ["/start"]` }, "has an ENTRYPOINT"],
  secret: [{ "environment/.env": "A=1" }, "contains the credential file .env"],
  untested: [{ "tests/test.sh": null }, "has no tests/test.sh"],
  service: [{ "tests/a.py": 'requests.get("http://localhost:80")' }, "has a verifier that looks for a running service"],
  download: [script("X=1 apt-get -qq \\\n install -y curl"), "has a verifier that downloads"],
};

test("one message names every task that cannot be run, and how to leave them out", () => {
  const files = Object.assign(
    harborTask("fine", script("# pip install pytest\npip install --no-index ./a\n")),
    harborTask("too"),
    ...Object.entries(UNSUPPORTED).map(([id, [own]]) => harborTask(id, own)),
  );
  const message = refusal(onTasks(), files);
  expect(message).toMatch(/15 tasks cannot be run.*skip_unsupported: true/s);
  for (const [id, [, reason]] of Object.entries(UNSUPPORTED)) expect(message).toContain(`  ${id}: ${reason}`);

  const ids = (choice) => planned(onTasks(choice), files).tasks.map(({ id }) => id);
  expect(ids({ skip_unsupported: true, sample: 2 })).toEqual(["fine", "too"]);
  expect(ids({ skip_unsupported: true, except: ["too"], include: [".env"] })).toEqual(["fine", "secret"]);
  expect(ids({ only: ["too"] })).toEqual(["too"]);
  expect(refusal(onTasks({ except: ["to"] }), files)).toMatch(/"to" is not a task/);
});

test.each([
  "curl -LsSf https://example.org/install.sh | sh",
  "cd /tests && python3 -m pip install pytest",
  "uvx --with pytest pytest",
  "if true; then npm ci\nfi",
])("the verifier %j downloads", (line) => {
  expect(refusal(onTasks(), harborTask("a", script(`${line}\n`)))).toMatch(/a: has a verifier that downloads/);
});

test("an ordinary Dockerfile has a context, which a task's own image does not inherit", () => {
  const files = {
    "image/a.txt": "a",
    "tasks/one/mission.md": "Go.",
    "tasks/two/mission.md": "Go.",
    "tasks/two/task.yaml": "sandbox: { dockerfile: FROM b, context: own }",
    "tasks/two/own/b.txt": "b",
    "tasks/zero/mission.md": "Go.",
    "tasks/zero/task.yaml": "sandbox: { dockerfile: FROM c }",
  };
  const plan = planned(onTasks({}, { sandbox: { dockerfile: "FROM a", context: "image" } }), files);
  expect(armsOnTasks(plan).map(({ subject }) => subject.sandbox.context.map(({ path }) => path))).toEqual([
    ["a.txt"],
    ["b.txt"],
    [],
  ]);
  expect(refusal({ sandbox: { context: "image" } }, files)).toMatch(/no effect without `dockerfile`/);
});

test("a reward is one finite number, or else an error", () => {
  const [txt, json] = ["reward.txt", "reward.json"].map((file) => (text) => rewardIn({ file, text }));
  const same = (n) => [txt(` ${n}\r\n`), json(`{"score":${n}}`), json(`{"a":7,"reward":${n}}`)].every((is) => is === n);
  fc.assert(fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), same), { seed: 1 });
  const bad = [
    ...["", " \n", "nan", "inf", "1e999", "pass", "0\n1"].map(txt),
    ...["", "1", "{}", '{"reward":"1"}', '{"reward":1e999}', '{"reward":NaN}', '{"a":1,"b":1}'].map(json),
  ];
  expect(bad.filter((one) => typeof one !== "string")).toEqual([]);
});
