// The program inside every sandbox. It is bundled into one file, which the subject can read.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { Commands } from "./commands.ts";
import { Connection } from "./connection.ts";
import { DirectTraffic } from "./direct.ts";
import { frameReader, writeFrame } from "./frames.ts";
import { Listings, read } from "./list.ts";
import { LoadMeter } from "./load.ts";
import { watchOomKills } from "./memory.ts";
import { Pipes } from "./pipes.ts";
import { callerOf } from "./processes.ts";
import { type Address, type GuestCall, type GuestMessage, type HostMessage, MAX_CONNECTIONS } from "./protocol.ts";
import { put, removePaths, setAttributes } from "./put.ts";
import { describeSystemError } from "./reason.ts";
import { listSockets, type SocketRow } from "./sockets.ts";

const EXIT_MS = 250;
const POLL_MS = 25;

const meter = new LoadMeter((load) => send({ kind: "load", ...load }));
const commands = new Commands(new Pipes(process.argv.slice(2).map(Number)), () => meter.delay);
const connections = new Map<number, Connection>();
const listings = new Listings();
/** For each connection, how to find the socket of the process that made it. */
const clients = new Map<number, () => SocketRow | undefined>();
const direct = new DirectTraffic(open, join);
const countOomKills = watchOomKills();
let lastConnection = 0;

function send(message: GuestMessage, body?: Uint8Array, done?: () => void): void {
  writeFrame(process.stdout, message, body, done);
}

function open(port: number, client: () => SocketRow | undefined, to?: Address): Connection | null {
  if (connections.size >= MAX_CONNECTIONS) return null;
  const id = ++lastConnection;
  const connection = new Connection(id, send);
  connections.set(id, connection);
  clients.set(id, client);
  send({ kind: "connect", id, port, to });
  return connection.on("close", () => {
    connections.delete(id);
    clients.delete(id);
  });
}

function join(socket: Socket, connection: Connection | null): void {
  if (connection === null) {
    socket.destroy();
    return;
  }
  connection.on("close", () => socket.destroySoon());
  socket.on("error", () => connection.destroy());
  socket.pipe(connection).pipe(socket);
}

function forward(socket: Socket, port: number): void {
  const isClient = ({ local, remote }: SocketRow): boolean =>
    local.port === socket.remotePort && remote.port === socket.localPort;
  join(
    socket,
    open(port, () => listSockets("tcp").find(isClient)),
  );
}

async function listen(port: number): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => forward(socket, port));
  // A failed accept must not end the guest.
  server.on("error", () => {});
  await once(server.listen({ port, host: "127.0.0.1", exclusive: true }), "listening");
}

async function dial({ host, port, route }: Extract<GuestCall, { op: "dial" }>): Promise<void> {
  const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
  await once(socket, "connect");
  forward(socket, route);
}

async function perform(id: number, call: GuestCall, body: Buffer): Promise<{ value: unknown; body?: Buffer }> {
  if (call.op === "exec") {
    const kills = countOomKills();
    const { value, body: output } = await commands.run(id, call, body);
    return { value: { ...value, outOfMemory: countOomKills() > kills }, body: output };
  }
  if (call.op === "read") return read(call.folder, call.stretches);
  if (call.op === "list") return { value: null, body: Buffer.from(JSON.stringify(listings.page(call))) };
  if (call.op === "put") put(call.folder, call.entries, body);
  if (call.op === "remove") removePaths(call.folder, call.paths);
  if (call.op === "mark") listings.mark(call.folder, call.except);
  if (call.op === "attributes") setAttributes(call.folder, call.entries);
  if (call.op === "kill") commands.kill(call.call);
  if (call.op === "halt") await commands.halt();
  if (call.op === "caller") return { value: await findCaller(call.connection) };
  if (call.op === "dial") await dial(call);
  if (call.op === "listen") await listen(call.port);
  if (call.op === "intercept") await direct.start();
  if (call.op === "entrance") await direct.openEntrance();
  if (call.op === "offer") await direct.offer(call.host, call.ports);
  return { value: null };
}

/** Returns null if no process holds the connection any more. */
async function findCaller(connection: number): Promise<string[] | null> {
  const findInode = (): string => clients.get(connection)?.()?.inode ?? "0";
  const names = callerOf(findInode());
  if (names.length > 0) return names;
  // A process that is exiting cannot be read, but keeps its sockets until it has given back its memory.
  for (let waited = 0; waited < EXIT_MS && findInode() !== "0"; waited += POLL_MS) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  return findInode() === "0" ? null : [];
}

async function answer(id: number, call: GuestCall, body: Buffer): Promise<void> {
  try {
    const result = await perform(id, call, body);
    countOomKills();
    send({ kind: "result", id, value: result.value }, result.body);
  } catch (error) {
    send({
      kind: "failure",
      id,
      reason: describeSystemError(error),
      isFull: (error as NodeJS.ErrnoException).code === "ENOSPC",
    });
  }
}

// An agent that tidies up with `pkill node` should not hit the guest, and SIGUSR1 would open Node's debugger.
process.title = "init";
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM", "SIGUSR1"]) process.on(signal, () => {});
process.umask(0o022);

const feed = frameReader<HostMessage>({
  maxMessageBytes: Number.POSITIVE_INFINITY,
  accept: (message) => message as HostMessage,
  receive(message, body) {
    if (message.kind === "call") void answer(message.id, message.call, body);
    else connections.get(message.id)?.receive(message, body);
  },
});
process.stdin.on("data", feed);
process.stdin.on("end", () => process.exit(0));
process.stdin.on("error", () => process.exit(0));
process.stdout.on("error", () => process.exit(0));
