// RFC 3161 timestamp tokens, read and checked offline. This file loads pkijs, so import it lazily.
import { X509Certificate } from "node:crypto";
import {
  Certificate,
  ContentInfo,
  id_ContentType_Data,
  id_ContentType_SignedData,
  id_eContentType_TSTInfo,
  id_sha256,
  SignedData,
  TSTInfo,
} from "pkijs";
import { describeCertificate, encodeCertificate, isValidAt, listKeyPurposes } from "./certificates.ts";

export { describeCertificate };

export const MAX_TOKEN_BYTES = 256 * 1024;
const TIME_STAMPING = "1.3.6.1.5.5.7.3.8";
const CONTENT_TYPE = "1.2.840.113549.1.9.3";
/** Bounds the search for a chain. */
const MAX_CERTIFICATES = 16;

export interface Token {
  /** By the authority's clock. */
  time: Date;
  nonce: bigint | null;
  signer: Certificate;
  /** All the certificates in the token. */
  certificates: Certificate[];
}

/** `fault` follows the words "The token". */
export type TokenReading = { token: Token; fault: null } | { token: null; fault: string };

/**
 * Checks that a token is for this SHA-256 and is signed by the certificate that it contains. `isTrusted` decides
 * whether to trust that certificate.
 */
export async function readToken(bytes: Buffer, digest: string): Promise<TokenReading> {
  const faulty = (fault: string): TokenReading => ({ token: null, fault });
  const parsed = parseToken(bytes);
  if (parsed === null) return faulty("is not an RFC 3161 token");
  const { signed, info, certificates } = parsed;

  const { hashAlgorithm, hashedMessage } = info.messageImprint;
  const imprint = Buffer.from(hashedMessage.valueBlock.valueHexView).toString("hex");
  if (hashAlgorithm.algorithmId !== id_sha256 || imprint !== digest) {
    return faulty(`is for another digest: ${imprint.slice(0, 128)}, not ${digest}`);
  }
  if (certificates.length === 0) return faulty("does not contain its signer's certificate");
  const signer = await verifySignature(signed);
  if (signer === null) return faulty("has an invalid signature");
  if (listKeyPurposes(signer).join() !== TIME_STAMPING) {
    return faulty(`is signed by ${describeCertificate(signer)}, whose certificate is not for timeStamping alone`);
  }
  if (!isValidAt(signer, info.genTime))
    return faulty(`is dated outside the validity period of the certificate of ${describeCertificate(signer)}`);
  return { token: { time: info.genTime, nonce: info.nonce?.toBigInt() ?? null, signer, certificates }, fault: null };
}

/** Whether the signer chains to one of `roots`, through authorities that were valid at the token's time. */
export function isTrusted({ signer, certificates, time }: Token, roots: X509Certificate[]): boolean {
  const issuers = [...roots, ...certificates.flatMap(toNodeCertificate)].filter(({ ca, validFrom, validTo }) => {
    return ca && new Date(validFrom) <= time && time <= new Date(validTo);
  });
  const reached = new Set(toNodeCertificate(signer));
  for (const certificate of reached) {
    if (roots.some(({ raw }) => raw.equals(certificate.raw))) return true;
    for (const issuer of issuers) {
      if (certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey)) reached.add(issuer);
    }
  }
  return false;
}

function parseToken(bytes: Buffer): { signed: SignedData; info: TSTInfo; certificates: Certificate[] } | null {
  if (bytes.length > MAX_TOKEN_BYTES) return null;
  try {
    const { contentType, content } = ContentInfo.fromBER(new Uint8Array(bytes));
    const signed = new SignedData({ schema: content });
    const { eContentType, eContent } = signed.encapContentInfo;
    const signedType = signed.signerInfos[0]?.signedAttrs?.attributes.find(({ type }) => type === CONTENT_TYPE);
    const isToken =
      contentType === id_ContentType_SignedData &&
      signed.signerInfos.length === 1 &&
      [eContentType, signedType?.values[0].getValue()].every((type) => type === id_eContentType_TSTInfo);
    const certificates = (signed.certificates ?? []).filter((one) => one instanceof Certificate);
    if (!isToken || !eContent || certificates.length > MAX_CERTIFICATES) return null;
    return { signed, info: TSTInfo.fromBER(eContent.getValue()), certificates };
  } catch {
    return null;
  }
}

/** Returns the signer's certificate, or null if the signature is invalid. */
async function verifySignature(signed: SignedData): Promise<Certificate | null> {
  // To verify a token, pkijs needs the stamped bytes, but only their digest is known. If the content is marked as plain
  // data, pkijs checks only the signature.
  signed.encapContentInfo.eContentType = id_ContentType_Data;
  const result = await signed.verify({ signer: 0, extendedMode: true }).catch(() => null);
  return result?.signatureVerified ? (result.signerCertificate ?? null) : null;
}

/** Returns an empty list for a malformed certificate, which can be no part of a chain. */
function toNodeCertificate(certificate: Certificate): X509Certificate[] {
  try {
    const converted = new X509Certificate(encodeCertificate(certificate));
    // Node parses the key lazily, so this line also throws for a malformed key.
    return converted.publicKey.type === "public" ? [converted] : [];
  } catch {
    return [];
  }
}
