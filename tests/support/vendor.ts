// A loopback server that answers from a script like a hosted API, and can fail in the same ways.
import { setTimeout as sleep } from "node:timers/promises";
import { buildReply } from "../../src/scripted/reply.ts";
import { buildScene } from "../../src/scripted/scene.ts";
import { APIS } from "../../src/wire/apis.ts";
import { dataEvent, namedEvent } from "../../src/wire/scripted.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { model } from "./study.ts";
import { site } from "./web.ts";

/** Long enough that two writes do not arrive as one. */
const PAUSE_MS = 30;

export const sse = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

/** A fault is a function that receives the call and answers it. */
export function refusing(status, body, headers = {}) {
  return ({ response }) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(typeof body === "string" ? body : JSON.stringify(body));
}

/** Sends the start of the stream, and calls `rest` after a pause. */
export function afterOpening(rest, pause = PAUSE_MS) {
  return async (call) => {
    sse(call.response).write(call.opening);
    await sleep(pause);
    await rest(call);
  };
}

export function streamError(code, message) {
  return ({ api, response }) => {
    const failed = { response: { id: "r", status: "failed", output: [], error: { code, message } } };
    if (api === "anthropic") response.end(namedEvent("error", { error: { type: code, message } }));
    else if (api === "openai-responses") response.end(namedEvent("response.failed", failed));
    else response.end(dataEvent({ error: { code, message } }));
  };
}

const RETRY_INFO = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "0.03s" };

/** Transient faults, which a retry overcomes. */
export const PASSING = {
  "429 with Retry-After": refusing(429, { error: { message: "Slow down." } }, { "retry-after-ms": "20" }),
  "429 with the wait in its body": refusing(429, [
    { error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "You exceeded your quota.", details: [RETRY_INFO] } },
  ]),
  "429 with no wait": refusing(429, { error: { message: "Too many requests." } }),
  529: refusing(529, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }),
  500: refusing(500, { error: { message: "The server had an error." } }),
  "502 as a web page": refusing(502, "<html><h1>Bad gateway</h1></html>", { "content-type": "text/html" }),
  "an error with status 200": refusing(200, { error: { code: 502, message: "Provider returned error" } }),
  "an overload after the opening": afterOpening(streamError("overloaded_error", "Overloaded")),
  "a rate limit after the opening": afterOpening(
    streamError("rate_limit_exceeded", "Rate limit reached on tokens per min (TPM). Please try again in 40ms."),
  ),
  "a cut after the opening": afterOpening(({ response }) => response.destroy()),
  "an end after the opening": afterOpening(({ response }) => response.end()),
  "a stall after the opening": afterOpening(() => undefined),
  "a stall": () => undefined,
  "a dropped connection": ({ response }) => response.destroy(),
};

/** Sends the stream up to its first event with text or arguments, and calls `rest` after a pause. */
function afterContent(rest) {
  return async (call) => {
    const first = call.rest.findIndex((event) =>
      /"(text|delta|content|partial_json|arguments)":"[^"]|functionCall/.test(event),
    );
    // Gemini can end a reply in the event that has its content.
    const sent = call.rest.slice(0, first + 1).map((event) => event.replace(/,?"finishReason":"\w+"/, ""));
    sse(call.response).write(call.opening + sent.join(""));
    await sleep(PAUSE_MS);
    await rest(call);
  };
}

/** Transient faults that come when the model has begun its reply. */
export const AFTER_CONTENT = {
  "a cut after content": afterContent(({ response }) => response.destroy()),
  "an end after content": afterContent(({ response }) => response.end()),
  "an overload after content": afterContent(streamError("overloaded_error", "Overloaded")),
  "a stall after content": afterContent(() => undefined),
};

/** `script` receives the request too, and returns a scripted line. The line's optional `instead` is a fault to play. */
export async function vendor(script) {
  const server = await site((hit, response) => {
    const api = Object.keys(APIS).find((one) => wireOf(one).route(hit.url));
    const request = wireOf(api).requestReader()(hit.url, hit.body);
    const scene = buildScene(api, request, hit.headers);
    const line = script(scene, hit);
    const events = APIS[api].replyWriter.events({
      ...buildReply(line, scene),
      ...(line.model && { model: line.model }),
    });
    // Gemini's stream has no separate event for this.
    const opening = api === "gemini" ? dataEvent({ usageMetadata: { promptTokenCount: 9 } }) : events.shift();
    if (line.instead) return line.instead({ api, response, opening, rest: events });
    sse(response).end(opening + events.join(""));
  });
  const at = (api, more = {}) => model(api, { url: server.url + wireOf(api).basePath, ...more });
  return { ...server, model: at };
}
