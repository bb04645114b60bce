import * as z from "zod";
import { PInspectError } from "../base/errors.ts";
import { canonical, Sha256, sha256 } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import { isMap } from "../base/values.ts";
import { withSharedLists } from "../legacy/shapes/listings.ts";
import { Design } from "./design.ts";
import { KeyOrder, keyOrdersOf, withKeyOrders } from "./key-order.ts";
import { ScaffoldEdit, toScaffoldEdits, withScaffoldEdits } from "./scaffold-edits.ts";
import { restoreLists, SharedLists, shareLists } from "./shared-lists.ts";
import { FORMAT, type Format, formatOf, UpgradeError } from "./versions.ts";

export const Lock = z.object({
  format: z.int(),
  // The source is only compared and not validated, so that stricter rules in a later release do not void an old lock.
  source: z.custom<Record<string, unknown>>(isMap),
  resolved: Design,
  /** The fingerprint of the amended lock, the reason for the amendment, and the record's seal at that time. */
  amends: z.object({ parent: Sha256, reason: z.string(), seal: z.string() }).nullable(),
  shared: SharedLists.optional(),
  scaffoldEdits: z.array(ScaffoldEdit).optional(),
  /** A lock without this field has fixed the default order, whatever its experiment file says. */
  keyOrders: z.array(KeyOrder).optional(),
  /** The SHA-256 of the canonical JSON of all other fields. */
  digest: Sha256,
});
/** A lock in the current shape, whichever format it was stored in. */
export type Lock = Omit<z.infer<typeof Lock>, "shared" | "scaffoldEdits">;

/** Returns the bytes of a lock file. Their SHA-256 is the fingerprint. */
export function writeLock({ source, resolved, amends }: Pick<Lock, "source" | "resolved" | "amends">): Buffer {
  const { rest, shared } = shareLists({ source, resolved });
  const keyOrders = keyOrdersOf(rest);
  const { whole, edits } = toScaffoldEdits(rest.resolved.scaffolds);
  const optional = { ...(shared.lists.length > 0 && { shared }), ...(edits.length > 0 && { scaffoldEdits: edits }) };
  const parts = { source: rest.source, resolved: { ...rest.resolved, scaffolds: whole } };
  const body = { format: FORMAT.number, ...parts, amends, keyOrders, ...optional };
  return Buffer.from(canonical({ ...body, digest: sha256(canonical(body)) }));
}

export function readLock(bytes: Buffer): Lock {
  const parsed = parseCanonical(bytes);
  const { digest, ...body } = parsed;
  if (digest !== sha256(canonical(body))) throw damagedLockError("its digest does not match its content");
  const format = formatOf(parsed.format, "The lock");
  if (!format) throw damagedLockError("format is not valid");
  const upgraded = upgrade(parsed, format);
  const lock = Lock.safeParse(upgraded);
  if (!lock.success) throw damagedLockError(printable(`${lock.error.issues[0]?.path.join(".")} is not valid`));
  // Any field of a lock could change a run, so no field may be ignored.
  const unknown = findUnknownField(upgraded, lock.data);
  if (unknown)
    throw new UpgradeError(
      printable(`The lock has the field ${unknown.join(".")}, which this release does not support`),
    );
  const { shared, scaffoldEdits: _, source, resolved, ...rest } = lock.data;
  const whole = { ...rest, ...withKeyOrders({ source, resolved }, rest.keyOrders ?? []) };
  if (shared && !restoreLists(whole, shared)) throw damagedLockError("shared is not valid");
  return whole;
}

function upgrade(lock: Record<string, unknown>, format: Format): unknown {
  try {
    const resolved = Object(format.upgrade.design(lock.resolved));
    const scaffolds = withScaffoldEdits(resolved.scaffolds, Lock.shape.scaffoldEdits.parse(lock.scaffoldEdits) ?? []);
    return { ...withSharedLists(lock), resolved: { ...resolved, scaffolds } };
  } catch {
    throw damagedLockError("resolved is not valid");
  }
}

/** Returns the path of the first field that the schema dropped. */
function findUnknownField(stored: unknown, read: unknown): string[] | null {
  if (stored === read || typeof stored !== "object" || stored === null) return null;
  for (const [key, value] of Object.entries(stored)) {
    if (!Object.hasOwn(Object(read), key)) return [key];
    const inner = findUnknownField(value, Object(read)[key]);
    if (inner) return [key, ...inner];
  }
  return null;
}

function parseCanonical(bytes: Buffer): Record<string, unknown> {
  let parsed: unknown;
  let rewritten: string;
  try {
    parsed = JSON.parse(bytes.toString());
    rewritten = canonical(parsed);
  } catch {
    throw damagedLockError("it is not valid JSON");
  }
  if (!isMap(parsed)) throw damagedLockError("it is not a JSON object");
  // A later format may be written in another way.
  formatOf(parsed.format, "The lock");
  if (!bytes.equals(Buffer.from(rewritten)))
    throw damagedLockError("it is not canonical JSON, perhaps because an editor or formatter saved it");
  return parsed;
}

function damagedLockError(evidence: string): PInspectError {
  const remedy = "Restore the original, or write a new one with `pinspect lock --replace`.";
  return new PInspectError("check", `The lock was edited or damaged: ${evidence}. ${remedy}`);
}

/** `study.yaml` has its lock in `study.lock.json`. */
export function lockPathOf(file: string): string {
  return `${file.replace(/\.(ya?ml|json)$/i, "")}.lock.json`;
}
