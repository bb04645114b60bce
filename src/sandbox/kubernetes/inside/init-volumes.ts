// Runs in a sandbox's init container: fills the volumes, most of which the sandbox then mounts read-only.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../base/errors.ts";

export interface VolumeContents {
  folders: string[];
  files: Record<string, string>;
  /** Where this container's Node is copied to. */
  node: string;
  archive: { url: string; sha256: string; folder: string } | null;
}

const TIMEOUT_MS = 30_000;

/** Retries, because a new pod may have no network until the policy that allows it takes effect. */
async function request(url: string): Promise<IncomingMessage> {
  for (const until = Date.now() + TIMEOUT_MS; ; await sleep(500)) {
    try {
      const [response] = await once(get(url, { timeout: 5000 }).on("timeout", abandon), "response");
      return response.setTimeout(TIMEOUT_MS);
    } catch (error) {
      if (Date.now() > until) throw error;
    }
  }
}

function abandon(this: { destroy(error: Error): void }): void {
  this.destroy(new Error("the program server did not answer"));
}

async function initVolumes({ folders, files, node, archive }: VolumeContents): Promise<void> {
  for (const folder of [...folders, ...Object.keys(files).map(dirname)]) mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) writeFileSync(path, content);
  copyFileSync(process.execPath, node);
  if (!archive) return;
  const response = await request(archive.url);
  const tar = spawn("tar", ["-x", "--ignore-zeros", "-C", archive.folder], { stdio: ["pipe", "ignore", "inherit"] });
  const hash = createHash("sha256");
  response.on("data", (chunk) => hash.update(chunk));
  const [[code]] = await Promise.all([once(tar, "close"), pipeline(response, tar.stdin)]);
  if (code !== 0 || hash.digest("hex") !== archive.sha256) throw new Error("the agent program arrived damaged");
}

initVolumes(JSON.parse(process.argv[1] ?? "")).catch((error) => {
  console.error(messageOf(error));
  process.exit(1);
});
