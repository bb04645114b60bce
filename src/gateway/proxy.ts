// The web proxy, which also decides on the lookups and connections that ignore it. Every arm uses it, so arms differ
// only in whether it allows a connection. It records hosts and byte counts, but never content.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { connect, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf } from "../base/errors.ts";
import { sameJson } from "../base/json.ts";
import { onAbort } from "../base/signals.ts";
import type { Network } from "../format/sandbox.ts";
import {
  allowEntry,
  type Endpoint,
  formatEndpoint,
  isListed,
  isOwnServer,
  isPublic,
  LOOKUP_PORT,
  refusalByAddress,
  refusalByName,
} from "../referee/addresses.ts";
import type { DirectHandler, Sandbox } from "../sandbox/types.ts";
import type { Recorder } from "./hooks.ts";
import { type HostProxy, proxyFor, tunnelThrough } from "./host-proxy.ts";

const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;
const HTTPS_PORT = 443;
const UNDELIVERABLE = "this sandbox can reach an IP address only through the proxy";

/** The status for a client whose connection was not made. */
type Denial = 403 | 502;

interface Lookup {
  connection: number;
  processes: string[] | null;
}

export class WebProxy implements DirectHandler {
  readonly #network: Network;
  readonly #barred: Endpoint[];
  readonly #recorder: Recorder;
  readonly #sandbox: Sandbox;
  readonly #outerProxies: NodeJS.ProcessEnv;
  readonly #isInstall: boolean;
  readonly #pending = new Set<Promise<unknown>>();
  /** For each name, the lookups that no connection has followed yet. */
  readonly #lookups = new Map<string, Lookup[]>();
  #connections = 0;

  /**
   * `barred` lists the addresses that no sandbox may reach: the locked model servers and PInspect's own ports. `install` is
   * given for the commands of an install, whose connections go through any proxy that its variables name.
   */
  constructor(
    network: Network,
    barred: Endpoint[],
    recorder: Recorder,
    sandbox: Sandbox,
    install?: { proxies: NodeJS.ProcessEnv },
  ) {
    this.#outerProxies = install?.proxies ?? {};
    this.#isInstall = install !== undefined;
    this.#sandbox = sandbox;
    this.#network = network;
    this.#barred = barred;
    this.#recorder = recorder;
  }

  get isOffline(): boolean {
    return this.#network.mode === "offline";
  }

  async lookUp(host: string, processes: string[]): Promise<boolean> {
    const target = { host, port: LOOKUP_PORT };
    const { addresses, refusal } = await this.#checkTarget(target);
    const lookup = { connection: ++this.#connections, processes };
    this.#record(target, lookup, refusal);
    const earlier = this.#lookups.get(host) ?? [];
    earlier.push(lookup);
    this.#lookups.set(host, earlier);
    return refusal === null && (addresses.length > 0 || this.#outerProxyFor({ host, port: HTTPS_PORT }) !== null);
  }

  listedPorts(name: string): number[] {
    return this.#network.allow.map(allowEntry).flatMap(({ host, port }) => (host === name ? (port ?? []) : []));
  }

  /** Connects a client that went straight to the target. */
  async connect(target: Endpoint, client: Duplex): Promise<void> {
    const remote = await this.#open(target, client, true);
    if (typeof remote === "number") client.destroy();
    else splice(client, remote);
  }

  noteStuck(target: Endpoint, processes: string[]): void {
    const refusal = refusalByName(this.#network, target, this.#barred) ?? UNDELIVERABLE;
    this.#record(target, { connection: ++this.#connections, processes }, refusal);
  }

  /** Connects a client that asked the proxy. `answer` reports the status to the client, if its protocol allows that. */
  async tunnel(target: Endpoint, client: Duplex, answer: (status: 200 | Denial) => void): Promise<void> {
    const remote = await this.#open(target, client);
    answer(typeof remote === "number" ? remote : 200);
    if (typeof remote === "number") client.end();
    else splice(client, remote);
  }

  /** Passes on one plain HTTP request. */
  async relay(target: Endpoint, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const remote = await this.#open(target, request.socket);
    if (typeof remote === "number") {
      response.writeHead(remote).end(`${http.STATUS_CODES[remote]}\n`);
      return;
    }
    response.on("close", () => remote.destroy());
    const { host, pathname, search } = new URL(request.url ?? "");
    const options = {
      method: request.method,
      path: pathname + search,
      headers: { ...getEndToEndHeaders(request), host },
    };
    const onward = request.pipe(http.request({ ...options, createConnection: () => remote }));
    onward.on("error", () => response.destroy());
    const [reply] = await once(onward, "response");
    await pipeline(reply, response.writeHead(reply.statusCode, getEndToEndHeaders(reply)));
  }

  /**
   * Settles when the byte counts of all connections so far are recorded. The connections close when the work is over.
   */
  async drain(): Promise<void> {
    await Promise.allSettled(this.#pending);
  }

  async #open(target: Endpoint, client: Duplex, isDirect = false): Promise<Duplex | Denial> {
    // Some clients send loopback addresses to the proxy. Those connections are routed back into the sandbox.
    if (isOwnServer(this.#network, target)) {
      return (await this.#sandbox.dial(isIP(target.host) ? target.host : "localhost", target.port)) ?? 502;
    }
    const { participant, signal, emit } = this.#recorder;
    const [{ addresses, refusal }, caller] = await Promise.all([
      this.#checkTarget(target),
      this.#sandbox.callerOf(client),
    ]);
    if (signal.aborted) return 403;
    // The built-in programs use the proxy, so a direct client that has gone was not one of them.
    const processes = caller ?? (isDirect ? [] : null);
    const connection = this.#takeLookup(target.host, processes, isDirect) ?? ++this.#connections;
    this.#record(target, { connection, processes }, refusal);
    if (refusal !== null || signal.aborted) return 403;
    const outer = this.#outerProxyFor(target);
    if (outer) return (await tunnelThrough(outer, target, signal)) ?? 502;

    let error: string | null = addresses.length === 0 ? "ENOTFOUND" : null;
    const note = (sent: number, received: number): void => {
      emit({ type: "disconnect", participant, connection, sent, received, error });
    };
    if (error !== null) {
      note(0, 0);
      return 502;
    }
    // Connect to the addresses that were checked, because a second DNS lookup could return different ones.
    const checked = addresses.map((address) => ({ address, family: isIP(address) }));
    const remote = connect({
      ...target,
      allowHalfOpen: true,
      autoSelectFamily: true,
      lookup: (_host, _options, done) => done(null, checked),
    });
    const unlisten = onAbort(signal, () => remote.destroy());
    remote.on("error", (cause) => {
      error = codeOf(cause) ?? messageOf(cause);
    });
    const closed = new Promise<void>((resolve) => remote.on("close", () => resolve())).then(() => {
      unlisten();
      note(remote.bytesWritten, remote.bytesRead);
      this.#pending.delete(closed);
    });
    this.#pending.add(closed);
    await Promise.race([once(remote, "connect"), closed]).catch(() => undefined);
    return remote.destroyed ? 502 : remote;
  }

  /**
   * Returns the number of the lookup that led to a connection, so that the two count once. Some clients also look a
   * name up before they ask the proxy. A direct client may have exited before its processes were read.
   */
  #takeLookup(host: string, processes: string[] | null, isDirect: boolean): number | undefined {
    const lookups = this.#lookups.get(host) ?? [];
    const index = lookups.findLastIndex((lookup) => sameJson(lookup.processes, processes));
    if (index >= 0) return lookups.splice(index, 1)[0]?.connection;
    return isDirect ? lookups.pop()?.connection : undefined;
  }

  #outerProxyFor(target: Endpoint): HostProxy | null {
    const url = `${target.port === 80 ? "http" : "https"}://${formatEndpoint(target)}`;
    return URL.canParse(url) ? proxyFor(url, this.#outerProxies) : null;
  }

  #record(target: Endpoint, { connection, processes }: Lookup, reason: string | null): void {
    const { participant, signal, emit } = this.#recorder;
    const verdict = reason === null ? "allowed" : "refused";
    if (!signal.aborted) emit({ type: "connect", participant, connection, ...target, processes, verdict, reason });
  }

  async #checkTarget(target: Endpoint): Promise<{ addresses: string[]; refusal: string | null }> {
    const byName = refusalByName(this.#network, target, this.#barred);
    if (byName !== null) return { addresses: [], refusal: byName };
    const addresses = await resolveHost(target.host);
    // Many public host names share an IP address, so the address is compared with the model servers' addresses only if
    // the target is an IP address or a private name.
    const byAddress = isIP(target.host) !== 0 || !addresses.every(isPublic);
    const suspects = byAddress ? this.#barred.filter(({ port }) => port === target.port) : [];
    const resolved = await Promise.all(suspects.map(({ host }) => resolveHost(host)));
    const barred = resolved.flat().map((host) => ({ host, port: target.port }));
    const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
    // An install has the open network and a list of mirrors, which may be private.
    const network: Network = isListed(this.#network.allow, target)
      ? { ...this.#network, mode: "allow" }
      : this.#network;
    const mayBeMirror = this.#isInstall && isIP(target.host) === 0 && [HTTPS_PORT, LOOKUP_PORT].includes(target.port);
    const refusals = addresses.map((host) =>
      refusalByAddress(network, { ...target, host }, { own, barred, mayBeMirror }),
    );
    return { addresses, refusal: refusals.find((refusal) => refusal !== null) ?? null };
  }
}

function splice(client: Duplex, remote: Duplex): void {
  if (client.destroyed) {
    remote.destroy();
    return;
  }
  client.on("close", () => remote.destroy());
  remote.on("close", () => client.end());
  client.pipe(remote).pipe(client);
}

async function resolveHost(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

function getEndToEndHeaders({ headers }: IncomingMessage): http.OutgoingHttpHeaders {
  const { "content-length": length, ...others } = headers;
  const kept = Object.fromEntries(Object.entries(others).filter(([name]) => !HOP_HEADERS.test(name)));
  // Node mangles a file name that is not ASCII in a `content-disposition` that comes after the length.
  return length === undefined ? kept : { ...kept, "content-length": length };
}
