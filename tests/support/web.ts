import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A loopback server for one test. `hits` has each request with its whole body. */
export async function site(handle = (_hit, response) => response.end("hello from outside"), host = "127.0.0.1") {
  const hits = [];
  const server = createServer(async (request, response) => {
    const hit = { url: request.url, headers: request.headers, body: Buffer.concat(await request.toArray()) };
    hits.push(hit);
    handle(hit, response);
  });
  await once(server.listen(0, host), "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  const { port } = server.address();
  return { hits, port, close, address: `${host}:${port}`, url: `http://${host}:${port}` };
}
