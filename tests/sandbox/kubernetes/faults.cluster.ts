// The faults that a running pod can suffer, and the end that each one gives.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { kubernetes } from "../../../src/sandbox/kubernetes/engine.ts";
import type { Launcher } from "../../../src/sandbox/types.ts";
import { sandboxSettings } from "../../support/engines.ts";
import { quiet, sh, tempFolder } from "../helpers.ts";
import { admin, NODE_FOLDER, namesOf, podsOf, SLOWLY } from "./cluster.ts";

let launcher: Launcher;
beforeAll(async () => {
  const locked = await kubernetes.pin(sandboxSettings("kubernetes", { memory: 256, processes: 64 }), quiet);
  launcher = await kubernetes.open(locked, quiet);
});
afterAll(() => launcher?.close());

/** A sandbox with its pod, which is known by its deadline, and the kubectl that carries its channel. */
let minutes = 0;
async function start() {
  const own = ++minutes;
  const sandbox = await launcher.start({ program: null, minutes: own });
  const pod = (await podsOf(process.pid)).find(({ spec }) => spec.activeDeadlineSeconds === (2 * own + 60) * 60);
  const name: string = pod.metadata.name;
  const kubectl = Number(execFileSync("pgrep", ["--parent", `${process.pid}`, "--full", `exec --stdin ${name}`]));
  return { sandbox, pod, name, kubectl };
}

describe.concurrent("a running sandbox", () => {
  type Started = Awaited<ReturnType<typeof start>>;
  const evict = ({ name }: Started) =>
    admin(["create", "--raw", `/api/v1/namespaces/sandboxes/pods/${name}/eviction`, "--filename=-"], {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name },
    });
  const fillDisk = ({ pod }: Started) => {
    const volumes = join(NODE_FOLDER, "lib/kubelet/pods", pod.metadata.uid, "volumes/kubernetes.io~empty-dir");
    execFileSync("fallocate", ["--length=1100M", join(volumes, "system/large")]);
  };
  const expire = ({ name }: Started) => admin(["patch", "pod", name, '--patch={"spec":{"activeDeadlineSeconds":1}}']);

  it.for<[string, (started: Started) => unknown, string, RegExp]>([
    ["its connection goes silent", ({ kubectl }) => process.kill(kubectl, "SIGSTOP"), "error", /stopped answering/],
    ["its connection drops", ({ kubectl }) => process.kill(kubectl, "SIGKILL"), "error", /connection.*lost/],
    ["it is evicted for its own disk use", fillDisk, "limit:resources", /more disk/],
    ["its pod is deleted", ({ name }) => admin(["delete", "pod", name]), "error", /deleted/],
    ["its pod is deleted by force", ({ name }) => admin(["delete", "pod", name, "--force"]), "error", /deleted/],
    ["its node is drained", evict, "error", /Eviction|deleted/],
    ["its deadline passes", expire, "error", /DeadlineExceeded/],
  ])("is lost when %s", async ([, causeFault, end, detail], { expect }) => {
    const started = await start();
    const running = expect(sh(started.sandbox, "sleep 999")).rejects.toThrow(/lost/);
    await causeFault(started);
    expect(await started.sandbox.lost).toEqual({ end, detail: expect.stringMatching(detail) });
    await Promise.all([running, started.sandbox.close()]);
    expect(namesOf(await podsOf(process.pid))).not.toContain(started.name);
  });

  it("has no token and no cluster address, and none of its output reaches a log", async ({ expect }) => {
    const { sandbox, pod } = await start();
    const secret = randomUUID();
    const { text } = await sh(
      sandbox,
      `cat; echo ${secret} | tee /proc/1/fd/{1,2} >&2; env; cat /proc/*/environ /proc/mounts /etc/resolv.conf`,
      { stdin: secret },
    );
    expect(text).toContain(secret);
    expect(text).not.toMatch(/KUBERNETES_|serviceaccount|sandboxes|10\.79\./);
    const folder = join(NODE_FOLDER, "log/pods", `sandboxes_${pod.metadata.name}_${pod.metadata.uid}`);
    const logs = readdirSync(folder).map((container) => readFileSync(join(folder, container, "0.log"), "utf8"));
    expect(logs).toEqual(["", ""]);
    await sandbox.close();
  });
});

it("records the proof of isolation, and the sandbox is still isolated when it is ready for use", async () => {
  const [depot] = await podsOf(process.pid, "depot");
  expect(launcher.facts.isolation).toContain(`reached a listener at ${depot.status.podIP}`);
  const { sandbox } = await start();
  expect((await sh(sandbox, `timeout 3 bash -c ': </dev/tcp/${depot.status.podIP}/8080'`)).code).toBe(124);
  await sandbox.close();
});

it("replaces a deleted program server, even while a sandbox is starting", async () => {
  const path = tempFolder();
  writeFileSync(join(path, "hello"), "#!/bin/sh\necho hello", { mode: 0o755 });
  const [depot] = namesOf(await podsOf(process.pid, "depot"));
  const starting = launcher.start({ program: { key: "hello", path } });
  await expect.poll(() => podsOf(process.pid, "starting"), { ...SLOWLY, interval: 50 }).toHaveLength(1);
  await admin(["delete", "pod", depot]);
  const sandbox = await starting;
  expect((await sh(sandbox, "/opt/agent/hello")).text).toBe("hello\n");
  await sandbox.close();
  expect(namesOf(await podsOf(process.pid))).toEqual([expect.not.stringContaining(depot)]);
});
