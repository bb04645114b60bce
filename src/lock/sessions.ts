// Finds where a user's own agent saves its conversation, so that it can be removed before a new conversation.
import { posix } from "node:path";
import type { Sandbox } from "../sandbox/types.ts";
import { CaptureError } from "./scaffold.ts";

/** These folders in the home directory are shared by several programs. */
const SHARED_FOLDERS = [".", ".cache", ".config", ".local", ".local/share", ".local/state"];

/** Returns the files that contain `reply`. If a file is in a folder that is not shared, returns that folder instead. */
export async function savedSessions(sandbox: Sandbox, reply: string): Promise<string[]> {
  const argv = ["bash", "-c", 'echo "$HOME"; grep -rlsF -- "$0" "$HOME" /tmp', reply];
  const { stdout } = await sandbox.exec({ argv, outputBytes: 100_000, seconds: 60 });
  const [home = "", ...files] = stdout.toString().split("\n").filter(Boolean);
  const shared = ["/tmp", ...SHARED_FOLDERS.map((name) => posix.join(home, name))];
  return [...new Set(files.map((file) => (shared.includes(posix.dirname(file)) ? file : posix.dirname(file))))].sort();
}

/** `found` has one list for each new conversation. Throws unless the lists are equal. */
export function agreedSessions(found: string[][]): string[] {
  const [first = []] = found;
  const other = found.find((paths) => paths.join("\n") !== first.join("\n"));
  if (other === undefined) return first;
  throw new CaptureError(
    "input",
    `the agent saves its conversation under changing names (${[...new Set([...first, ...other])].join(", ")}), so the ` +
      "subject could read it in a new conversation. Save it in one fixed file, or in a dedicated folder under $HOME.",
  );
}
