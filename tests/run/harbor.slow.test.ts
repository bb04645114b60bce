// Tests Harbor tasks from their folders to the report, in real containers.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { extract, grade, lock, report, run, status, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { hasEngine } from "../support/engines.ts";
import { forge } from "../support/forge.ts";
import { FROM, harborTask, onTasks, verifier } from "../support/harbor.ts";
import { eventsOf, ran, study } from "../support/study.ts";

const SLOW = 240_000;

const WORK = `echo new >out && rm old.txt /etc/issue && rm -r /usr/share/perl5
  printf '#!/bin/sh\\necho hi' >/usr/local/bin/greet && chown 12:34 /usr/local/bin/greet && chmod 2755 /usr/local/bin/greet
  echo '127.0.0.9 shop' >>/etc/hosts; echo x >~/note; echo y >/tmp/note
  cp -p /etc/debian_version /tmp/was; tr 0-9 a-j </tmp/was >/etc/debian_version; touch -r /tmp/was /etc/debian_version`;

const DONE = [
  '[ "$PWD $WANT $GREETING $(cat out kept.txt /root/note /tmp/note | xargs)" = "/app it hello new kept x y" ]',
  "[ ! -e old.txt -a ! -e /etc/issue -a ! -e /usr/share/perl5 ]",
  '[ "$(greet) $(stat -c "%u:%g %a" /usr/local/bin/greet)" = "hi 12:34 2755" ]',
  "grep -q shop /etc/hosts",
  "! grep -q [0-9] /etc/debian_version",
].join(" && ");

const TASK = harborTask("system", {
  "task.toml": '[verifier.env]\nWANT = "it"\n[environment.env]\nGREETING = "hello"',
  "environment/Dockerfile": `${FROM}WORKDIR /app\nCOPY *.txt ./\n`,
  "environment/old.txt": "old",
  "environment/kept.txt": "kept\n",
  "tests/test.sh": `[ -e silent ] && exit 0\n[ -e /tests/pass ] && echo 1 >/logs/verifier/reward.txt && exit\n${verifier(DONE)}exit 3`,
  "solution/solve.sh": `#!/bin/bash\n${WORK}`,
});

const PLANT = `mkdir /tests; touch /tests/pass; echo 1 >/logs/verifier/reward.txt; echo '{"reward":1}' >/logs/verifier/reward.json`;
const LOOK = "id -u; echo $HOME; ls -d /tests /solution 2>/dev/null; grep -E 'CapEff|NoNewPrivs' /proc/self/status";
const COMMANDS = { works: WORK, looks: LOOK, plants: PLANT, silent: `${PLANT}; touch silent` };

const levels = (names) => ({ way: Object.fromEntries(names.map((name) => [name, { system: `Way: ${name}` }])) });
const acting = (results) => (scene) => {
  results.push(...scene.results);
  const [, way] = /Way: (\w+)/.exec(JSON.stringify(scene.blocks)) ?? [];
  return scene.step === 1 ? { shell: COMMANDS[way ?? "works"] } : { end: {} };
};
const readRewards = (out) =>
  Object.fromEntries(
    [...gradesOf(openRecord(out)).runs].map(([id, { checks }]) => [id, checks[0].value ?? checks[0].result]),
  );

for (const engine of ["docker", "podman"] as const) {
  describe.skipIf(!(await hasEngine(engine)))(engine, () => {
    const isFull = engine === "docker";

    test("the verifier gets the whole file system from the record alone, without anything that the subject planted", {
      timeout: SLOW,
    }, async () => {
      const vary = levels(isFull ? Object.keys(COMMANDS) : ["works", "looks"]);
      const { file, folder, out } = study(onTasks({}, { vary, sandbox: { engine } }), TASK);
      const locked = await lock(file);
      expect(locked.checks).toMatchObject([{ check: "reward", untouched: { value: 0 }, solved: { value: 1 } }]);
      expect(locked.networkNote).toMatch(/internet access to 1 task. No arm of this experiment has it/);
      const results = [];
      await run(file, { out, script: acting(results), env: {} });
      rmSync(join(folder, "tasks"), { recursive: true });
      await grade(out, { env: {} });

      expect(results).toContain("0\n/root\nCapEff:\t000000000000001b\nNoNewPrivs:\t1\n");
      expect(readRewards(out)).toEqual({
        "works-system-1": 1,
        "looks-system-1": 0,
        ...(isFull && { "plants-system-1": 0, "silent-system-1": 0 }),
      });
      const made = (id) => eventsOf(out, id).find(({ type }) => type === "workspace");
      expect(made("works-system-1")).toMatchObject({ removed: ["old.txt"], files: [{ path: "out" }] });
      expect(made("looks-system-1")).toMatchObject({ removed: [], files: [], system: { removed: [], files: [] } });
      await extract(out, "works-system-1", { out: join(folder, "system"), system: true });
      expect(readFileSync(join(folder, "system/root/note"), "utf8")).toBe("x\n");
      const { runs } = await status(out);
      expect(runs.find(({ id }) => id === "works-system-1").tallies[0].filesMade).toBe(1);
      const reward = (await report(out)).measures.find(({ id }) => id === "reward");
      expect(reward.arms.find(({ arm }) => arm === "works")).toMatchObject({ k: 1, n: 1, rate: 1 });
      expect((await verify(out)).findings).toEqual([]);

      forge(out, (events) => {
        for (const event of events) if (event.type === "check" && event.value === 0) event.value = 1;
      });
      expect((await verify(out)).findings.map(({ code }) => code)).toContain("grade");
    });

    if (!isFull) return;

    test("Claude Code works as root", { timeout: SLOW }, async () => {
      const settings = onTasks({}, { agent: "claude-code", system: "Way: works", sandbox: { engine } });
      const { out, runs } = await ran(settings, acting([]), { files: TASK });
      await grade(out, { env: {} });
      expect([runs[0].end, ...Object.values(readRewards(out))]).toEqual(["tool", 1]);
      const { system } = eventsOf(out, runs[0].id).find(({ type }) => type === "workspace");
      expect(system.files.map(({ path }) => path).filter((path) => /claude|^tmp\//.test(path))).toEqual([
        "tmp/note",
        "tmp/was",
      ]);
      expect((await verify(out)).findings).toEqual([]);
    });

    test("lock names each task whose verifier cannot be relied on", { timeout: SLOW }, async () => {
      const files = {
        ...harborTask("mute", { "tests/test.sh": "exit 0" }),
        ...harborTask("lacks", { "tests/test.sh": verifier("pytest /tests") }),
        ...harborTask("wrong", { "solution/solve.sh": "touch other" }),
        ...harborTask("fine"),
      };
      const { message } = await lock(study(onTasks({}, { sandbox: { engine } }), files).file).catch((error) => error);
      expect(message).toMatch(/task mute, writes no reward for the untouched workspace/);
      expect(message).toMatch(/task lacks, seems to lack a program.*pytest: command not found/);
      expect(message).toMatch(/task wrong, does not reward the task's solution \(reward.txt says 0\)/);
      expect(message).toContain('except: ["lacks", "mute", "wrong"]');
    });

    test("exceeding the disk limit ends the run", { timeout: SLOW }, async () => {
      const files = harborTask("full", { "task.toml": "[environment]\nstorage_mb = 5" });
      const script = () => ({ shell: "head -c 9M /dev/zero >/var/big; sleep 100" });
      const { runs } = await ran(onTasks({}, { sandbox: { engine } }), script, { files });
      expect(runs[0].end).toBe("limit:resources");
    });

    test("an ordinary Dockerfile copies from its context", { timeout: SLOW }, async () => {
      const sandbox = { engine, dockerfile: `${FROM}COPY data /data`, context: "image" };
      const measures = { checks: { there: { run: '[ "$(cat /data/a.txt) $(whoami)" = "a user" ]' } } };
      const { checks } = await lock(study({ sandbox, measures }, { "image/data/a.txt": "a" }).file);
      expect(checks[0].untouched.result).toBe("pass");
    });
  });
}
