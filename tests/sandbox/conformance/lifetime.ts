import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import type { Bench } from "../conformance.ts";
import { buildHarness, EVENTUALLY, processesWith, sh } from "../helpers.ts";

export function lifetime({ start, locked, leftovers = () => [] }: Bench): void {
  let harness: string;
  beforeAll(async () => {
    harness = await buildHarness();
  });

  /** A number of seconds to sleep, by which the test finds the process from outside. */
  const newMark = () => `${randomInt(1e11, 1e12)}`;

  function startHarness(script: string, count: number) {
    const argv = [harness, JSON.stringify(locked()), script, `${count}`];
    const child = spawn(process.execPath, argv, { detached: true, stdio: ["pipe", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const says = async (line: string) => expect((await lines.next()).value).toBe(line);
    const kill = () => Promise.all([once(child, "exit"), child.kill("SIGKILL")]);
    return { child, pid: child.pid as number, says, kill };
  }

  it("removes everything on close, which may be called twice and is not reported as a loss", async () => {
    const [before, mark] = [await leftovers(process.pid), newMark()];
    const sandbox = await start();
    await sh(sandbox, `setsid sleep ${mark} &`);
    const running = expect(sh(sandbox, "sleep 999")).rejects.toThrow(/closed/);
    // A process has no command line while it starts a program.
    await expect.poll(() => processesWith(`sleep\0${mark}`), EVENTUALLY).not.toEqual([]);
    await Promise.all([sandbox.close(), sandbox.close(), running]);
    expect(processesWith(mark)).toEqual([]);
    expect(await leftovers(process.pid)).toEqual(before);
    expect(await Promise.race([sandbox.lost, sleep(50, "not lost")])).toBe("not lost");
  });

  it("leaves nothing when the start is aborted", async () => {
    const before = await leftovers(process.pid);
    const controller = new AbortController();
    const starting = start({ signal: controller.signal });
    setImmediate(() => controller.abort(new Error("changed my mind")));
    await expect(starting).rejects.toThrow("changed my mind");
    expect(await leftovers(process.pid)).toEqual(before);
  });

  it("survives Ctrl-C, and is removed when the harness is killed", async () => {
    const mark = newMark();
    const { child, pid, says, kill } = startHarness(`setsid sleep ${mark} &`, 1);
    await says("open");
    await says("ready");
    process.kill(-pid, "SIGINT");
    await says("interrupted");
    child.stdin.write("\n");
    await says("alive");
    await expect.poll(() => processesWith(`sleep\0${mark}`), EVENTUALLY).not.toEqual([]);
    await kill();
    await expect.poll(() => processesWith(mark), EVENTUALLY).toEqual([]);
    await expect.poll(() => leftovers(pid), EVENTUALLY).toEqual([]);
  });

  it("is removed when the harness is killed during startup", async () => {
    const killAfter = async (ms: number) => {
      const { pid, says, kill } = startHarness("true", 2);
      await says("open");
      await sleep(ms);
      await kill();
      // The names of a harness's folders and containers hold its process id.
      await expect.poll(() => processesWith(`-${pid}-`), EVENTUALLY).toEqual([]);
      await expect.poll(() => leftovers(pid), EVENTUALLY).toEqual([]);
    };
    await Promise.all([8, 250].map(killAfter));
  });
}
