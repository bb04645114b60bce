// Makes one try of a model call: sends the request upstream and reads the whole response.
import { codeOf, messageOf } from "../base/errors.ts";
import { onAbort } from "../base/signals.ts";
import { BODY_LIMIT } from "../format/body.ts";
import type { EventOf } from "../format/events.ts";
import type { HeaderMap, ModelReply, Wire } from "../wire/types.ts";
import { Unreachable } from "./connections.ts";
import { ReplyBody } from "./reply-body.ts";
import type { Upstream, UpstreamRequest } from "./upstream.ts";

export interface Outgoing extends UpstreamRequest {
  upstream: Upstream;
  wire: Wire;
  /** False for a route whose answer is not a model's reply. */
  generates: boolean;
  /** Called while a stream that has started is still arriving. */
  onStream(contentType: string): void;
}

export interface Exchange {
  /** 0 if no answer came. */
  status: number;
  headers: HeaderMap;
  /** The body after redaction, which is safe to record and deliver. */
  body: Buffer;
  /** Some of the model's output arrived in a stream. */
  hasContent: boolean;
  reply: ModelReply;
  broken: EventOf<"reply">["broken"];
  /** The system's error for a broken connection. */
  cause: string | null;
}

type Break = Pick<Exchange, "broken" | "cause">;

/** How long a server may keep a stream open after its closing event. */
const LINGER_MS = 2000;

/** Never rejects. */
export async function exchange(outgoing: Outgoing): Promise<Exchange> {
  const { upstream, wire, generates, signal, onStream, path, body: sent } = outgoing;
  let [status, size] = [0, 0];
  let headers: HeaderMap = {};
  const open = (): ReplyBody =>
    new ReplyBody({ status, contentType: headers["content-type"] ?? "", generates }, wire, upstream.redactor);
  let incoming: ReplyBody | undefined;
  let broke: Break | null = null;

  const controller = new AbortController();
  const unlisten = onAbort(signal, () => controller.abort());
  const { stallSeconds } = upstream.retry;
  const stall = setTimeout(() => controller.abort(), stallSeconds * 1000);
  let linger: NodeJS.Timeout | undefined;
  try {
    signal.throwIfAborted();
    const response = await upstream.send({ path, headers: outgoing.headers, body: sent, signal: controller.signal });
    ({ status, headers } = response);
    incoming = open();
    const { reader, streams } = incoming;
    for await (const chunk of response.body) {
      size += chunk.length;
      if (size > BODY_LIMIT) throw new Error("larger than the limit of 32 MiB");
      incoming.push(chunk);
      // Keep-alives reset the timeout only after the stream has started, when the model may be thinking for a long
      // time.
      if (!streams || reader.started) stall.refresh();
      if (streams && reader.finished) linger ??= setTimeout(() => controller.abort(), LINGER_MS);
      if (streams && reader.started && !reader.finished) onStream(headers["content-type"] ?? "");
    }
  } catch (error) {
    const cause = codeOf(error) ?? messageOf(error);
    if (signal.aborted) broke = { broken: "abandoned", cause };
    else if (error instanceof Unreachable) broke = { broken: "unreachable", cause };
    else if (controller.signal.aborted) broke = { broken: "stalled", cause: `silent for ${stallSeconds} s` };
    else broke = { broken: "cut", cause };
    controller.abort();
  }
  unlisten();
  clearTimeout(stall);
  clearTimeout(linger);

  incoming ??= open();
  const { body, reply, holdsKey } = incoming.end(broke !== null);
  // What happens to the connection after the closing event does not matter.
  if (reply.complete || linger !== undefined) broke = null;
  if (generates && status === 200 && !reply.complete && reply.fault === null) {
    broke ??= { broken: "cut", cause: "no closing event" };
  }
  if (holdsKey) broke = { broken: "withheld", cause: "it held the key" };
  const { hasContent } = incoming.reader;
  return { status, headers, body, hasContent, reply, broken: null, cause: null, ...broke };
}
