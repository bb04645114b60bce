// Decides whether a connection or a lookup was made by the subject, and so counts as its network use.
import { sameJson } from "../base/json.ts";
import type { EventOf } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { isOwnServer, LOOKUP_PORT } from "./addresses.ts";

/**
 * `begun` is true once a request has gone to the model. The model cannot have caused any earlier connection.
 * The result is null if the answer depends on the caller, and the caller is unknown.
 */
export type IsNetworkUse = (connect: EventOf<"connect">, begun: boolean) => boolean | null;

export function createNetworkUseTest(
  { agent, network, webTools }: Participant,
  { connections }: Scaffold,
): IsNetworkUse {
  // With web tools off, a built-in program connects on the model's behalf only through its sub-processes.
  const fetchesNothing = agent.name !== "bare" && agent.name !== "command" && !webTools;
  return ({ host, port, processes }, begun) => {
    if (!begun || isOwnServer(network, { host, port })) return false;
    if (processes === null) return fetchesNothing || connections.some((pinned) => pinned.host === host) ? null : true;
    if (fetchesNothing && processes.length === 1) return false;
    // `lock` runs offline, so of a connection that ignores the proxy it sees only the lookup.
    const isPinned = (one: number): boolean =>
      connections.some((pinned) => sameJson(pinned, { host, port: one, processes }));
    return !isPinned(port) && !isPinned(LOOKUP_PORT);
  };
}
