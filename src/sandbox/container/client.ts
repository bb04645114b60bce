import { spawn } from "node:child_process";
import { once } from "node:events";
import { printable } from "../../base/text.ts";

/** The Docker or Podman command. The options used here work the same in both. */
export type Client = "docker" | "podman";

export interface ClientResult {
  ok: boolean;
  stdout: string;
  /** The last lines of both streams, safe to print. */
  lastLines: string;
}

const KEPT_CHARACTERS = 4_000_000;

/** Runs one command of the client. Rejects only if the client cannot be started. */
export async function runClient(client: Client, args: string[], seconds = 120): Promise<ClientResult> {
  // Short commands clean up, so they must finish even after Ctrl-C. A pull or a build should stop at Ctrl-C.
  const detached = Number.isFinite(seconds);
  const child = spawn(client, args, { stdio: ["ignore", "pipe", "pipe"], detached });
  let stdout = "";
  let both = "";
  const note = (text: string): void => {
    both = (both + text).slice(-2000);
  };
  child.stderr?.setEncoding("utf8").on("data", note);
  child.stdout?.setEncoding("utf8").on("data", (text: string) => {
    if (stdout.length < KEPT_CHARACTERS) stdout += text;
    note(text);
  });
  const giveUp = (): void => {
    note(`\nNo answer in ${seconds} seconds.`);
    child.kill("SIGKILL");
  };
  const timer = detached ? setTimeout(giveUp, seconds * 1000) : undefined;
  const [code] = await once(child, "close").finally(() => clearTimeout(timer));
  const lines = both.split("\n").filter((line) => line.trim() !== "");
  return { ok: code === 0, stdout, lastLines: printable(lines.slice(-8).join("\n")) };
}
