// A session name labels everything that one launcher creates, so that a later command can clean up after a dead
// launcher.
import { randomBytes } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { codeOf } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";

/** Identifies this user, machine and process namespace. Process ids can only be compared within one owner. */
function owner(): string {
  const namespace = existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "";
  return sha256([hostname(), process.getuid?.() ?? homedir(), namespace].join("\0")).slice(0, 12);
}

/** Made of hexadecimal digits and hyphens, since the subject may see it. */
export function newSession(): string {
  return `${owner()}-${process.pid}-${randomBytes(6).toString("hex")}`;
}

/** True only for a session of this user and machine whose process is gone. */
export function isAbandoned(session: string): boolean {
  const [itsOwner, pid] = session.split("-");
  if (itsOwner !== owner() || !(Number(pid) > 0)) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
