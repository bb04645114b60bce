import type { Duplex, Readable, Writable } from "node:stream";
import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import { excerpt, printable } from "../../base/text.ts";
import { Connection, WINDOW_BYTES } from "../guest/connection.ts";
import { frameReader, writeFrame } from "../guest/frames.ts";
import {
  type Address,
  type GuestCall,
  type GuestMessage,
  type HostMessage,
  type Load,
  MAX_CONNECTIONS,
  MAX_DELAY_SHARE,
} from "../guest/protocol.ts";
import { DiskFullError } from "../types.ts";

const id = z.int().min(0);
const Destination = z.object({ host: z.union([z.ipv4(), z.ipv6()]), port: z.int().min(1).max(65535) });
const Message: z.ZodType<GuestMessage> = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["data", "end", "close"]), id }),
  z.object({ kind: z.literal("ack"), id, bytes: z.int().min(1) }),
  z.object({ kind: z.literal("connect"), id, port: z.int(), to: Destination.optional() }),
  z.object({ kind: z.literal("load"), demand: z.number().min(0), delay: z.number().min(0) }),
  z.object({ kind: z.literal("result"), id, value: z.unknown() }),
  z.object({ kind: z.literal("failure"), id, reason: z.string(), isFull: z.boolean().optional() }),
]);

const MAX_MESSAGE_BYTES = 256 * 1024;
/** Frames that the guest may leave unread. */
const MAX_BACKLOG = 20_000;

export interface Request<T> {
  call: GuestCall;
  body?: Uint8Array;
  /** The longest body that an honest reply can have. */
  replyBytes?: number;
  /** Checks the reply, and throws if no honest guest would send it. */
  parse(value: unknown, body: Buffer): T;
}

/** `to` is the destination of a connection that ignored the proxy. */
type OnConnection = (socket: Duplex, to?: Address) => void;

interface Pending {
  replyBytes: number;
  settle(value: unknown, body: Buffer): void;
  reject(error: Error): void;
}

/** The host's end of the guest's standard streams. It trusts nothing that arrives. */
export class Channel {
  /** What the guest last reported. */
  load: Load = { demand: 0, delay: 0 };
  private readonly openedAt = performance.now();
  private readonly output: Writable;
  private readonly pending = new Map<number, Pending>();
  private readonly listeners = new Map<number, OnConnection>();
  private readonly connections = new Map<number, Connection>();
  private lastCall = 0;
  private lastConnection = 0;
  private backlog = 0;
  private stoppedReading = false;
  private failure: Error | null = null;

  /** After `onBreach` is called, nothing more is read, and pending calls wait until `fail` is called. */
  constructor(input: Readable, output: Writable, onBreach: (detail: string) => void) {
    this.output = output;
    const feed = frameReader<GuestMessage>({
      maxMessageBytes: MAX_MESSAGE_BYTES,
      accept: (message, bodyBytes) => this.accept(message, bodyBytes),
      receive: (message, body) => this.receive(message, body),
    });
    input.on("data", (chunk: Buffer) => {
      try {
        if (!this.stoppedReading) feed(chunk);
      } catch (error) {
        this.stoppedReading = true;
        onBreach(error instanceof z.ZodError ? "a message has the wrong form" : printable(excerpt(messageOf(error))));
      }
    });
    // A broken pipe is ignored here, because the exit of the engine's process gives a better explanation.
    input.on("error", () => {});
    output.on("error", () => {});
  }

  request<T>({ call, body, replyBytes = 0, parse }: Request<T>): { id: number; reply: Promise<T> } {
    const id = ++this.lastCall;
    const reply = new Promise<T>((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.pending.set(id, { replyBytes, settle: (value, content) => resolve(parse(value, content)), reject });
      this.send({ kind: "call", id, call }, body);
    });
    return { id, reply };
  }

  /** Registers the listener for a port, and returns a function that removes it. Throws if the port already has one. */
  route(port: number, onConnection: OnConnection): () => void {
    if (this.listeners.has(port)) throw new Error(`Port ${port} is already in use in the sandbox.`);
    this.listeners.set(port, onConnection);
    return () => this.listeners.delete(port);
  }

  /** Rejects every call, now and later, and drops every connection. */
  fail(error: Error): void {
    this.stoppedReading = true;
    this.failure ??= error;
    for (const { reject } of this.pending.values()) reject(this.failure);
    this.pending.clear();
    for (const connection of this.connections.values()) connection.destroy();
  }

  private send(message: HostMessage, body?: Uint8Array, done?: () => void): void {
    if (this.stoppedReading) return;
    this.backlog++;
    writeFrame(this.output, message, body, () => {
      this.backlog--;
      done?.();
    });
  }

  private accept(json: unknown, bodyBytes: number): GuestMessage {
    const message = Message.parse(json);
    let allowed = message.kind === "data" ? WINDOW_BYTES : 0;
    if (message.kind === "result") allowed = this.pending.get(message.id)?.replyBytes ?? 0;
    if (bodyBytes > allowed) throw new Error("a reply is too long");
    if (this.backlog > MAX_BACKLOG) throw new Error("it sends without reading");
    return message;
  }

  private receive(message: GuestMessage, body: Buffer): void {
    if (this.stoppedReading) return;
    if (message.kind === "connect") {
      this.connect(message.id, message.port, message.to);
    } else if (message.kind === "load") {
      const most = (MAX_DELAY_SHARE * (performance.now() - this.openedAt)) / 1000;
      this.load = { demand: message.demand, delay: Math.max(this.load.delay, Math.min(message.delay, most)) };
    } else if (message.kind === "result" || message.kind === "failure") {
      const pending = this.pending.get(message.id);
      if (!pending) throw new Error("a reply answers no call");
      if (message.kind === "result") pending.settle(message.value, body);
      else {
        const text = `In the sandbox: ${printable(excerpt(message.reason, 200))}`;
        pending.reject(message.isFull ? new DiskFullError(text) : new Error(text));
      }
      this.pending.delete(message.id);
    } else {
      this.connections.get(message.id)?.receive(message, body);
    }
  }

  private connect(id: number, port: number, to?: Address): void {
    const onConnection = this.listeners.get(port);
    if (!onConnection || id <= this.lastConnection) throw new Error("a connection was not asked for");
    this.lastConnection = id;
    if (this.connections.size >= MAX_CONNECTIONS) {
      this.send({ kind: "close", id });
      return;
    }
    const connection = new Connection(id, (message, body, done) => this.send(message, body, done));
    this.connections.set(id, connection);
    connection.on("close", () => this.connections.delete(id));
    connection.on("error", () => {});
    onConnection(connection, to);
  }
}
