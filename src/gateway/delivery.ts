// Delivers the response of a model call to the client, which sees only the last try.
import type { HeaderMap, Wire } from "../wire/types.ts";
import type { Exchange } from "./exchange.ts";

/** Receives a response. `start` is called first, and `end` or `cut` last. */
export interface Outlet {
  /** Aborted when the client disconnects. */
  gone: AbortSignal | undefined;
  start(status: number, headers: HeaderMap): void;
  write(chunk: Buffer): void;
  end(): void;
  cut(): void;
}

const KEEP_ALIVE_MS = 1000;
/** Stream parsers ignore a blank line between events. */
const BLANK_LINE = Buffer.from("\n");

export class Delivery {
  readonly #outlet: Outlet;
  readonly #wire: Wire;
  #started = false;
  #keepAlive: NodeJS.Timeout | undefined;

  constructor(outlet: Outlet, wire: Wire) {
    this.#outlet = outlet;
    this.#wire = wire;
  }

  /** While the first events of a stream are held back, sends blank lines so that the client does not time out. */
  keepAlive(headers: HeaderMap): void {
    this.#keepAlive ??= setInterval(() => this.#send(200, headers, BLANK_LINE), KEEP_ALIVE_MS);
  }

  stream(headers: HeaderMap, events: Buffer): void {
    this.stopKeepAlive();
    this.#send(200, headers, events);
  }

  stopKeepAlive(): void {
    clearInterval(this.#keepAlive);
  }

  finish({ status, headers, body, delivered, broken }: Exchange): void {
    if (broken === null && (status === 200 || !this.#started)) this.#end(status, headers, body.subarray(delivered));
    // The client is reading a stream already, so a later try's error reaches it as an event.
    else if (broken === null) this.#end(status, headers, errorEvent(body));
    else if (this.#started) this.#outlet.cut();
    else this.refuse(502, "The model gave no answer.");
  }

  refuse(status: number, message: string): void {
    this.#end(status, {}, Buffer.from(this.#wire.errorBody(status, message)));
  }

  #end(status: number, headers: HeaderMap, bytes: Buffer): void {
    this.#send(status, headers, bytes);
    this.#outlet.end();
  }

  /** Passes on only the content type, and tells the client not to retry, because the gateway does the retrying. */
  #send(status: number, { "content-type": type = "application/json" }: HeaderMap, bytes: Buffer): void {
    const headers = { "content-type": type, ...(status === 200 ? {} : { "x-should-retry": "false" }) };
    if (!this.#started) this.#outlet.start(status, headers);
    this.#started = true;
    this.#outlet.write(bytes);
  }
}

function errorEvent(body: Buffer): Buffer {
  return Buffer.from(`event: error\ndata: ${body.toString().replace(/[\r\n]+/g, " ")}\n\n`);
}
