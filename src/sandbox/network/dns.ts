// As much of DNS (RFC 1035) as a resolver needs that answers each name with at most one IPv4 address.

const HEADER_BYTES = 12;
const MAX_NAME_BYTES = 255;
export const TYPE_A = 1;

export interface Query {
  id: number;
  /** In lower case and without a final dot. A byte that no host name has is written as `%` and two digits. */
  name: string;
  type: number;
  /** The header and the question, which a reply repeats. */
  start: Buffer;
}

/** Returns null unless the packet is a standard query with one question. */
export function readQuery(packet: Buffer): Query | null {
  if (packet.length < HEADER_BYTES || packet.readUInt8(2) >> 3 !== 0 || packet.readUInt16BE(4) !== 1) return null;
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (let length = packet[at]; length !== 0; length = packet[at]) {
    if (length === undefined || length > 63 || at + length >= HEADER_BYTES + MAX_NAME_BYTES) return null;
    const label = packet.toString("latin1", at + 1, at + 1 + length);
    labels.push(label.replace(/[^\w-]/g, (byte) => `%${Buffer.from(byte, "latin1").toString("hex")}`).toLowerCase());
    at += 1 + length;
  }
  if (packet.length < at + 5) return null;
  const start = packet.subarray(0, at + 5);
  return { id: packet.readUInt16BE(0), name: labels.join("."), type: packet.readUInt16BE(at + 1), start };
}

/** Without an address, the reply says that there is no such name, which is the one failure that clients do not retry. */
export function writeReply({ start, type }: Query, address: string | null): Buffer {
  // A pointer to the question's name, the type and class, a lifetime of 0, and the length of the address.
  const record = [0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 0, 0, 0, 4];
  const answer = address !== null && type === TYPE_A ? [...record, ...address.split(".").map(Number)] : [];
  const reply = Buffer.concat([start, Buffer.from(answer)]);
  reply.writeUInt16BE(address === null ? 0x8183 : 0x8180, 2);
  reply.fill(0, 6, HEADER_BYTES).writeUInt16BE(Number(answer.length > 0), 6);
  return reply;
}
