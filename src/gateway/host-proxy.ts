// Finds the proxy that the environment sets for a URL. The rules are curl's, except that loopback is never proxied.
import http from "node:http";
import https from "node:https";
import { unescape as percentDecode } from "node:querystring";
import type { Duplex } from "node:stream";
import ipaddr from "ipaddr.js";
import { PInspectError } from "../base/errors.ts";
import { onAbort } from "../base/signals.ts";
import { type Endpoint, endpointOf, formatEndpoint } from "../referee/addresses.ts";

export interface HostProxy {
  url: URL;
  /**
   * The environment variable that sets the proxy. Messages name the variable, because the URL may contain a password.
   */
  variable: string;
}

/** Throws a setup error if the applicable variable is not a usable proxy URL. */
export function proxyFor(url: string, env: NodeJS.ProcessEnv): HostProxy | null {
  const findSetVariable = (name: string): string | undefined =>
    [name, name.toUpperCase()].find((one) => env[one]?.trim());
  const variable = findSetVariable(url.startsWith("https:") ? "https_proxy" : "http_proxy");
  const exceptions = `localhost,127.0.0.0/8,::1,0.0.0.0,${env[findSetVariable("no_proxy") ?? ""] ?? ""}`;
  const target = endpointOf(url);
  if (
    variable === undefined ||
    exceptions.split(/[\s,]+/).some((entry) => matchesNoProxyEntry(entry.toLowerCase(), target))
  ) {
    return null;
  }
  const value = env[variable]?.trim() ?? "";
  const whole = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(whole) && URL.canParse(whole)) return { url: new URL(whole), variable };
  throw new PInspectError(
    "setup",
    `${variable} is not the URL of an HTTP proxy. Set it to one such as http://proxy.example.org:3128, or unset it.`,
  );
}

/** Asks the proxy for a connection to the target, which lasts until the signal aborts. Null means that it gave none. */
export function tunnelThrough({ url }: HostProxy, target: Endpoint, signal: AbortSignal): Promise<Duplex | null> {
  const path = formatEndpoint(target);
  const login = Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString("base64");
  const headers = { host: path, ...(url.username && { "proxy-authorization": `Basic ${login}` }) };
  const request = (url.protocol === "https:" ? https : http).request(url.origin, {
    method: "CONNECT",
    path,
    headers,
    signal,
  });
  return new Promise((resolve) => {
    request.on("error", () => resolve(null)).end();
    request.on("connect", ({ statusCode }, socket, head) => {
      socket.on("error", () => socket.destroy());
      socket.on(
        "close",
        onAbort(signal, () => socket.destroy()),
      );
      if (head.length > 0) socket.unshift(head);
      if (statusCode !== 200) socket.destroy();
      resolve(socket.destroyed ? null : socket);
    });
  });
}

function matchesNoProxyEntry(entry: string, { host, port }: Endpoint): boolean {
  if (entry === "*") return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return ipaddr.isValid(host) && ipaddr.parse(host).kind() === range[0].kind() && ipaddr.parse(host).match(range);
  }
  const [, name = entry, entryPort = port] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? [];
  const domain = name.replace(/^\*?\.|^\[|\]$|\.$/g, "");
  return Number(entryPort) === port && `.${host}`.endsWith(`.${domain}`);
}
