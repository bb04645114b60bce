import type { Post } from "../models/chat/client.ts";
import type { Gateway } from "./gateway.ts";

/** The gateway for clients on the host, which therefore need no port that another user could reach. */
export function postThrough(gateway: Gateway): Post {
  return async ({ signal, ...request }) => {
    const chunks: Buffer[] = [];
    let status = 0;
    let contentType = "";
    let isWhole = false;
    await gateway.handle(
      { method: "POST", ...request },
      {
        gone: signal,
        start(code, headers) {
          status = code;
          contentType = headers["content-type"] ?? "";
        },
        write: (chunk) => chunks.push(chunk),
        end() {
          isWhole = true;
        },
        cut() {},
      },
    );
    if (!isWhole) throw new Error("The reply was cut off.");
    return { status, contentType, body: Buffer.concat(chunks) };
  };
}
