// Reads the certificates in a timestamp token. It uses only pkijs, so that a browser reads them exactly as Node does.
import { type Certificate, ExtKeyUsage, id_ExtKeyUsage } from "pkijs";
import { sha256 } from "../base/hash.ts";

/** OpenSSL's names for the parts of a certificate's subject. */
const ATTRIBUTE_NAMES: Readonly<Record<string, string>> = {
  "2.5.4.3": "CN",
  "2.5.4.4": "SN",
  "2.5.4.5": "serialNumber",
  "2.5.4.6": "C",
  "2.5.4.7": "L",
  "2.5.4.8": "ST",
  "2.5.4.9": "street",
  "2.5.4.10": "O",
  "2.5.4.11": "OU",
  "2.5.4.12": "title",
  "2.5.4.13": "description",
  "2.5.4.15": "businessCategory",
  "2.5.4.17": "postalCode",
  "2.5.4.42": "GN",
  "2.5.4.46": "dnQualifier",
  "2.5.4.97": "organizationIdentifier",
  "1.2.840.113549.1.9.1": "emailAddress",
  "0.9.2342.19200300.100.1.1": "UID",
  "0.9.2342.19200300.100.1.25": "DC",
};

/** Returns the subject, escaped as in RFC 2253, or else the certificate's hash. */
export function describeCertificate(certificate: Certificate): string {
  const parts = certificate.subject.typesAndValues.map(({ type, value }) => {
    const text = String(value.valueBlock.value).replace(/[,+"\\<>;]|^[# ]| $/g, "\\$&");
    return `${ATTRIBUTE_NAMES[type] ?? type}=${text}`;
  });
  const pairs = sha256(encodeCertificate(certificate)).toUpperCase().match(/../g) ?? [];
  return parts.join(", ") || pairs.join(":");
}

/** In DER. */
export function encodeCertificate(certificate: Certificate): Uint8Array {
  return new Uint8Array(certificate.toSchema().toBER());
}

export function listKeyPurposes({ extensions = [] }: Certificate): string[] {
  return extensions.flatMap(({ extnID, parsedValue }) => {
    return extnID === id_ExtKeyUsage && parsedValue instanceof ExtKeyUsage ? parsedValue.keyPurposes : [];
  });
}

export function isValidAt({ notBefore, notAfter }: Certificate, time: Date): boolean {
  return notBefore.value <= time && time <= notAfter.value;
}
