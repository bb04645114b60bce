import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/**
 * Starts a shell that runs `script` when this process exits, for whatever reason. The returned function runs the script
 * immediately instead, and waits for it. The script gets `args` as its positional parameters, and `$asked` is empty if
 * this process died without calling that function.
 */
export function startCleanup(script: string, args: string[]): () => Promise<void> {
  const shell = spawn("/bin/sh", ["-c", `read -r asked\n${script}`, "sh", ...args], {
    cwd: "/",
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const done = new Promise((resolve) => shell.on("exit", resolve).on("error", resolve));
  shell.unref();
  (shell.stdin as Socket).on("error", () => {}).unref();
  return async () => {
    shell.ref();
    shell.stdin.end("yes\n");
    await done;
  };
}
