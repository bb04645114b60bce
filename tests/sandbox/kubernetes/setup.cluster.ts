// What `pin` and `open` accept, refuse and wait for.
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { PInspectError } from "../../../src/base/errors.ts";
import type { LockedSandbox } from "../../../src/format/sandbox.ts";
import { kubernetes } from "../../../src/sandbox/kubernetes/engine.ts";
import { sandboxSettings } from "../../support/engines.ts";
import { quiet, sh } from "../helpers.ts";
import { admin, namesOf, podsOf, SLOWLY, useNamespace } from "./cluster.ts";

const settings = sandboxSettings("kubernetes", { memory: 256 });
let locked: LockedSandbox;
beforeAll(async () => {
  locked = await kubernetes.pin(settings, quiet);
});

async function expectRefusal(work: Promise<unknown>, message: RegExp) {
  await expect(work).rejects.toThrow(PInspectError);
  await expect(work).rejects.toThrow(message);
  expect(await podsOf(process.pid)).toEqual([]);
}

function policy(name: string, spec: object) {
  return { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name }, spec };
}

it("locks the image by digest, and no detail of the cluster", () => {
  expect(locked).toEqual({
    ...settings,
    image: "docker.io/library/python:3.13-bookworm",
    digest: expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
    arch: process.arch,
  });
});

async function deleteFirst(role: string) {
  await expect.poll(() => podsOf(process.pid, role), { ...SLOWLY, interval: 50 }).toHaveLength(1);
  await admin(["delete", "pod", "--wait=false", ...namesOf(await podsOf(process.pid, role))]);
}

it("locks although its first pod is deleted", async () => {
  const pinning = kubernetes.pin(settings, quiet);
  await deleteFirst("sandbox");
  expect(await pinning).toEqual(locked);
});

it.each(["depot", "starting"])("opens although its first %s pod is deleted", async (role) => {
  const opening = kubernetes.open(locked, quiet);
  await deleteFirst(role);
  const launcher = await opening;
  await launcher.close();
  expect(launcher.facts.isolation).toContain("could not");
});

it("refuses an image that cannot be pulled, by name or by digest", async () => {
  await expectRefusal(kubernetes.pin({ ...settings, image: "python:none" }, quiet), /cannot pull.*python:none/);
  await expectRefusal(
    kubernetes.open({ ...locked, digest: `sha256:${"0".repeat(64)}` }, quiet),
    /cannot pull.*@sha256:0/,
  );
});

it("refuses a cluster that accepts policies and does not enforce them", async () => {
  await useNamespace("unenforced");
  await expectRefusal(kubernetes.open(locked, quiet), /does not enforce them.*Turn on/);
});

it("refuses a namespace without the policies, or with one that lets sandboxes through", async () => {
  const inside = await useNamespace("no-policies", ["role.yaml"]);
  await expectRefusal(kubernetes.open(locked, quiet), /No NetworkPolicy.*\n.*kubectl apply.*network-policies.yaml/);
  const dns = policy("dns", { podSelector: {}, policyTypes: ["Egress"], egress: [{ ports: [{ port: 53 }] }] });
  await inside(["create", "--filename=-"], dns);
  await expectRefusal(kubernetes.open(locked, quiet), /dns allows sandboxes some egress/);
});

it("does not accept a listener that was never reached as proof of isolation", async () => {
  const inside = await useNamespace("all-denied", ["role.yaml"]);
  await inside(["create", "--filename=-"], policy("all", { podSelector: {}, policyTypes: ["Ingress", "Egress"] }));
  await expectRefusal(kubernetes.open(locked, quiet), /would prove nothing/);
});

it("refuses a user without the Role, and a machine without a cluster", async () => {
  await useNamespace("no-role", ["network-policies.yaml"]);
  await expectRefusal(kubernetes.probe(), /forbidden.*\n.*deploy\/role.yaml/);
  vi.stubEnv("KUBECONFIG", "/dev/null");
  await expectRefusal(kubernetes.probe(), /no cluster to use/);
});

it("waits for quota and for a node, and stops waiting when told to", async () => {
  const inside = await useNamespace("small");
  const launcher = await kubernetes.open(locked, quiet);
  onTestFinished(() => launcher.close());
  const waits: string[] = [];
  const onWait = (reason: string) => waits.push(reason);

  await inside(["create", "quota", "one", "--hard=pods=1"]);
  const overQuota = launcher.start({ program: null, onWait });
  await expect.poll(() => waits.at(-1), SLOWLY).toMatch(/quota is used up.*pods=1/);
  await admin(["cordon", "node"]);
  onTestFinished(async () => void (await admin(["uncordon", "node"])));
  await inside(["delete", "quota", "one"]);
  await expect.poll(() => waits.at(-1), SLOWLY).toMatch(/pending.*unschedulable/);

  const controller = new AbortController();
  const given = launcher.start({ program: null, signal: controller.signal, onWait: () => controller.abort("enough") });
  await expect(given).rejects.toBe("enough");
  expect(await podsOf(process.pid, "starting")).toHaveLength(1);

  await admin(["uncordon", "node"]);
  const sandbox = await overQuota;
  expect((await sh(sandbox, "echo here")).text).toBe("here\n");
  await sandbox.close();
});
