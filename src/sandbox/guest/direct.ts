// Catches the lookups and connections of programs that ignore the proxy. The host decides what happens to each.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import type { Connection } from "./connection.ts";
import { type Address, ENTRANCE_PORT, RESOLVER, ROUTES, STAND_IN_PREFIX } from "./protocol.ts";
import { listSockets, readNetFile, type SocketRow } from "./sockets.ts";

/** Opens a connection to the host, or returns null if there are too many. `client` finds the socket that caused it. */
export type Open = (route: number, client: () => SocketRow | undefined, to?: Address) => Connection | null;
/** Joins a socket to a connection, or closes the socket if there is none. */
export type Join = (socket: Socket, connection: Connection | null) => void;

const POLL_MS = 100;
/** How long a stand-in address listens after a lookup. Clients keep an address for up to a minute. */
const OFFER_MS = { https: 60_000, other: 5000 };

interface Offer {
  server: Server;
  timer: NodeJS.Timeout;
}

export class DirectTraffic {
  private readonly open: Open;
  private readonly join: Join;
  /** For each stand-in address, its listeners by port, and how many lookups still await their connection. */
  private readonly offers = new Map<string, { ports: Map<number, Offer>; awaited: number }>();
  private poll: NodeJS.Timeout | undefined;

  constructor(open: Open, join: Join) {
    this.open = open;
    this.join = join;
  }

  /** Starts the name server, and reports the connections that are stuck on their way to an IP address. */
  async start(): Promise<void> {
    const server = createSocket({ type: "udp4", reuseAddr: true });
    server.on("error", () => {});
    server.on("message", (query, { address, port }) => {
      const connection = this.open(ROUTES.query, () => listSockets("udp").find(({ local }) => local.port === port));
      if (port > 0) connection?.on("data", (reply) => server.send(reply, port, address));
      connection?.resume().end(query);
    });
    await once(server.bind({ address: RESOLVER, port: 53, exclusive: true }), "listening");
    if (readNetFile("route").trim().includes("\n")) this.watchStuckConnections();
  }

  /** Accepts the connections that the kernel redirects. From then on, none is stuck. */
  async openEntrance(): Promise<void> {
    await once(this.listen({ host: "0.0.0.0", port: ENTRANCE_PORT }), "listening");
    clearInterval(this.poll);
  }

  /**
   * Without redirection, a stand-in address must listen on the ports that a client may want. That keeps any other
   * server from taking such a port on all addresses, so it ends as soon as it can.
   */
  async offer(host: string, ports: number[]): Promise<void> {
    const offers = this.offers.get(host) ?? { ports: new Map<number, Offer>(), awaited: 0 };
    this.offers.set(host, offers);
    offers.awaited++;
    for (const port of ports) {
      if (offers.ports.get(port)?.timer.refresh()) continue;
      const server = this.listen({ host, port }).on("connection", () => {
        if (--offers.awaited > 0) return;
        for (const other of offers.ports.keys()) if (other !== 443) this.withdraw(host, other);
      });
      const timer = setTimeout(() => this.withdraw(host, port), port === 443 ? OFFER_MS.https : OFFER_MS.other);
      offers.ports.set(port, { server, timer });
      await once(server, "listening").catch(() => this.withdraw(host, port));
    }
  }

  private withdraw(host: string, port: number): void {
    const offers = this.offers.get(host);
    const offer = offers?.ports.get(port);
    if (!offers || !offer) return;
    clearTimeout(offer.timer);
    offer.server.close();
    offers.ports.delete(port);
    offers.awaited = 0;
  }

  private listen(address: Address): Server {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      // The client's socket still names the destination that it asked for.
      const client = listSockets("tcp").find(({ local, remote }) => {
        if (local.port !== socket.remotePort) return false;
        return socket.localAddress?.startsWith(`${STAND_IN_PREFIX}.`)
          ? remote.host === socket.localAddress
          : isOutside(remote);
      });
      this.join(socket, client ? this.open(ROUTES.direct, () => client, client.remote) : null);
    });
    return server.on("error", () => {}).listen({ ...address, exclusive: true });
  }

  private watchStuckConnections(): void {
    let opened = "";
    let reported = new Set<string>();
    this.poll = setInterval(() => {
      // The table of sockets is slow to read, so it is read only if the counter ActiveOpens has moved.
      const count = /^Tcp:(?: -?\d+){5}/m.exec(readNetFile("snmp"))?.[0] ?? "";
      if (count === opened) return;
      opened = count;
      const stuck = listSockets("tcp").filter(
        ({ isConnecting, local, remote }) => isConnecting && isOutside(remote) && remote.host !== local.host,
      );
      for (const row of stuck) if (!reported.has(row.inode)) this.open(ROUTES.stuck, () => row, row.remote);
      reported = new Set(stuck.map(({ inode }) => inode));
    }, POLL_MS);
  }
}

function isOutside({ host, port }: Address): boolean {
  return port > 0 && !host.match(/^127\.|^(0000:){7}/);
}
