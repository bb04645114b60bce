// Checks that each timestamp is a valid token for the lock or for an earlier seal.

import { X509Certificate } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { messageOf, PInspectError } from "../../base/errors.ts";
import { blobPath } from "../../record/layout.ts";
import { entriesOf } from "../../record/ledger.ts";
import type { Evidence, Finding, Stamp } from "../findings.ts";

const MAX_ROOT_BYTES = 4 * 1024 * 1024;
const PEM = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/** Reads all certificates from a PEM file, or the single certificate from a DER file. */
export function readRoots(file: string): X509Certificate[] {
  try {
    if (statSync(file).size > MAX_ROOT_BYTES) throw new Error("it is larger than 4 MiB");
    const bytes = readFileSync(file);
    return (bytes.toString().match(PEM) ?? [bytes]).map((certificate) => new X509Certificate(certificate));
  } catch (error) {
    throw new PInspectError(
      "input",
      `Cannot read certificates from ${file} (${messageOf(error)}). Give --ca the authority's root certificate, as PEM or DER.`,
    );
  }
}

/** If `roots` is given, each signer's certificate must chain to one of them. */
export async function checkTimestamps(
  { store, ledger }: Evidence,
  roots: X509Certificate[] | null,
): Promise<{ stamps: Stamp[]; findings: Finding[] }> {
  const stamps: Stamp[] = [];
  const findings: Finding[] = [];
  if (entriesOf(ledger, "timestamp").length === 0) return { stamps, findings };
  const { isTrusted, describeCertificate, readToken } = await import("../timestamp-token.ts");

  const attemptsAtSeal = new Map<string, number>();
  let started = 0;
  for (const { event, hash } of ledger.links) {
    if (event.type === "start" && event.work.kind === "attempt") started++;
    if (event.type === "seal") attemptsAtSeal.set(hash, started);
    if (event.type !== "timestamp") continue;
    const { of, digest } = event;
    const path = blobPath(event.token);
    const report = (what: string): void => {
      findings.push({ code: "timestamp", message: `The token of the ${of} (${path}) ${what}.` });
    };
    const attempts = of === "lock" ? started : attemptsAtSeal.get(digest);
    if (attempts === undefined || (of === "lock" && digest !== ledger.header?.fingerprint)) {
      report(
        `is recorded for another digest: ${digest} is not ${of === "lock" ? "the fingerprint" : "an earlier seal"}`,
      );
      continue;
    }
    const { token, fault } = await readToken(store.read(path) ?? Buffer.alloc(0), digest);
    if (token === null) {
      report(fault);
      continue;
    }
    const signer = describeCertificate(token.signer);
    const trusted = roots !== null && isTrusted(token, roots);
    if (roots !== null && !trusted)
      report(`is signed by ${signer}, whose certificate does not chain to any certificate given with --ca`);
    stamps.push({ of, digest, time: token.time.toISOString(), signer, trusted, attempts, token: path });
  }
  return { stamps, findings };
}
