// Stands in for a network plugin on the test cluster: watches pods and NetworkPolicies, and drops the packets between
// two pods when neither may connect to the other. Like a real plugin it acts a moment after a change.
// A namespace whose name starts with "unenforced" is left alone, as on a cluster without such a plugin.
import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";

const pods = new Map();
const policies = new Map();
let installed = new Set();

function selects(selector, pod) {
  return Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => pod.metadata.labels?.[key] === value);
}

function admits(pod, peer, type) {
  const [rules, side] = type === "Egress" ? ["egress", "to"] : ["ingress", "from"];
  const { namespace } = pod.metadata;
  const own = [...policies.values()].filter(
    ({ metadata, spec }) =>
      metadata.namespace === namespace && spec.policyTypes.includes(type) && selects(spec.podSelector, pod),
  );
  if (own.length === 0 || namespace.startsWith("unenforced")) return true;
  const matches = ({ podSelector }) =>
    podSelector && peer.metadata.namespace === namespace && selects(podSelector, peer);
  return own.flatMap(({ spec }) => spec[rules] ?? []).some((rule) => rule[side]?.some(matches) ?? true);
}

function connects(from, to) {
  return admits(from, to, "Egress") && admits(to, from, "Ingress");
}

function enforce() {
  const running = [...pods.values()].filter((pod) => pod.status.podIP);
  const wanted = new Set();
  for (const a of running) {
    for (const b of running) {
      if (a !== b && !connects(a, b) && !connects(b, a)) wanted.add(`from ${a.status.podIP} to ${b.status.podIP}`);
    }
  }
  const changes = [
    ...[...wanted].filter((pair) => !installed.has(pair)).map((pair) => `rule add ${pair} blackhole\n`),
    ...[...installed].filter((pair) => !wanted.has(pair)).map((pair) => `rule del ${pair} blackhole\n`),
  ];
  if (changes.length > 0) execFileSync("ip", ["-batch", "-"], { input: changes.join("") });
  installed = wanted;
}

function watch(path, objects) {
  const kubectl = spawn("kubectl", ["get", "--raw", `${path}?watch=1`], { stdio: ["ignore", "pipe", "inherit"] });
  createInterface(kubectl.stdout).on("line", (line) => {
    const { type, object } = JSON.parse(line);
    if (type === "DELETED") objects.delete(object.metadata.uid);
    else if (type !== "ERROR") objects.set(object.metadata.uid, object);
    setTimeout(enforce, 500);
  });
  kubectl.on("close", () => setTimeout(watch, 100, path, objects));
}

watch("/api/v1/pods", pods);
watch("/apis/networking.k8s.io/v1/networkpolicies", policies);
