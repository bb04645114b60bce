// Asks an RFC 3161 authority for a token. The authority receives only the digest.
import { randomBytes } from "node:crypto";
import { fromBER, Integer, Null, OctetString, Sequence } from "asn1js";
import { AlgorithmIdentifier, id_sha256, MessageImprint, PKIStatus, PKIStatusInfo, TimeStampReq } from "pkijs";
import { messageOf, PInspectError } from "../base/errors.ts";
import { withCombinedSignal } from "../base/signals.ts";
import { excerpt } from "../base/text.ts";
import { Connections } from "../gateway/connections.ts";
import { MAX_TOKEN_BYTES, readToken, type Token } from "../verify/timestamp-token.ts";

const TIMEOUT_MS = 30_000;

export function authorityUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new PInspectError(
    "input",
    "Give --authority the http or https URL of an RFC 3161 service, with no password in it.",
  );
}

/** Returns a token only if it is valid and its nonce matches this request. */
export async function requestToken(
  url: URL,
  digest: string,
  signal?: AbortSignal,
): Promise<{ bytes: Buffer; token: Token }> {
  const nonce = randomBytes(8).readBigUInt64BE();
  const bytes = extractToken(await post(url, buildQuery(digest, nonce), signal), url);
  const { token, fault } = await readToken(bytes, digest);
  if (token === null) throw authorityError(url, `gave a token that ${fault}`);
  if (token.nonce !== nonce)
    throw authorityError(url, "gave a token with the wrong nonce, which answers another request");
  return { bytes, token };
}

function buildQuery(digest: string, nonce: bigint): ArrayBuffer {
  const messageImprint = new MessageImprint({
    hashAlgorithm: new AlgorithmIdentifier({ algorithmId: id_sha256, algorithmParams: new Null() }),
    hashedMessage: new OctetString({ valueHex: Buffer.from(digest, "hex") }),
  });
  const query = new TimeStampReq({ version: 1, messageImprint, nonce: Integer.fromBigInt(nonce), certReq: true });
  return query.toSchema().toBER();
}

async function post(url: URL, body: ArrayBuffer, interruption: AbortSignal | undefined): Promise<Buffer> {
  const connections = new Connections();
  const exchange = async (signal: AbortSignal): Promise<Buffer> => {
    const headers = { "content-type": "application/timestamp-query" };
    const response = await connections.post(url.href, { headers, body: Buffer.from(body), signal });
    if (response.statusCode !== 200) throw authorityError(url, `answered with HTTP status ${response.statusCode}`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      if (size > MAX_TOKEN_BYTES) throw authorityError(url, "sent a reply that is too large to be a token");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  };
  try {
    return await withCombinedSignal([interruption, AbortSignal.timeout(TIMEOUT_MS)], exchange);
  } catch (error) {
    if (error instanceof PInspectError) throw error;
    throw authorityError(url, `gave no answer (${messageOf(error)})`);
  } finally {
    connections.close();
  }
}

/** The token's own bytes, as the authority wrote them. */
function extractToken(reply: Buffer, url: URL): Buffer {
  const parts = parseResponse(reply);
  if (parts === null) throw authorityError(url, "did not answer as an RFC 3161 service");
  const { status, statusStrings = [] } = parts.info;
  if (parts.token && [PKIStatus.granted, PKIStatus.grantedWithMods].includes(status)) return parts.token;
  const said = statusStrings.map((text) => text.getValue()).join(" ");
  throw authorityError(url, `refused (${said ? excerpt(said, 200) : `status ${status}`})`);
}

function parseResponse(reply: Buffer): { info: PKIStatusInfo; token: Buffer | null } | null {
  try {
    const { result, offset } = fromBER(reply);
    if (offset < 0 || !(result instanceof Sequence)) return null;
    const [info, token] = result.valueBlock.value;
    if (!info) return null;
    return {
      info: new PKIStatusInfo({ schema: info }),
      token: token ? Buffer.from(token.valueBeforeDecodeView) : null,
    };
  } catch {
    return null;
  }
}

function authorityError(url: URL, what: string): PInspectError {
  return new PInspectError(
    "setup",
    `The authority at ${url.origin}${url.pathname} ${what}. Nothing was stamped: check the URL, or try another authority.`,
  );
}
