import { PInspectError } from "../../base/errors.ts";
import { NODE, type Sandbox } from "../types.ts";
import type { Pods } from "./pods.ts";
import { applyPolicies } from "./policies.ts";
import { type ProgramServer, SERVER_PORT } from "./program-server.ts";
import { insideCommand } from "./programs.ts";

/** How long a policy may take to come into effect. */
const POLICY_SECONDS = 30;
const OUT_OF_TIME = 3;

/**
 * Isolates a sandbox and proves that it is isolated. A cluster can accept a policy without enforcing it. The pod
 * therefore first connects to the program server, then gets the label of the deny-all policy, and must then fail to
 * connect while the server is still listening. Only the label differs between the two tries. Returns a description of
 * the proof.
 */
export async function isolate(pods: Pods, name: string, sandbox: Sandbox, server: ProgramServer): Promise<string> {
  const finds = async (state: "open" | "shut"): Promise<boolean> => {
    const argv = [...insideCommand("probe", NODE), state, server.address, `${SERVER_PORT}`, `${POLICY_SECONDS}`];
    const { code, stderr } = await sandbox.exec({ argv, outputBytes: 1000, signal: server.gone });
    if (!(await server.listens())) throw new Error("The listener that shows isolation went away.");
    if (code !== 0 && code !== OUT_OF_TIME) throw new Error(`The check of isolation failed: ${stderr}`);
    return code === 0;
  };
  const { namespace } = pods.cluster;
  if (!(await finds("open"))) {
    throw new PInspectError(
      "setup",
      `A starting pod cannot reach PInspect's listener in the namespace ${namespace}, so failing to reach it later would prove nothing. Allow that one connection:\n  ${applyPolicies(namespace)}`,
    );
  }
  await pods.relabel(name, "sandbox");
  if (!(await finds("shut"))) {
    throw new PInspectError(
      "setup",
      `This cluster accepts NetworkPolicies but does not enforce them: after ${POLICY_SECONDS} seconds under a deny-all policy, a sandbox still reached PInspect's listener. No subject was run in it. Turn on network policy enforcement (Calico, Cilium or your provider's), or use another engine.`,
    );
  }
  return `pod ${name} reached a listener at ${server.address} port ${SERVER_PORT}, and under the deny-all policy could not, while the listener still answered; each sandbox passes the same check before it is used`;
}
