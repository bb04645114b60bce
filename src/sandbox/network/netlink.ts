// The netlink messages that lead a sandbox's direct connections to its guest. The numbers are those of Linux's headers
// rtnetlink.h and nf_tables.h. No message connects the sandbox to anything outside its own network namespace.
import { ENTRANCE_PORT, STAND_IN_PREFIX } from "../guest/protocol.ts";

export interface Netlink {
  protocol: number;
  messages: Buffer;
}

const LOOPBACK = Buffer.from([127, 0, 0, 1]);
const REQUEST = 0x1;
const CREATE = 0x400;
const APPEND = 0x800;

/**
 * Adds a default route through a device that is connected to nothing. A connection to an IP address then waits 3
 * seconds for a neighbour before it fails, which lets the guest see it.
 */
export function deadEndRoute(): Netlink {
  const [NEW_LINK, NEW_ROUTE, INDEX, UP] = [16, 24, 100, 1];
  const link = [little(0), little(INDEX), little(UP), little(UP), text(3, "eth0"), nested(18, text(1, "veth"))];
  // An IPv4 unicast route in the main table, with the scope of a link.
  const route = [Buffer.from([2, 0, 0, 0, 254, 3, 253, 1]), little(0), field(4, little(INDEX)), field(7, LOOPBACK)];
  return { protocol: 0, messages: Buffer.concat([message(NEW_LINK, CREATE, link), message(NEW_ROUTE, CREATE, route)]) };
}

/** Sends each TCP connection to a stand-in address, or to any address but a loopback one, to the guest's entrance. */
export function redirection(): Netlink {
  const [BEGIN, END, NEW_TABLE, NEW_CHAIN, NEW_RULE] = [16, 17, 0xa00, 0xa03, 0xa06];
  const [batch, ipv4, table] = [Buffer.from([0, 0, 0, 10]), Buffer.from([2, 0, 0, 0]), text(1, "nat")];
  const outputHook = nested(4, number(1, 3), number(2, -100));
  const isTcp = [expression("meta", number(1, 1), number(2, 16)), compare("is", Buffer.from([6]))];
  const rule = (...steps: Buffer[]): Buffer =>
    message(NEW_RULE, CREATE | APPEND, [ipv4, table, text(2, "output"), nested(4, ...isTcp, ...steps)]);
  const messages = [
    message(BEGIN, 0, [batch]),
    message(NEW_TABLE, CREATE, [ipv4, table]),
    message(NEW_CHAIN, CREATE, [ipv4, table, text(3, "output"), outputHook, text(7, "nat")]),
    rule(...destination("is", STAND_IN_PREFIX.split(".").map(Number)), ...toEntrance(null)),
    rule(...destination("is not", [127]), ...toEntrance(LOOPBACK)),
    message(END, 0, [batch]),
  ];
  return { protocol: 12, messages: Buffer.concat(messages) };
}

/** Tests the first bytes of the destination address, which is at offset 16 of the network header. */
function destination(test: "is" | "is not", prefix: number[]): Buffer[] {
  const load = expression("payload", number(1, 1), number(2, 1), number(3, 16), number(4, prefix.length));
  return [load, compare(test, Buffer.from(prefix))];
}

/** Changes the destination's port, and its address if one is given. */
function toEntrance(address: Buffer | null): Buffer[] {
  const store = (register: number, value: Buffer): Buffer =>
    expression("immediate", number(1, register), nested(2, field(1, value)));
  const nat = [number(1, 1), number(2, 2), number(5, 1), ...(address ? [number(3, 2)] : [])];
  const port = Buffer.from([ENTRANCE_PORT >> 8, ENTRANCE_PORT & 255]);
  return [store(1, port), ...(address ? [store(2, address)] : []), expression("nat", ...nat)];
}

function compare(test: "is" | "is not", value: Buffer): Buffer {
  return expression("cmp", number(1, 1), number(2, test === "is" ? 0 : 1), nested(3, field(1, value)));
}

function expression(name: string, ...fields: Buffer[]): Buffer {
  return nested(1, text(1, name), nested(2, ...fields));
}

function message(type: number, flags: number, parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([little(16 + body.length), little(type | ((REQUEST | flags) << 16)), Buffer.alloc(8), body]);
}

function field(type: number, value: Buffer): Buffer {
  return Buffer.concat([little((4 + value.length) | (type << 16)), value, Buffer.alloc(-value.length & 3)]);
}

function nested(type: number, ...fields: Buffer[]): Buffer {
  return field(type | 0x8000, Buffer.concat(fields));
}

function text(type: number, value: string): Buffer {
  return field(type, Buffer.from(`${value}\0`));
}

/** The numbers of nf_tables are big-endian. */
function number(type: number, value: number): Buffer {
  return field(type, little(value).reverse());
}

function little(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}

/** Returns Perl statements that send the messages, and die if the kernel refuses one. Node has no netlink sockets. */
export function perlToSend({ protocol, messages }: Netlink): string {
  return `socket(my $link, 16, 3, ${protocol}) or die "netlink: $!\\n";
send($link, pack("H*", "${messages.toString("hex")}"), 0) or die "netlink: $!\\n";
if (defined recv($link, my $refusal, 65536, 0x40)) { $! = -unpack("x16 l", $refusal); die "netlink: $!\\n" }`;
}
