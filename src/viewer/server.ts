// The viewer's server. It is read-only, and serves only local clients that know its secret URL.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, messageOf, PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { openStore } from "../record/store.ts";
import type { Jobs } from "./jobs.ts";
import { buildHtmlShell } from "./page.ts";
import { ResourceReader, serialise } from "./reader.ts";

interface HttpResponse {
  status: number;
  type: "text/html" | "text/plain" | "application/json";
  body: string;
}

/** Other host names are refused to prevent DNS rebinding. Any port is allowed, so that tunnels work. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;
const DATA_PREFIX = "/data/";

export async function serve(path: string, port: number, jobs: Jobs): Promise<{ url: string; close(): Promise<void> }> {
  openStore(path);
  const reader = new ResourceReader(path, jobs);
  // The overview is the first page, so start computing its results now.
  reader.prepare();
  const { policy, head, tail } = buildHtmlShell("server");
  const secret = randomBytes(16).toString("hex");
  const server = createServer(async (request, response) => {
    const { status, type, body } = await handleRequest(request, secret, reader, head + tail);
    response.writeHead(status, {
      allow: "GET, HEAD",
      "cache-control": "no-store",
      "content-security-policy": `${policy}; frame-ancestors 'none'`,
      "content-type": `${type}; charset=utf-8`,
      "cross-origin-resource-policy": "same-origin",
      "x-content-type-options": "nosniff",
    });
    response.end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    const cause = codeOf(error) === "EADDRINUSE" ? "it is already in use, perhaps by another viewer" : messageOf(error);
    throw new PInspectError(
      "setup",
      `Cannot listen on port ${port}: ${cause}. Choose another port with --port, or use --port 0 for any free port.`,
    );
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${secret}/`,
    close: async () => {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function handleRequest(
  request: IncomingMessage,
  secret: string,
  reader: ResourceReader,
  page: string,
): Promise<HttpResponse> {
  const { headers, method, url = "" } = request;
  const refuse = (status: number, body: string): HttpResponse => ({ status, type: "text/plain", body });
  if (!LOCAL_HOST.test(headers.host ?? ""))
    return refuse(403, "Open the viewer at 127.0.0.1 or localhost. Other host names are refused.");
  if (method !== "GET" && method !== "HEAD")
    return refuse(405, "The viewer is read-only, and accepts only GET and HEAD requests.");
  const [, given = "", path = ""] = /^\/([^/?]*)(\/[^?]*)/.exec(url) ?? [];
  // Comparing hashes keeps the timing from revealing the secret.
  if (sha256(given) !== sha256(secret)) {
    return refuse(
      403,
      'Open the full address that "pinspect view" printed. The address changes each time the viewer starts.',
    );
  }
  if (path === "/") return { status: 200, type: "text/html", body: page };
  if (!path.startsWith(DATA_PREFIX)) return refuse(404, "There is no such page.");
  const key = path.slice(DATA_PREFIX.length);
  try {
    if (key === "version" || key === "study") reader.refresh();
    return { status: 200, type: "application/json", body: serialise(key, await reader.read(key)) };
  } catch (error) {
    const isUnknown = error instanceof URIError || (error instanceof PInspectError && error.kind === "input");
    return refuse(isUnknown ? 404 : 500, messageOf(error));
  }
}
