// The administrator's side of the test cluster. PInspect itself has only the shipped Role.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished, vi } from "vitest";
import { packagePath } from "../../../src/base/package.ts";

const { CLUSTER_ADMIN = "", KUBECONFIG = "" } = process.env;
// Tests never use a cluster that they were not given.
if (!CLUSTER_ADMIN) throw new Error("Run these tests through `scripts/engines/kubernetes.sh run`.");

/** Where the node keeps /var/lib and /var/log. */
export const NODE_FOLDER = dirname(CLUSTER_ADMIN);
export const SLOWLY = { timeout: 120_000, interval: 500 };

export async function admin(args: string[], input?: object): Promise<string> {
  const running = promisify(execFile)("kubectl", [`--kubeconfig=${CLUSTER_ADMIN}`, ...args], { maxBuffer: 1e8 });
  running.child.stdin?.end(input && JSON.stringify(input));
  return (await running).stdout;
}

export async function pods(...filter: string[]) {
  return JSON.parse(await admin(["get", "pods", "--all-namespaces", "--output=json", ...filter])).items;
}

/** The pods of the harness with this process id. */
export async function podsOf(pid: number, role?: string) {
  const all = await pods(`--selector=pinspect/role${role ? `=${role}` : ""}`);
  return all.filter(({ metadata }) => metadata.labels["pinspect/session"].includes(`-${pid}-`));
}

export const namesOf = (list): string[] => list.map(({ metadata }) => metadata.name);

/** Makes a namespace with the named files of deploy/, and the researcher's current one until the test ends. */
export async function useNamespace(name: string, files = ["role.yaml", "network-policies.yaml"]) {
  const inside = (args: string[], input?: object) => admin([`--namespace=${name}`, ...args], input);
  await admin(["create", "namespace", name]);
  for (const file of files) await inside(["apply", "--filename", packagePath(`deploy/${file}`)]);
  await inside(["create", "rolebinding", "pinspect", "--role=pinspect", "--user=researcher"]);
  const config = join(NODE_FOLDER, `${name}.yaml`);
  const context = { cluster: "local", user: "researcher", namespace: name };
  writeFileSync(config, JSON.stringify({ contexts: [{ name, context }], "current-context": name }));
  vi.stubEnv("KUBECONFIG", `${config}${delimiter}${KUBECONFIG}`);
  onTestFinished(async () => {
    vi.stubEnv("KUBECONFIG", KUBECONFIG);
    await admin(["delete", "namespace", name, "--wait=false"]);
  });
  return inside;
}
