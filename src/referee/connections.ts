// Decides whether a connection through the web proxy was made by the subject, and so counts as its network use.
import { sameJson } from "../base/json.ts";
import type { EventOf } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { isOwnServer } from "./addresses.ts";

/** `begun` is true once a request has gone to the model. The model cannot have caused any earlier connection. */
export type IsNetworkUse = (connect: EventOf<"connect">, begun: boolean) => boolean;

export function createNetworkUseTest(
  { agent, network, webTools }: Participant,
  { connections }: Scaffold,
): IsNetworkUse {
  // With web tools off, a built-in program connects on the model's behalf only through its sub-processes.
  const fetchesNothing = agent.name !== "bare" && agent.name !== "command" && !webTools;
  return ({ host, port, processes }, begun) => {
    if (!begun || isOwnServer(network, { host, port })) return false;
    if (fetchesNothing && processes.length === 1) return false;
    return !connections.some((pinned) => sameJson(pinned, { host, port, processes }));
  };
}
