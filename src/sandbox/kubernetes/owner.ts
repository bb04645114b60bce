import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { codeOf } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { cachePath } from "../../base/package.ts";

/**
 * A random name for this user, kept in the cache. A session's own mark is not enough on a shared cluster, where two
 * people may have the same user id on machines of the same name.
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
