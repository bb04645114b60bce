import { Duplex } from "node:stream";
import type { ConnectionMessage } from "./protocol.ts";

/** The maximum number of unacknowledged bytes that one side may send. */
export const WINDOW_BYTES = 256 * 1024;
/** Counted for each frame besides its content, so that tiny frames cannot pile up. */
const FRAME_COST = 256;

type Send = (message: ConnectionMessage, body?: Uint8Array, done?: () => void) => void;

/** One end of a TCP connection that is carried in frames. A slow reader blocks only its own connection. */
export class Connection extends Duplex {
  readonly id: number;
  private readonly send: Send;
  private credit = WINDOW_BYTES;
  private unacknowledged = 0;
  private onCredit: (() => void) | null = null;
  private peerEnded = false;
  private peerClosed = false;

  constructor(id: number, send: Send) {
    super();
    this.id = id;
    this.send = send;
  }

  /** Throws if the other side breaks the rules. */
  receive(message: ConnectionMessage, body: Buffer): void {
    if (message.kind === "ack") {
      this.credit += message.bytes;
      if (this.credit > WINDOW_BYTES) throw new Error("more was acknowledged than was sent");
      this.resumeWriting();
    } else if (message.kind === "data") {
      this.unacknowledged += body.length + FRAME_COST;
      if (this.peerEnded || this.unacknowledged > WINDOW_BYTES) throw new Error("data was sent out of turn");
      if (this.push(body) && this.unacknowledged > WINDOW_BYTES / 2) this.acknowledge();
    } else if (message.kind === "end") {
      this.peerEnded = true;
      this.push(null);
    } else {
      this.peerClosed = true;
      this.resumeWriting();
      // After a normal end, let the reader consume the remaining data first.
      if (this.peerEnded && !this.readableEnded) this.once("end", () => this.destroy());
      else this.destroy();
    }
  }

  override _read(): void {
    if (this.unacknowledged > WINDOW_BYTES / 2) this.acknowledge();
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    if (this.peerClosed || chunk.length === 0) {
      done();
    } else if (this.credit <= FRAME_COST) {
      this.onCredit = () => this._write(chunk, encoding, done);
    } else {
      const piece = chunk.subarray(0, this.credit - FRAME_COST);
      this.credit -= piece.length + FRAME_COST;
      this.send({ kind: "data", id: this.id }, piece, () => this._write(chunk.subarray(piece.length), encoding, done));
    }
  }

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    this._write(Buffer.concat(chunks.map(({ chunk }) => chunk)), "binary", done);
  }

  override _final(done: () => void): void {
    this.send({ kind: "end", id: this.id });
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.peerClosed) this.send({ kind: "close", id: this.id });
    done(error);
  }

  private acknowledge(): void {
    this.send({ kind: "ack", id: this.id, bytes: this.unacknowledged });
    this.unacknowledged = 0;
  }

  private resumeWriting(): void {
    const resume = this.onCredit;
    this.onCredit = null;
    resume?.();
  }
}
