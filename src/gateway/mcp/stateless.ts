// MCP's revision 2026-07-28 has no handshake, and names its version in every request. The gateway works with the
// handshake inside, and translates for a client or a server that uses this revision.
import { asFields, type Fields, omitFields } from "../../wire/json.ts";
import { failure, HOST_INFO, type McpService, type Outcome, VERSIONS } from "./protocol.ts";

const REVISION = "2026-07-28";
const PREFIX = "io.modelcontextprotocol/";
const VERSION_KEY = `${PREFIX}protocolVersion`;
const SERVER_KEY = `${PREFIX}serverInfo`;
const ENVELOPE = { [VERSION_KEY]: REVISION, [`${PREFIX}clientCapabilities`]: {}, [`${PREFIX}clientInfo`]: HOST_INFO };
const UNSUPPORTED_VERSION = -32022;
/** The results that must say how long they may be cached. */
const CACHEABLE = /^server\/discover$|\/list$|^resources\/read$/;

function mapResult(outcome: Outcome, convert: (result: Fields) => Fields): Outcome {
  return "error" in outcome ? outcome : { result: convert(outcome.result) };
}

/** Gives a server of this revision the handshake. */
export function withHandshake(server: McpService): McpService {
  return async (method, params) => {
    if (method === "ping") return { result: {} };
    const _meta = { ...asFields(params._meta), ...ENVELOPE };
    if (method !== "initialize") return server(method, { ...params, _meta });
    return mapResult(await server("server/discover", { _meta }), ({ capabilities, instructions, _meta: about }) => {
      const serverInfo = asFields(about)[SERVER_KEY] ?? HOST_INFO;
      return { protocolVersion: VERSIONS[0], capabilities, instructions, serverInfo };
    });
  };
}

/** Answers a request of this revision from a service that has the handshake. Any other request is passed on. */
export async function serveAnyRevision(service: McpService, method: string, params: Fields): Promise<Outcome> {
  const meta = asFields(params._meta);
  const requested = meta[VERSION_KEY];
  if (requested === undefined) return service(method, params);
  if (requested !== REVISION) {
    const data = { supported: [REVISION, ...VERSIONS], requested };
    return { error: { code: UNSUPPORTED_VERSION, message: "Unsupported protocol version", data } };
  }
  if (method === "subscriptions/listen") return failure("method", "Method not found");
  const outcome =
    method === "server/discover"
      ? mapResult(await service("initialize", {}), toDiscovery)
      : await service(method, { ...params, _meta: omitFields(meta, ...Object.keys(ENVELOPE)) });
  const caching = CACHEABLE.test(method) && { ttlMs: 0, cacheScope: "private" };
  return mapResult(outcome, (result) => ({ resultType: "complete", ...caching, ...result }));
}

/** The gateway passes on no notifications, so it offers nothing to subscribe to. */
function toDiscovery({ capabilities, instructions, serverInfo }: Fields): Fields {
  const offered = Object.entries(asFields(capabilities)).map(([name, options]) => {
    return [name, omitFields(asFields(options), "listChanged", "subscribe")];
  });
  return {
    supportedVersions: [REVISION],
    capabilities: Object.fromEntries(offered),
    instructions,
    _meta: { [SERVER_KEY]: serverInfo },
  };
}
