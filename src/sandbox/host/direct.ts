// The host's end of the lookups and connections that ignore the proxy.
import type { Duplex } from "node:stream";
import { messageOf } from "../../base/errors.ts";
import { excerpt, printable } from "../../base/text.ts";
import { type Address, type GuestCall, ROUTES, STAND_IN_PREFIX } from "../guest/protocol.ts";
import { Resolver } from "../network/resolver.ts";
import type { DirectHandler, Notify } from "../types.ts";
import type { Channel } from "./channel.ts";

const MAX_QUERY_BYTES = 4096;
const USUAL_PORTS = [22, 80, 443];

/** How an engine makes the kernel send connections on any port to the guest. */
export interface Redirection {
  /** If false, only connections to names are caught, and `apply` waits for the first name that is allowed. */
  coversAddresses: boolean;
  /** Rejects if the kernel or the image cannot do it. */
  apply(): Promise<void>;
  onFailure(error: unknown): void;
}

/** Returns an `onFailure` that tells the user once for all the sandboxes of a launcher. */
export function warnOnceWith(notify: Notify): Redirection["onFailure"] {
  let hasWarned = false;
  return (error) => {
    if (hasWarned) return;
    hasWarned = true;
    notify(
      `Programs that ignore the proxy can reach names only, on ports ${USUAL_PORTS.join(", ")} and those that \`allow\` lists. Other ports need nftables in the kernel, and Perl in an image (${printable(excerpt(messageOf(error)))})`,
    );
  };
}

export interface Guest {
  channel: Channel;
  tell(call: GuestCall): Promise<void>;
  callerOf(socket: Duplex): Promise<string[] | null>;
}

export async function interceptDirect(guest: Guest, handler: DirectHandler, redirection?: Redirection): Promise<void> {
  let redirected: Promise<boolean> | undefined;
  const redirect = async (): Promise<boolean> => {
    if (!redirection) return false;
    try {
      await redirection.apply();
    } catch (error) {
      // A sandbox that has ended says nothing about the engine, and rejects here.
      await guest.tell({ op: "ping" });
      redirection.onFailure(error);
      return false;
    }
    await guest.tell({ op: "entrance" });
    return true;
  };
  const isRedirected = (): Promise<boolean> => (redirected ??= redirect());
  const resolver = new Resolver({
    decide: (name, processes) => handler.lookUp(name, processes),
    async expectConnection(name, host) {
      if (await isRedirected()) return;
      await guest.tell({ op: "offer", host, ports: [...USUAL_PORTS, ...handler.listedPorts(name)] });
    },
  });

  const serve = (route: number, act: (socket: Duplex, to?: Address) => Promise<unknown>): void => {
    guest.channel.route(route, (socket, to) => void act(socket, to).catch(() => socket.destroy()));
  };
  serve(ROUTES.query, async (socket) => {
    const [packet, processes] = await Promise.all([readPacket(socket), guest.callerOf(socket)]);
    socket.end(await resolver.answer(packet, processes ?? []));
  });
  serve(ROUTES.direct, async (socket, to) => {
    const host = to?.host.startsWith(`${STAND_IN_PREFIX}.`) ? resolver.nameOf(to.host) : to?.host;
    if (to && host) await handler.connect({ host, port: to.port }, socket);
    else socket.destroy();
  });
  serve(ROUTES.stuck, async (socket, to) => {
    if (to) handler.noteStuck(to, (await guest.callerOf(socket)) ?? []);
    socket.destroy();
  });
  await guest.tell({ op: "intercept" });
  // A redirected connection is accepted before it is refused. Offline, that would look like a working network.
  if (redirection?.coversAddresses && !handler.isOffline) await isRedirected();
}

function readPacket(socket: Duplex): Promise<Buffer> {
  return new Promise((resolve) => {
    let packet = Buffer.alloc(0);
    socket.on("data", (chunk) => {
      packet = Buffer.concat([packet, chunk], Math.min(packet.length + chunk.length, MAX_QUERY_BYTES));
    });
    for (const event of ["end", "close"]) socket.on(event, () => resolve(packet));
  });
}
