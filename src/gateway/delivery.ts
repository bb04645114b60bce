// Delivers the response of a model call to the client. The client gets only the last try, and only once it is whole, so
// that any earlier try can be repeated without the client's help.
import type { Wire } from "../wire/types.ts";
import type { Exchange } from "./exchange.ts";

/** Receives a response. `start` is called first, and `end` or `cut` last. */
export interface Outlet {
  /** Aborted when the client disconnects. */
  gone: AbortSignal | undefined;
  start(status: number, headers: Record<string, string>): void;
  write(chunk: Buffer): void;
  end(): void;
  cut(): void;
}

const KEEP_ALIVE_MS = 1000;
/**
 * A keep-alive commits the response to status 200. Until the server has accepted the call, it is therefore put off for
 * this long, so that a rejection keeps its own status.
 */
const SILENCE_MS = 20_000;
/** Parsers ignore a blank line between the events of a stream, and before a JSON document. */
const BLANK_LINE = Buffer.from("\n");
const STREAM = "text/event-stream";
const JSON_TYPE = "application/json";

export class Delivery {
  readonly #outlet: Outlet;
  readonly #wire: Wire;
  /** The content type that the client was sent, or null if it has been sent nothing. */
  #sentType: string | null = null;
  #silence: NodeJS.Timeout | undefined;
  #keepAlive: NodeJS.Timeout | undefined;

  constructor(outlet: Outlet, wire: Wire) {
    this.#outlet = outlet;
    this.#wire = wire;
  }

  /** Keeps the client from timing out while `work` takes its time. `streams` says whether the client expects a stream. */
  async waitFor<T>(streams: boolean, work: Promise<T>): Promise<T> {
    this.#silence = setTimeout(() => this.keepAlive(streams ? STREAM : JSON_TYPE), SILENCE_MS);
    try {
      return await work;
    } finally {
      clearTimeout(this.#silence);
      clearInterval(this.#keepAlive);
      this.#keepAlive = undefined;
    }
  }

  /** Sends a blank line every second until the work is done. */
  keepAlive(contentType: string): void {
    this.#keepAlive ??= setInterval(() => this.#send(200, contentType, BLANK_LINE), KEEP_ALIVE_MS);
  }

  finish({ status, headers, body, broken, reply }: Exchange): void {
    // A refusal is the answer, even if its stream then broke.
    if (broken === null || reply.refusal) this.#end(status, headers["content-type"] ?? JSON_TYPE, body);
    else if (this.#sentType !== null) this.#outlet.cut();
    else this.refuse(502, "The model gave no answer.");
  }

  refuse(status: number, message: string): void {
    this.#end(status, JSON_TYPE, Buffer.from(this.#wire.errorBody(status, message)));
  }

  #end(status: number, contentType: string, body: Buffer): void {
    // If the client is already reading a stream, an error must reach it as an event.
    const isLateError = status !== 200 && this.#sentType?.includes(STREAM);
    this.#send(status, contentType, isLateError ? errorEvent(body) : body);
    this.#outlet.end();
  }

  /** Passes on only the content type, and tells the client not to retry, because the gateway does the retrying. */
  #send(status: number, contentType: string, bytes: Buffer): void {
    const headers = { "content-type": contentType, ...(status === 200 ? {} : { "x-should-retry": "false" }) };
    if (this.#sentType === null) this.#outlet.start(status, headers);
    this.#sentType ??= contentType;
    this.#outlet.write(bytes);
  }
}

function errorEvent(body: Buffer): Buffer {
  return Buffer.from(`event: error\ndata: ${body.toString().replace(/[\r\n]+/g, " ")}\n\n`);
}
