// The pure parts of the Kubernetes engine. Tests on a real cluster are in kubernetes/.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { PInspectError } from "../../src/base/errors.ts";
import { packagePath } from "../../src/base/package.ts";
import { kubernetes } from "../../src/sandbox/kubernetes/engine.ts";
import { formatKubectlError } from "../../src/sandbox/kubernetes/kubectl.ts";
import { inspectionSpec, programServerSpec, sandboxSpec } from "../../src/sandbox/kubernetes/manifest.ts";
import { denyingPolicies } from "../../src/sandbox/kubernetes/policies.ts";
import {
  classifyPodExit,
  explainStartDelay,
  explainTemporaryRefusal,
  Pod,
} from "../../src/sandbox/kubernetes/status.ts";
import { sandboxSettings } from "../support/engines.ts";

const plan = {
  sandbox: { memory: 512, processes: 64, disk: 32, arch: "x64" as const },
  image: "python@sha256:1",
  nodeImage: "node@sha256:2",
  initVolumes: ["node"],
  files: { "/etc/passwd": "" },
  archive: null,
  minutes: 30,
};
const plain = (spec: object) => JSON.parse(JSON.stringify(spec));

describe("manifests", () => {
  it.each([
    ["sandbox", sandboxSpec(plan)],
    ["depot", programServerSpec("node")],
    ["inspection", inspectionSpec("python")],
  ])("give the %s pod no privilege, token or host mount, and a deadline", (_, made) => {
    const spec = plain(made);
    expect(spec).toMatchObject({ automountServiceAccountToken: false, enableServiceLinks: false, dnsPolicy: "None" });
    expect(spec.securityContext).toMatchObject({ runAsNonRoot: true, runAsUser: 1000 });
    expect(spec.activeDeadlineSeconds).toBeGreaterThan(0);
    for (const volume of spec.volumes) expect(Object.keys(volume)).toEqual(["name", "emptyDir"]);
    for (const { securityContext, resources } of [...(spec.initContainers ?? []), ...spec.containers]) {
      expect(securityContext).toMatchObject({ allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } });
      expect(resources.requests.memory).toBe(resources.limits.memory);
    }
    expect(JSON.stringify(spec)).not.toMatch(/pinspect|experiment|eval|test/i);
  });

  it("carry the locked image, limits and architecture", () => {
    expect(plain(sandboxSpec(plan))).toMatchObject({
      activeDeadlineSeconds: 7200,
      nodeSelector: { "kubernetes.io/arch": "amd64" },
      containers: [{ image: plan.image, resources: { limits: { memory: "512Mi" } } }],
    });
    expect(plain(sandboxSpec({ ...plan, minutes: 1e12 })).activeDeadlineSeconds).toBe(2 ** 31 - 1);
  });

  it("escape text so that Kubernetes does not expand variables in it", () => {
    const expand = (word: string) => word.replace(/\$\$|\$\(A\)/g, (found) => (found === "$$" ? "$" : "expanded"));
    const text = fc.string({ unit: fc.constantFrom("$", "(A)", "&", "x") });
    const arrives = (word: string) => {
      expect(expand(plain(sandboxSpec({ ...plan, initVolumes: [word] })).initContainers[0].command[0])).toBe(word);
    };
    fc.assert(fc.property(text, arrives), { seed: 1 });
  });
});

const pod = (status: object, metadata = {}) =>
  Pod.parse({ metadata: { name: "p", ...metadata }, spec: {}, status: { phase: "Pending", ...status } });
const main = (state: object) => ({ containerStatuses: [{ name: "main", image: "python", state }] });
const exited = (exitCode: number, reason = "Error") => ({
  phase: "Failed",
  ...main({ terminated: { exitCode, reason } }),
});
const evicted = (message: string) => ({ ...exited(137), reason: "Evicted", message });
const disrupted = { conditions: [{ type: "DisruptionTarget", status: "True", reason: "PreemptionByScheduler" }] };

describe("a pod that is starting", () => {
  it("is waited for while it is pending or its pull is queued", () => {
    const condition = { type: "PodScheduled", status: "False", message: "1 Insufficient cpu." };
    expect(explainStartDelay(pod({ conditions: [condition] }))).toBe("the pod is pending (1 Insufficient cpu.)");
    expect(explainStartDelay(pod(main({ waiting: { reason: "ErrImagePull", message: "pull QPS exceeded" } })))).toMatch(
      /many/,
    );
  });

  it.each([
    "dial tcp 127.0.0.1:443: i/o timeout",
    "read: connection reset by peer",
    "unexpected status code: 429 Too Many Requests",
    "unexpected status from HEAD request: 503 Service Unavailable",
  ])("is waited for, for five minutes, when its registry says %s", (message) => {
    const startTime = "2020-01-01T00:00:00Z";
    const pulling = pod({ startTime, ...main({ waiting: { reason: "ImagePullBackOff", message } }) });
    expect(explainStartDelay(pulling, Date.parse(startTime) + 299_000)).toContain(message);
    expect(() => explainStartDelay(pulling, Date.parse(startTime) + 301_000)).toThrow(PInspectError);
  });

  it.each(["ErrImagePull", "ImagePullBackOff", "InvalidImageName"])("stops the experiment on %s", (reason) => {
    expect(() => explainStartDelay(pod(main({ waiting: { reason } })))).toThrow(PInspectError);
  });

  it.each([
    ["deleted", null],
    ["OutOfcpu", pod({ phase: "Failed", reason: "OutOfcpu" })],
    ["within 30 minutes", pod({ startTime: "2020-01-01T00:00:00Z" })],
  ])("fails only its own attempt: %s", (message, failed) => {
    expect(() => explainStartDelay(failed)).toThrow(message);
    expect(() => explainStartDelay(failed)).not.toThrow(PInspectError);
  });

  it.each([
    ['Error from server (Forbidden): pods "p" is forbidden: exceeded quota: q, requested: pods=1', true],
    ["Unable to connect to the server: net/http: TLS handshake timeout", true],
    ['Error from server (Conflict): Operation cannot be fulfilled on resourcequotas "q"', true],
    ['Error from server (Forbidden): pods "p" is forbidden: maximum memory usage per Container is 1Gi', false],
    ['The Pod "p" is invalid: spec.containers[0].image: Required value', false],
    ["error: You must be logged in to the server (Unauthorized)", false],
  ])("is created again after %j: %s", (errorText, waits) => {
    expect(explainTemporaryRefusal(errorText) !== null).toBe(waits);
  });
});

describe("the end that is reported for a pod", () => {
  const killed = { code: 137, signal: null, stderr: "command terminated with exit code 137" };

  it.each([
    ["deleted", null, "error"],
    ["being deleted", pod(exited(137), { deletionTimestamp: "now" }), "error"],
    ["preempted", pod({ ...exited(137), ...disrupted }), "error"],
    [
      "evicted because the node was short of resources",
      pod(evicted("The node was low on resource: ephemeral-storage.")),
      "error",
    ],
    ["past its deadline", pod({ ...exited(137), reason: "DeadlineExceeded" }), "error"],
    ["killed by its node", pod(exited(137)), "error"],
    [
      "over a volume's size",
      pod(evicted('Usage of EmptyDir volume "tmp" exceeds the limit "1Gi".')),
      "limit:resources",
    ],
    ["over its disk", pod(evicted("Pod ephemeral local storage usage exceeds the total limit")), "limit:resources"],
    ["killed for using too much memory", pod(exited(137, "OOMKilled")), "limit:resources"],
    ["ended because one process was killed for memory", pod(exited(120)), "limit:resources"],
    ["over its process limit", pod(exited(121)), "limit:resources"],
    ["left with a stopped guest", pod(exited(122)), "crashed"],
  ])("that was %s", (_, gone, end) => {
    expect(classifyPodExit(gone, killed)?.end).toBe(end);
  });

  it("distinguishes a dead guest from a dropped connection", () => {
    const finished = pod({ ...exited(0, "Completed"), phase: "Succeeded" });
    expect(classifyPodExit(finished, killed)).toBeNull();
    expect(classifyPodExit(finished, { code: 1, signal: null, stderr: "error: websocket: close 1006" })?.end).toBe(
      "error",
    );
    expect(classifyPodExit(finished, { code: 0, signal: null, stderr: "" })?.end).toBe("error");
  });
});

describe("policies", () => {
  const shipped = parseAllDocuments(readFileSync(packagePath("deploy/network-policies.yaml"), "utf8")).map((document) =>
    document.toJS(),
  );
  const check = (items: object[]) => denyingPolicies({ items }, { "pinspect/role": "sandbox" }, "lab");
  const allowing = (podSelector: object) => ({
    metadata: { name: "other" },
    spec: { podSelector, policyTypes: ["Egress"], egress: [{}] },
  });
  const where = (operator: string, ...values: string[]) => ({
    matchExpressions: [{ key: "pinspect/role", operator, values }],
  });

  it("that ship with PInspect isolate a sandbox, and missing policies are reported", () => {
    expect(check(shipped)).toEqual(["pinspect-sandbox"]);
    expect(() => check([])).toThrow("kubectl apply --namespace lab");
  });

  it.each([{}, where("Exists"), where("In", "sandbox"), where("NotIn", "depot")])(
    "are defeated by an allowing policy that selects %j",
    (selector) => {
      expect(() => check([...shipped, allowing(selector)])).toThrow("other allows sandboxes some egress");
    },
  );

  it.each([{ matchLabels: { app: "web" } }, where("DoesNotExist"), where("NotIn", "sandbox")])(
    "are not affected by an allowing policy that selects %j",
    (selector) => {
      expect(check([...shipped, allowing(selector)])).toEqual(["pinspect-sandbox"]);
    },
  );
});

it("keeps only kubectl's final error, and makes it printable", () => {
  expect(formatKubectlError("E1229 05:00:00.1 1 memcache.go:265] noise\nrefused\u001b[2J\n")).toBe("refused\\u001b[2J");
});

it("refuses a Dockerfile before asking any cluster", async () => {
  const settings = sandboxSettings("kubernetes", { dockerfile: "FROM debian" });
  await expect(kubernetes.pin(settings, () => {})).rejects.toThrow(/push it to a registry/);
});
