// Reads the sandbox's sockets from /proc/net.
import { readFileSync } from "node:fs";
import type { Address } from "./protocol.ts";

export interface SocketRow {
  local: Address;
  remote: Address;
  isConnecting: boolean;
  isListening: boolean;
  /** "0" once no process holds the socket. */
  inode: string;
}

const SYN_SENT = "02";
const LISTEN = "0A";

export function readNetFile(name: string): string {
  try {
    return readFileSync(`/proc/self/net/${name}`, "utf8");
  } catch {
    // A kernel without IPv6 has no tables for it.
    return "";
  }
}

/** Lists the sockets that a process still holds first. */
export function listSockets(protocol: "tcp" | "udp"): SocketRow[] {
  const lines = [protocol, `${protocol}6`].flatMap((name) => readNetFile(name).split("\n").slice(1, -1));
  const rows = lines.map((line): SocketRow => {
    const [, local = "", remote = "", state, , , , , , inode = "0"] = line.trim().split(/ +/);
    const [isConnecting, isListening] = [state === SYN_SENT, state === LISTEN];
    return { local: readAddress(local), remote: readAddress(remote), isConnecting, isListening, inode };
  });
  return rows.sort((a, b) => Number(a.inode === "0") - Number(b.inode === "0"));
}

/** The table holds little-endian words in hexadecimal. An IPv4 address that is mapped into IPv6 is given as IPv4. */
function readAddress(text: string): Address {
  const [words = "", port = ""] = text.replace(/^0{16}FFFF0000/, "").split(":");
  const bytes = Buffer.from(words, "hex").swap32();
  const host = bytes.length === 4 ? bytes.join(".") : bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:");
  return { host, port: Number.parseInt(port, 16) };
}
