import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { openRecord } from "../../../src/record/record.ts";
import { cli, startCli } from "../../support/cli.ts";
import { study } from "../../support/study.ts";
import { admin, namesOf, podsOf, SLOWLY } from "./cluster.ts";

const SCRIPT = `export default ({ step }) => (step === 1 ? { shell: "sleep 4; echo made >file" } : { end: {} });`;

it("finishes 100 runs although pods are deleted and the harness is killed", { timeout: 3_000_000 }, async () => {
  const settings = { repeats: 100, sandbox: { engine: "kubernetes", memory: 256 } };
  const { folder, file, out } = study(settings, { "script.mjs": SCRIPT });
  const options = { cwd: folder, env: { KUBECONFIG: process.env.KUBECONFIG } };
  const runs = () => (existsSync(join(out, "ledger.jsonl")) ? openRecord(out).runs : []);
  const ended = () => runs().filter(({ end }) => end !== null).length;
  expect(await cli(["lock", file], options)).toMatchObject({ code: 0 });

  /** Runs the experiment until `until` runs have ended, deleting a pod after about every sixth. */
  let deleted = 0;
  async function harass(until: number) {
    const harness = startCli(["run", file, "--out", out, "--script=script.mjs", "--jobs=6"], options);
    onTestFinished(() => void harness.child.kill("SIGKILL"));
    for (; ended() < until && harness.child.exitCode === null; await sleep(2000)) {
      if (ended() < 6 * (deleted + 1)) continue;
      const role = ["sandbox", "starting", "sandbox", "depot"][deleted % 4];
      const [name] = namesOf(await podsOf(harness.child.pid as number, role));
      if (name && (await admin(["delete", "pod", name, "--ignore-not-found", "--wait=false"]))) deleted++;
    }
    return harness;
  }

  const first = await harass(40);
  first.child.kill("SIGKILL");
  await expect.poll(() => podsOf(first.child.pid as number), SLOWLY).toEqual([]);
  expect((await cli(["verify", out, "--json"])).json().state).toBe("open");

  const second = await harass(100);
  const result = await second.done;
  expect(result, result.stderr.slice(-1000)).toMatchObject({ code: 0 });
  expect(runs().map(({ end }) => end)).toEqual(Array(100).fill("tool"));
  expect((await cli(["verify", out, "--json"])).json()).toMatchObject({ ok: true, state: "sealed" });
  expect(await podsOf(second.child.pid as number)).toEqual([]);
  const ends = runs().flatMap(({ attempts }) => attempts.map(({ stop }) => stop?.end));
  expect(new Set(ends)).toEqual(new Set(["tool", "error", "interrupted"]));
  const tally = [...new Set(ends)].map((kind) => `${ends.filter((end) => end === kind).length} ${kind}`);
  console.log(`${deleted} pods deleted; attempts: ${tally.join(", ")}`);
});
