// Collects a response body as it arrives, and decides which bytes can be delivered and recorded.
import type { ModelReply, ReplyReader, Wire } from "../wire/types.ts";
import type { Redactor } from "./redact.ts";

export interface ReplyHead {
  status: number;
  contentType: string;
  /** False for a route whose answer is not a model's reply. */
  generates: boolean;
}

export interface ReadBody {
  /** Empty if `holdsKey`. */
  body: Buffer;
  reply: ModelReply;
  /** The key appeared outside an error message. A model's words are never edited, so the whole body is withheld. */
  holdsKey: boolean;
}

export class ReplyBody {
  readonly reader: ReplyReader;
  readonly streams: boolean;
  readonly #head: ReplyHead;
  readonly #wire: Wire;
  readonly #redactor: Redactor;
  readonly #completesKey: (event: Buffer) => boolean;
  /** A stream's whole events before its closing event or error. */
  readonly #events: Buffer[] = [];
  /** The closing event or error, and the complete events after it. */
  readonly #closing: Buffer[] = [];
  /** An incomplete event, or the whole body if it is not a stream. */
  #rest: Buffer[] = [];
  #lastBytes = "";
  #holdsKey = false;

  constructor(head: ReplyHead, wire: Wire, redactor: Redactor) {
    this.#head = head;
    this.#wire = wire;
    this.#redactor = redactor;
    this.#completesKey = redactor.secretFinder();
    this.reader = wire.replyReader(head.status, head.contentType);
    this.streams = head.status === 200 && /event-stream/i.test(head.contentType);
  }

  push(chunk: Buffer): void {
    let from = 0;
    for (const to of this.streams ? this.#eventEnds(chunk) : []) {
      const event = Buffer.concat([...this.#rest, chunk.subarray(from, to)]);
      [this.#rest, from] = [[], to];
      this.reader.push(event);
      (this.reader.finished ? this.#closing : this.#events).push(event);
      if (!this.reader.finished) this.#holdsKey ||= this.#completesKey(event);
    }
    this.#rest.push(chunk.subarray(from));
  }

  /** `isBroken` says that the body broke off or never came. */
  end(isBroken: boolean): ReadBody {
    const { status, generates } = this.#head;
    const rest = Buffer.concat(this.#rest);
    this.reader.push(rest);
    const read = this.reader.end(isBroken);
    const closing = Buffer.concat([...this.#closing, rest]);
    const kept = status >= 300 || (generates && !read.complete) ? this.#redactor.error(closing) : closing;
    const body = Buffer.concat([...this.#events, kept]);
    const reply = kept.equals(closing) ? read : this.#read(body, isBroken);
    const texts = [kept.toString(), ...reply.blocks.map(({ text }) => text)];
    if (!this.#holdsKey && !texts.some((text) => this.#redactor.holdsSecret(text))) {
      return { body, reply, holdsKey: false };
    }
    const nothing = Buffer.alloc(0);
    return { body: nothing, reply: this.#read(nothing, true), holdsKey: true };
  }

  /** Returns the offsets in `chunk` at which a blank line ends. */
  #eventEnds(chunk: Buffer): number[] {
    const before = this.#lastBytes;
    const text = before + chunk.toString("latin1");
    this.#lastBytes = text.slice(-2);
    const ends = [...text.matchAll(/(?<=\n\r?)\n/g)].map(({ index }) => index + 1 - before.length);
    return ends.filter((end) => end > 0);
  }

  #read(body: Buffer, isBroken: boolean): ModelReply {
    const reader = this.#wire.replyReader(this.#head.status, this.#head.contentType);
    reader.push(body);
    return reader.end(isBroken);
  }
}
