// Reads the namespace's NetworkPolicies. isolation.ts checks whether the cluster enforces them.
import * as z from "zod";
import { PInspectError } from "../../base/errors.ts";
import { packagePath } from "../../base/package.ts";

const Expression = z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).default([]) });
const rules = z.array(z.unknown()).default([]);
const Policy = z.object({
  metadata: z.object({ name: z.string() }),
  spec: z.object({
    podSelector: z
      .object({
        matchLabels: z.record(z.string(), z.string()).default({}),
        matchExpressions: z.array(Expression).default([]),
      })
      .prefault({}),
    policyTypes: z.array(z.string()),
    ingress: rules,
    egress: rules,
  }),
});
type Policy = z.infer<typeof Policy>;

export function applyPolicies(namespace: string): string {
  return `kubectl apply --namespace ${namespace} --filename ${packagePath("deploy/network-policies.yaml")}`;
}

/**
 * Returns the names of the policies in kubectl's list that isolate a pod with `labels`. Throws if it is not isolated.
 */
export function denyingPolicies(list: unknown, labels: Record<string, string>, namespace: string): string[] {
  const { items } = z.object({ items: z.array(Policy) }).parse(list);
  const own = items.filter((policy) => selects(policy, new Map(Object.entries(labels))));
  for (const [type, field] of [
    ["Egress", "egress"],
    ["Ingress", "ingress"],
  ] as const) {
    const binding = own.filter(({ spec }) => spec.policyTypes.includes(type));
    if (binding.length === 0) {
      throw new PInspectError(
        "setup",
        `No NetworkPolicy in the namespace ${namespace} denies ${field} to sandboxes. Run:\n  ${applyPolicies(namespace)}`,
      );
    }
    const allowing = binding.find(({ spec }) => spec[field].length > 0);
    if (allowing) {
      throw new PInspectError(
        "setup",
        `The NetworkPolicy ${allowing.metadata.name} allows sandboxes some ${field}, which no other policy can deny. Narrow its podSelector, or use a namespace without it.`,
      );
    }
  }
  return own.map(({ metadata }) => metadata.name);
}

function selects({ spec: { podSelector } }: Policy, labels: Map<string, string>): boolean {
  const holds = ({ key, operator, values }: z.infer<typeof Expression>): boolean => {
    const listed = values.some((value) => value === labels.get(key));
    if (operator === "In" || operator === "NotIn") return listed === (operator === "In");
    return labels.has(key) === (operator === "Exists");
  };
  return (
    Object.entries(podSelector.matchLabels).every(([key, value]) => labels.get(key) === value) &&
    podSelector.matchExpressions.every(holds)
  );
}
