// Ctrl-C, SIGTERM and SIGKILL at seeded moments of `run`, `grade` and `run --grade`. `npm run soak` sets KILLS=200.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { lock, status, verify } from "../../src/index.ts";
import { cli, startCli } from "../support/cli.ts";
import { eventsOf, provider, study } from "../support/study.ts";

const KILLS = Number(process.env.KILLS ?? 6);
const RUNS = 4;
const COMMANDS = ["run", "grade", "run --grade"];
const SIGNALS = ["SIGKILL", "SIGINT", "SIGTERM"];

/** The signal is sent `delay` ms after the server has received `calls` calls, so machine speed has little effect. */
const moments = fc
  .sample(fc.noBias(fc.tuple(fc.nat(999), fc.nat(40))), { seed: 11, numRuns: KILLS })
  .map(([place, delay], at) => {
    const command = COMMANDS[at % 3];
    return {
      command,
      signal: SIGNALS[(at + Math.floor(at / 3)) % 3],
      calls: place % (command === "grade" ? RUNS + 1 : 4 * RUNS + 1),
      delay,
    };
  });

function script({ model, step }) {
  if (model === "judge-1")
    return JSON.stringify({ verdicts: [{ id: "plan", label: "absent", quote: "", reason: "None." }] });
  const note = { calls: [{ name: "note", input: {} }] };
  return [{ shell: "date +%N > made.txt; sleep 600 &" }, note, "A plan.", { end: {} }][step - 1];
}

function listDescendants(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "),
    );
    return children.filter(Boolean).flatMap((child) => [child, ...listDescendants(child)]);
  } catch {
    return [];
  }
}

function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

function readLogs(out) {
  const paths = existsSync(out) ? readdirSync(out, { recursive: true }) : [];
  const logs = paths.filter((path) => path.endsWith(".jsonl") && statSync(join(out, path)).isFile());
  return new Map(logs.map((path) => [path, readFileSync(join(out, path), "latin1")]));
}

test.concurrent.skipIf(process.platform !== "linux").each(moments)(
  "$signal in $command, $delay ms after call $calls",
  async (moment) => {
    const { command, signal, calls, delay } = moment;
    const server = await provider(script);
    const settings = {
      models: { m: server.model(), j: server.model("openai-chat", { id: "judge-1", family: "beta" }) },
      tasks: { file: "tasks.csv" },
      repeats: RUNS / 2,
      setup: ["touch given.txt"],
      tools: { note: { description: "Takes a note.", result: "Noted." } },
      measures: { conclusions: { plan: "There is a plan." }, judges: ["j"], checks: { made: { run: "cat made.txt" } } },
    };
    const { file, out } = study(settings, { "tasks.csv": "id\na\nb\n" });
    await lock(file);
    const runArgs = ["run", file, "--out", out, "--jobs", "2"];
    if (command === "grade") expect((await cli(runArgs)).code).toBe(0);
    const args = command === "grade" ? ["grade", out, "--jobs", "2"] : [...runArgs, ...command.split(" ").slice(1)];

    server.scenes.length = 0;
    const { child, done } = startCli(args);
    const seen = new Set();
    const hasBegun = () => existsSync(join(out, ".writer")) && server.scenes.length >= calls;
    while (child.exitCode === null && !hasBegun()) await sleep(2);
    await sleep(delay);
    for (const pid of listDescendants(child.pid)) seen.add(pid);
    child.kill(signal);
    const stopped = await done;
    expect(stopped.stderr).not.toMatch(/\n\s+at /);
    await vi.waitFor(() => expect([...seen].filter(isAlive)).toEqual([]), { timeout: 20_000 });
    if (stopped.signal === null) {
      // The command may finish before the signal arrives, but it must never report success for unfinished work.
      const unfinished = (await status(out)).runs.some(({ end }) => end === null);
      expect(unfinished ? [130] : [0, 130]).toContain(stopped.code);
      expect((await verify(out)).findings).toEqual([]);
    } else if (existsSync(join(out, "ledger.jsonl"))) {
      expect((await verify(out)).findings.filter(({ code }) => code !== "open" && code !== "torn")).toEqual([]);
    }

    const before = readLogs(out);
    expect(await cli(args)).toMatchObject({ code: 0 });
    const after = readLogs(out);
    for (const [path, content] of before) expect(after.get(path).startsWith(content), `${path} is kept`).toBe(true);
    expect((await verify(out)).findings).toEqual([]);
    for (const { history } of (await status(out)).runs) expect(history.join()).toMatch(/^(interrupted,)?tool$/);
    const finished = [...after.keys()].flatMap((path) => eventsOf(out, "", 0, path));
    const count = (wanted) => finished.filter(wanted).length;
    expect(count(({ type, end }) => type === "end" && end === "tool")).toBe(RUNS);
    if (command === "run") return;
    expect(count(({ type, participant, complete }) => type === "reply" && participant === "j" && complete)).toBe(RUNS);
    expect(count(({ type, result }) => type === "check" && result === "pass")).toBe(RUNS);
  },
);
