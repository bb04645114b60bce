// Namespaces leave two ways out: the user's kernel keyring, and sockets to a virtual machine's host (AF_VSOCK).
import type { LockedSandbox } from "../../format/sandbox.ts";

/** `keys` is the first of add_key, request_key and keyctl. */
const SYSCALLS = {
  x64: { audit: 0xc000003e, socket: 41, keys: 248 },
  arm64: { audit: 0xc00000b7, socket: 198, keys: 217 },
};
/** io_uring is blocked because it can open sockets without the socket call. */
const IO_URING_SETUP = 425;
const X32_CALLS = 0x40000000;
const AF_VSOCK = 40;

const OP = { load: 0x20, equal: 0x15, atLeast: 0x35, return: 0x06 };
const FIELD = { call: 0, arch: 4, firstArgument: 16 };
const ALLOW = 0x7fff0000;
const ENOSYS = 0x00050000 | 38;

/** An operation, its operand, and for a comparison how many instructions to skip if true and if false. */
type Instruction = [op: number, operand: number, ifTrue?: number, ifFalse?: number];

function refuseIf(op: number, operand: number): Instruction[] {
  return [
    [op, operand, 0, 1],
    [OP.return, ENOSYS],
  ];
}

/** Builds a classic BPF program that fails those calls, and all calls of another architecture, with ENOSYS. */
export function seccompFilter(arch: LockedSandbox["arch"]): Buffer {
  const { audit, socket, keys } = SYSCALLS[arch];
  const program: Instruction[] = [
    [OP.load, FIELD.arch],
    [OP.equal, audit, 1, 0],
    [OP.return, ENOSYS],
    [OP.load, FIELD.call],
    ...refuseIf(OP.atLeast, X32_CALLS),
    ...[keys, keys + 1, keys + 2, IO_URING_SETUP].flatMap((call) => refuseIf(OP.equal, call)),
    [OP.equal, socket, 0, 3],
    [OP.load, FIELD.firstArgument],
    ...refuseIf(OP.equal, AF_VSOCK),
    [OP.return, ALLOW],
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [op, operand, ifTrue = 0, ifFalse = 0]] of program.entries()) {
    bytes.writeUInt16LE(op, index * 8);
    bytes.set([ifTrue, ifFalse], index * 8 + 2);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
