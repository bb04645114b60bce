// Where a sandbox may connect to. Pure: the caller looks names up.
import ipaddr from "ipaddr.js";
import type { Network } from "../format/sandbox.ts";

export interface Endpoint {
  /** A name in lower case, or an address without brackets. */
  host: string;
  port: number;
}

/** The port in the record of a name's lookup, which comes before any port is known. */
export const LOOKUP_PORT = 0;

/** Throws if `url` is not a URL. Numeric hosts such as `0x7f.1` are normalised to the address that they stand for. */
export function endpointOf(url: string): Endpoint {
  const { hostname, port, protocol } = new URL(url);
  return { host: hostname.replace(/^\[|\]$|\.$/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

export function formatEndpoint({ host, port }: Endpoint): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** An entry of `allow`; its port is null if it admits every port. */
export function allowEntry(entry: string): { host: string; port: number | null } {
  const port = /:(\d+)$/.exec(entry)?.[1];
  return { host: endpointOf(`http://${entry}`).host, port: port === undefined ? null : Number(port) };
}

/** Why a destination is refused by its name alone, before any look-up leaves the machine; null if it is not. */
export function refusalByName({ mode, allow }: Network, target: Endpoint, barred: Endpoint[]): string | null {
  if (mode === "offline") return "offline";
  if (barred.some(({ host, port }) => host === target.host && port === target.port)) return BARRED;
  return mode === "open" || isListed(allow, target) ? null : "not on the allow list";
}

/** Whether a destination is the sandbox itself: a loopback address in any form, unless `allow` gives it to the host. */
export function isOwnServer({ allow }: Network, target: Endpoint): boolean {
  return isLocalHost(target.host) && !isListed(allow, target);
}

export function isLocalHost(host: string): boolean {
  return ipaddr.isValid(host) ? isLoopback(host) : /(^|\.)localhost$/.test(host);
}

export function isListed(allow: string[], target: Endpoint): boolean {
  const admits = (port: number | null): boolean => port === null || [port, LOOKUP_PORT].includes(target.port);
  return allow.map(allowEntry).some(({ host, port }) => host === target.host && admits(port));
}

export interface Surroundings {
  /** This machine's own addresses. */
  own: string[];
  /** Model servers and PInspect's own ports, by address. */
  barred: Endpoint[];
  /** The destination is a host name on the HTTPS port that an install asked for. Many networks serve registries themselves. */
  mayBeMirror?: boolean;
}

/** Why a destination that passed by name is refused at the address it resolved to; null if it is not. */
export function refusalByAddress(
  { mode }: Network,
  { host, port }: Endpoint,
  { own, barred, mayBeMirror }: Surroundings,
): string | null {
  const isOwn = (address: string): boolean => isLoopback(address) || own.some((other) => sameAddress(other, address));
  const reaches = (other: Endpoint): boolean => sameAddress(other.host, host) || (isOwn(other.host) && isOwn(host));
  if (barred.some((other) => other.port === port && reaches(other))) return BARRED;
  if (mode === "allow") return null;
  if (isOwn(host)) return "this machine";
  if (mayBeMirror && ipaddr.process(host).range() !== "linkLocal") return null;
  return isPublic(host) ? null : "not a public address";
}

export function isPublic(address: string): boolean {
  const parsed = ipaddr.process(address);
  // IPv6 outside 2000::/3 includes forms that embed an IPv4 address.
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3")));
}

function isLoopback(address: string): boolean {
  return ["loopback", "unspecified"].includes(ipaddr.process(address).range());
}

const BARRED = "a model server or a port of the harness";

function sameAddress(a: string, b: string): boolean {
  return ipaddr.process(a).toNormalizedString() === ipaddr.process(b).toNormalizedString();
}
