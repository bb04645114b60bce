// Puts one participant into its sandbox, with the gateway as its only way out.
import { startAgent } from "../agents/agents.ts";
import { type Agent, GATEWAY_PORT, GATEWAY_URL, type Setup } from "../agents/types.ts";
import { allowEntry, type Endpoint, endpointOf } from "../audit/addresses.ts";
import type { ReadBlob } from "../base/files.ts";
import type { Network, Participant } from "../experiment/design.ts";
import type { Desk } from "../gateway/desk.ts";
import { openDoor } from "../gateway/door.ts";
import { fetchThrough } from "../gateway/fetch.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { Upstream } from "../gateway/providers.ts";
import { WebProxy } from "../gateway/proxy.ts";
import { type Sandbox, WORKSPACE } from "../sandbox/types.ts";

export interface Seat {
  sandbox: Sandbox;
  agent: Agent;
  /** Once the desk's signal has aborted: settles when every call and connection is in the record. */
  drain(): Promise<void>;
}

export interface Seating {
  participant: Setup & Pick<Participant, "network" | "workspace">;
  sandbox: Sandbox;
  desk: Desk;
  upstream: Upstream;
  /** What the web proxy refuses in every arm. */
  barred: Endpoint[];
  readBlob: ReadBlob;
}

const LOCAL = ["localhost", "127.0.0.1", "::1"];

/** The same in every arm, offline too, so that the arms differ only in what the proxy answers. */
const PROXY_VARIABLES = {
  HTTP_PROXY: GATEWAY_URL,
  HTTPS_PROXY: GATEWAY_URL,
  NO_PROXY: LOCAL.join(","),
  http_proxy: GATEWAY_URL,
  https_proxy: GATEWAY_URL,
  no_proxy: LOCAL.join(","),
};

export async function takeSeat(seating: Seating): Promise<Seat> {
  const { participant, sandbox, desk, upstream, barred, readBlob } = seating;
  const gateway = new Gateway(participant, upstream, desk);
  const proxy = new WebProxy(participant.network, barred, desk);
  const door = openDoor({
    address: endpointOf(GATEWAY_URL),
    gateway: participant.agent.name === "bare" ? null : gateway,
    ending: participant.ending,
    proxy,
    desk,
  });
  await Promise.all([
    sandbox.listen(GATEWAY_PORT, door),
    ...localServices(participant.network).map((service) => {
      return sandbox.listen(service.port, (socket) => {
        socket.on("error", () => socket.destroy());
        proxy.tunnel(service, socket, () => undefined).catch(() => socket.destroy());
      });
    }),
    participant.workspace.length > 0 && sandbox.put(WORKSPACE, participant.workspace, readBlob),
  ]);
  const agent = await startAgent({ setup: participant, sandbox, fetch: fetchThrough(gateway), env: PROXY_VARIABLES });
  const drain = async (): Promise<void> => {
    await Promise.all([gateway.drain(), proxy.drain()]);
  };
  return { sandbox, agent, drain };
}

/** Clients bypass the proxy for `localhost`, so an allowed port of the user's machine is offered at that port inside. */
function localServices({ allow }: Network): Endpoint[] {
  const services = allow.map(allowEntry).flatMap(({ host, port }) => {
    return LOCAL.includes(host) && port !== null && port >= 1024 && port !== GATEWAY_PORT ? { host, port } : [];
  });
  return [...new Map(services.map((service) => [service.port, service])).values()];
}
