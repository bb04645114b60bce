import { onAbort } from "../base/signals.ts";
import type { Gateway } from "./gateway.ts";

/** The gateway as a `fetch` for clients on the host, which therefore need no port that another user could reach. */
export function fetchThrough(gateway: Gateway): typeof fetch {
  return (url, init = {}) =>
    new Promise((resolve, reject) => {
      const { pathname, search } = new URL(String(url));
      const gone = new AbortController();
      const unlisten = onAbort(init.signal ?? undefined, () => gone.abort());
      let stream: ReadableStreamDefaultController<Uint8Array> | null = null;
      const body = new ReadableStream<Uint8Array>({
        start(controller) {
          stream = controller;
        },
        cancel() {
          stream = null;
          gone.abort();
        },
      });
      const arrival = {
        method: init.method ?? "GET",
        target: pathname + search,
        headers: Object.fromEntries(new Headers(init.headers)),
        body: Buffer.from(String(init.body ?? "")),
      };
      gateway
        .handle(arrival, {
          gone: gone.signal,
          start: (status, headers) => resolve(new Response(body, { status, headers })),
          write: (chunk) => stream?.enqueue(chunk),
          end: () => stream?.close(),
          cut: () => stream?.error(new Error("The reply was cut off.")),
        })
        .catch(reject)
        .finally(unlisten);
    });
}
