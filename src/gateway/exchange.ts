// One try: sends the bytes to the model server and reads its answer, streaming it on as it arrives.
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { codeOf, messageOf } from "../base/errors.ts";
import { BODY_LIMIT } from "../record/bytes.ts";
import { type EventOf, SCRIPTED_HEADER } from "../record/events.ts";
import type { HeaderMap, ModelReply, Wire } from "../wire/types.ts";
import type { Upstream } from "./providers.ts";
import { Redactor } from "./redact.ts";

export interface Outgoing {
  upstream: Upstream;
  wire: Wire;
  path: string;
  headers: HeaderMap;
  body: Buffer;
  signal: AbortSignal;
  /** Given each part of a stream once it is clear that the try has not failed at its start. */
  deliver(headers: HeaderMap, chunk: Buffer): void;
}

export interface Exchange {
  /** 0 if no answer came. */
  status: number;
  headers: HeaderMap;
  body: Buffer;
  /** How much of `body` was delivered. The closing event never is: it must be recorded first. */
  delivered: number;
  reply: ModelReply;
  broken: EventOf<"reply">["broken"];
  /** What the system said of a broken connection. */
  cause: string | null;
}

/** Reply headers that are kept. Others can name the user's account, and a record is made to be shared. */
const KEPT_HEADERS = /^(content-type|date|retry-after(-ms)?|(x-)?request-id)$/;
/** How long a server may keep a stream open after its closing event. */
const LINGER_MS = 2000;

/** Never rejects. */
export async function exchange(outgoing: Outgoing): Promise<Exchange> {
  const { upstream, wire, signal, deliver } = outgoing;
  const redactor = new Redactor(upstream.key);
  const chunks: Buffer[] = [];
  let reader = wire.replyReader(0, "");
  let [status, size, delivered, sentChunks] = [0, 0, 0, 0];
  let headers: HeaderMap = {};
  let broken: Exchange["broken"] = null;
  let cause: string | null = null;

  let silent = false;
  let request: http.ClientRequest | undefined;
  const giveUp = (): void => {
    silent = true;
    request?.destroy(new Error(`silent for ${upstream.retry.stallSeconds} s`));
  };
  const stall = setTimeout(giveUp, upstream.retry.stallSeconds * 1000);
  let linger: NodeJS.Timeout | undefined;
  try {
    signal.throwIfAborted();
    request = send(outgoing);
    const response = await responseTo(request);
    status = response.statusCode ?? 0;
    headers = keptHeaders(response, redactor);
    reader = wire.replyReader(status, headers["content-type"] ?? "");
    const streams = status === 200 && /event-stream/i.test(headers["content-type"] ?? "");
    for await (const raw of response) {
      const chunk = redactor.push(raw);
      if (size + chunk.length > BODY_LIMIT - 4096) throw new Error("larger than the limit of 32 MiB");
      size += chunk.length;
      chunks.push(chunk);
      reader.push(chunk);
      // A stream that sends only keep-alives has not begun.
      if (!streams || reader.started) stall.refresh();
      if (streams && reader.finished) linger ??= setTimeout(giveUp, LINGER_MS);
      if (!streams || !reader.started || reader.finished) continue;
      for (const pending of chunks.slice(sentChunks)) deliver(headers, pending);
      [sentChunks, delivered] = [chunks.length, size];
    }
  } catch (error) {
    cause = redactor.text(silent ? `silent for ${upstream.retry.stallSeconds} s` : (codeOf(error) ?? messageOf(error)));
    broken = brokenBy({ abandoned: signal.aborted, silent, connected: status !== 0 || cause === "ECONNRESET" });
    if (request?.reusedSocket && request.protocol === "http:" && status === 0) upstream.dropping.add(upstream.url);
    request?.destroy();
  }
  clearTimeout(stall);
  clearTimeout(linger);

  const rest = redactor.flush();
  reader.push(rest);
  const reply = reader.end();
  // What happens to the connection after the closing event does not matter.
  if (reply.complete || linger !== undefined) broken = null;
  return {
    status,
    headers,
    body: Buffer.concat([...chunks, rest]),
    delivered,
    reply,
    broken,
    cause,
  };
}

function brokenBy({ abandoned, silent, connected }: Record<string, boolean>): Exchange["broken"] {
  if (abandoned) return "abandoned";
  if (silent) return "stalled";
  return connected ? "cut" : "unreachable";
}

/** Node's client follows no redirect and adds no header but `host` and `connection`. */
function send({ upstream, wire, path, headers, body, signal }: Outgoing): http.ClientRequest {
  const url = upstream.url.replace(/\/+$/, "") + path;
  const all = {
    ...headers,
    ...(upstream.key === null ? {} : wire.keyHeaders(upstream.key)),
    "accept-encoding": "identity",
    "content-length": String(body.length),
  };
  const client = url.startsWith("https:") ? https : http;
  const agent = upstream.dropping.has(upstream.url) ? false : upstream.agent;
  return client.request(url, { method: "POST", headers: all, agent, signal }).end(body);
}

function responseTo(request: http.ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request.on("response", resolve).on("error", reject));
}

function keptHeaders({ headers }: IncomingMessage, redactor: Redactor): HeaderMap {
  const kept = Object.entries(headers).filter(([name]) => KEPT_HEADERS.test(name) || name === SCRIPTED_HEADER);
  return Object.fromEntries(kept.map(([name, value]) => [name, redactor.text(String(value))]));
}
