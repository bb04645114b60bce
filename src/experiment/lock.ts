import { z } from "zod";
import { PInspectError } from "../base/errors.ts";
import { canonical, Sha256, sha256 } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import { Design } from "./design.ts";
import type { Source } from "./source.ts";
import { isMap } from "./values.ts";

export { sourceDifferences } from "./differences.ts";

const FORMAT = 1;

const Lock = z.object({
  format: z.literal(FORMAT),
  // Only ever compared, so that what a later release would refuse in a new file does not void an old lock.
  source: z.custom<Source>(isMap),
  resolved: Design,
  /** The fingerprint of the lock that this one amends, why, and the record's seal at that moment. */
  amends: z.object({ parent: Sha256, reason: z.string(), seal: z.string() }).nullable(),
  /** The SHA-256 of the canonical JSON of all other fields. */
  digest: Sha256,
});
export type Lock = z.infer<typeof Lock>;

/** The bytes of a lock file. Their SHA-256 is the fingerprint. */
export function writeLock({ source, resolved, amends }: Omit<Lock, "format" | "digest">): Buffer {
  const body = { format: FORMAT, source, resolved, amends };
  return Buffer.from(canonical({ ...body, digest: sha256(canonical(body)) }));
}

export function readLock(bytes: Buffer): Lock {
  const parsed = parseCanonical(bytes);
  const { digest, ...body } = parsed;
  if (digest !== sha256(canonical(body))) throw edited("its digest does not match its content");
  const lock = Lock.safeParse(parsed);
  if (lock.success) return lock.data;
  throw edited(printable(`${lock.error.issues[0]?.path.join(".")} is not valid`));
}

function parseCanonical(bytes: Buffer): Record<string, unknown> {
  let parsed: unknown;
  let rewritten: string;
  try {
    parsed = JSON.parse(bytes.toString());
    rewritten = canonical(parsed);
  } catch {
    throw edited("it is not valid JSON");
  }
  if (!isMap(parsed)) throw edited("it is not a JSON object");
  if (typeof parsed.format === "number" && parsed.format > FORMAT) {
    throw new PInspectError(
      "input",
      `The lock has format ${parsed.format}, and this release reads format ${FORMAT}. Upgrade PInspect to use it.`,
    );
  }
  if (!bytes.equals(Buffer.from(rewritten)))
    throw edited("it is not canonical JSON, as after an editor or formatter saves it");
  return parsed;
}

function edited(evidence: string): PInspectError {
  const remedy = "Restore the original, or write a new one with `pinspect lock --replace`.";
  return new PInspectError("check", `The lock was edited or damaged: ${evidence}. ${remedy}`);
}

/** `study.yaml` has its lock in `study.lock.json`. */
export function lockPathOf(file: string): string {
  return `${file.replace(/\.(ya?ml|json)$/i, "")}.lock.json`;
}
