import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { codeOf } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { cachePath } from "../../base/package.ts";

/**
 * Returns a random id for this user, which is kept in the cache. A session name is not enough on a shared cluster,
 * where two people may have the same user id and host name.
 */
export function ownerId(): string {
  const path = cachePath("owner");
  mkdirSync(cachePath(), { recursive: true });
  try {
    writeFileSync(path, randomUUID(), { flag: "wx" });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  return sha256(readFileSync(path)).slice(0, 24);
}
