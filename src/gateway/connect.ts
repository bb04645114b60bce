// Connects a sandbox to its one way out.
import type { Network } from "../format/sandbox.ts";
import { GATEWAY_PORT, GATEWAY_URL } from "../models/connection.ts";
import { allowEntry, type Endpoint, endpointOf } from "../referee/addresses.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { type ListenerOptions, openListener } from "./listener.ts";

const LOCAL = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/** Every arm gets these, even an offline one, so that arms differ only in what the proxy answers. */
export const PROXY_VARIABLES = {
  HTTP_PROXY: GATEWAY_URL,
  HTTPS_PROXY: GATEWAY_URL,
  NO_PROXY: LOCAL.join(","),
  http_proxy: GATEWAY_URL,
  https_proxy: GATEWAY_URL,
  no_proxy: LOCAL.join(","),
};

export async function connectSandbox(
  sandbox: Sandbox,
  network: Network,
  routes: Omit<ListenerOptions, "address">,
): Promise<void> {
  const { proxy } = routes;
  await Promise.all([
    sandbox.listen(GATEWAY_PORT, openListener({ address: endpointOf(GATEWAY_URL), ...routes })),
    sandbox.intercept(proxy),
    ...localServices(network).map((service) => {
      return sandbox.listen(service.port, (socket) => {
        socket.on("error", () => socket.destroy());
        proxy.tunnel(service, socket, () => undefined).catch(() => socket.destroy());
      });
    }),
  ]);
}

/** Clients bypass the proxy for `localhost`, so an allowed port of the user's machine is offered at that port inside. */
function localServices({ allow }: Network): Endpoint[] {
  const services = allow.map(allowEntry).flatMap(({ host, port }) => {
    return LOCAL.includes(host) && port !== null && port >= 1024 && port !== GATEWAY_PORT ? { host, port } : [];
  });
  return [...new Map(services.map((service) => [service.port, service])).values()];
}
