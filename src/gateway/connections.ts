// The host's outgoing HTTP connections. They are reused, support TLS, and honour the environment's proxy settings.
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { TLSSocket } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { codeOf, messageOf } from "../base/errors.ts";
import { onAbort, sharedController } from "../base/signals.ts";
import type { HeaderMap } from "../wire/types.ts";
import { type HostProxy, proxyFor } from "./host-proxy.ts";

/** No connection was made, so nothing of the request reached the server. The message names no host. */
export class Unreachable extends Error {}

export interface Post {
  headers: HeaderMap;
  body: Buffer;
  /** Aborts the request, or the rest of its response. */
  signal: AbortSignal;
}

interface Route {
  agent: http.Agent;
  proxy: HostProxy | null;
}

/** A reused connection that the server has closed fails within one round trip. A later failure has another cause. */
const STALE_MS = 2000;
/**
 * Node abandons each of a host's addresses but the last after 250 ms. On a slow link without IPv6, that loses the only
 * address that works. This allows for a slow round trip and one lost packet.
 */
const AGENT_OPTIONS = { keepAlive: true, autoSelectFamilyAttemptTimeout: 2500 };
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

export class Connections {
  /** By origin. */
  readonly #routes = new Map<string, Route>();
  readonly #closed = sharedController();

  /** Does not follow redirects. The only headers that it adds describe the connection and the body's length. */
  async post(url: string, { headers, body, signal }: Post): Promise<IncomingMessage> {
    for (;;) {
      const began = performance.now();
      const all = { ...headers, "accept-encoding": "identity", "content-length": String(body.length) };
      const { request, connected } = this.#open(url, all, signal);
      const answered = new Promise<IncomingMessage>((resolve, reject) => {
        request.on("response", resolve).on("error", reject).end(body);
      });
      answered.catch(() => undefined);
      try {
        await connected;
        const response = await answered;
        if (response.statusCode !== 407) return response;
        response.destroy();
        throw unreachable("refused with status 407", this.#route(url).proxy);
      } catch (error) {
        const closed = request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(codeOf(error) ?? "");
        if (!closed || signal.aborted || performance.now() - began > STALE_MS) throw error;
        // The other idle connections are likely to be closed too.
        for (const socket of Object.values(this.#route(url).agent.freeSockets).flat()) socket?.destroy();
      }
    }
  }

  /** Connects as `post` would, and sends nothing. */
  async probe(url: string, signal: AbortSignal): Promise<void> {
    const { request, connected } = this.#open(url, {}, signal);
    await connected.finally(() => request.destroy());
  }

  close(): void {
    for (const { agent } of this.#routes.values()) agent.destroy();
    this.#closed.abort();
  }

  #open(url: string, headers: HeaderMap, signal: AbortSignal): { request: ClientRequest; connected: Promise<void> } {
    const { agent, proxy } = this.#route(url);
    const request = (url.startsWith("https:") ? https : http).request(url, { method: "POST", headers, agent, signal });
    let unlisten: (() => void) | undefined;
    const connected = new Promise<void>((resolve, reject) => {
      const fail = (cause: string): void => {
        reject(unreachable(cause, proxy));
        request.destroy();
      };
      // A request that is still waiting for a proxy's tunnel emits no error when it is aborted.
      unlisten = onAbort(signal, () => fail("no answer"));
      request.on("error", (error) => fail(codeOf(error) ?? messageOf(error)));
      // `statusCode` is only present for a tunnel.
      request.on("proxyConnect", ({ statusCode = 200 }) => {
        if (statusCode !== 200) fail(`refused with status ${statusCode}`);
      });
      request.on("socket", (socket) => {
        if (request.reusedSocket) resolve();
        else if (socket instanceof TLSSocket) socket.once("secureConnect", resolve);
        else if (socket.connecting) socket.once("connect", resolve);
        else resolve();
      });
    });
    return { request, connected: connected.finally(unlisten) };
  }

  #route(url: string): Route {
    const { origin, protocol } = new URL(url);
    const known = this.#routes.get(origin);
    if (known) return known;
    const proxy = proxyFor(url, process.env);
    const [Direct, Proxied] = protocol === "https:" ? [https.Agent, HttpsProxyAgent] : [http.Agent, HttpProxyAgent];
    // An HTTP agent only tracks a tunnel once it is open, so the signal is needed to close tunnels that never open.
    const agent = proxy
      ? new Proxied(proxy.url, { ...AGENT_OPTIONS, signal: this.#closed.signal })
      : new Direct(AGENT_OPTIONS);
    this.#routes.set(origin, { agent, proxy });
    return { agent, proxy };
  }
}

function unreachable(cause: string, proxy: HostProxy | null): Unreachable {
  const way = proxy ? `, through the proxy in ${proxy.variable}` : "";
  const remedy = UNTRUSTED.test(cause) ? "; to trust its certificate, name the issuer's in NODE_EXTRA_CA_CERTS" : "";
  return new Unreachable(cause + way + remedy);
}
