// Support for containers in which the user is root and the file system is writable.
import { posix } from "node:path";
import { PInspectError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { formatThousands, MIB } from "../../base/units.ts";
import type { RootSettings } from "../../format/sandbox.ts";
import type { Loss } from "../types.ts";
import { type Client, runClient } from "./client.ts";
import type { Image } from "./images.ts";

/** Root may read, write and change the owner of any file in the container, and has no other privilege. */
export const ROOT_OPTIONS = [
  "--user=0:0",
  ...["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID"].map((capability) => `--cap-add=${capability}`),
];

const DISK_POLL_MS = 5000;

/** Entry points of public base images, which only run the command that they are given. */
const PASS_THROUGH_ENTRYPOINTS =
  /(^|\/)(docker-entrypoint\.sh|mvn-entrypoint\.sh|__cacert_entrypoint\.sh|tini|dumb-init|env)$/;
/** Folders that a check or the engine replaces. */
const RESERVED_FOLDERS = /^\/(tests|logs\/verifier|proc|sys|dev|opt\/(agent|runtime))(\/|$)/;

/** Fills in the working folder. Refuses an image that would not work here as its author intended. */
export function pinRoot(root: RootSettings, { Config }: Image): RootSettings {
  const workdir = posix.resolve("/", root.workdir ?? Config?.WorkingDir ?? "/");
  const [volume] = Object.keys(Config?.Volumes ?? {});
  const [entry] = Config?.Entrypoint ?? [];
  const faults = [
    !/^(root|0|)(:|$)/.test(Config?.User ?? "") && `runs as the user ${Config?.User}, and only root is supported`,
    entry && !PASS_THROUGH_ENTRYPOINTS.test(entry) && `has the entry point ${entry}, which would not be run`,
    volume && `declares the volume ${volume}, whose size cannot be limited`,
    RESERVED_FOLDERS.test(workdir) && `works in ${workdir}, which is reserved`,
  ].filter(Boolean);
  if (faults.length > 0) throw new PInspectError("input", printable(`The image ${faults.join("; it ")}.`));
  return { ...root, workdir };
}

/**
 * Polls the size of the container's writable layer, because few engines can enforce a quota on it. Returns a function
 * that stops polling.
 */
export function watchDisk(client: Client, name: string, disk: number, lose: (loss: Loss) => void): () => void {
  let isOver = false;
  const poll = async (): Promise<void> => {
    const asking = runClient(client, ["container", "inspect", "--size", "--format", "{{.SizeRw}}", name]);
    const bytes = Number((await asking.catch(() => null))?.stdout);
    if (isOver) return;
    if (bytes > disk * MIB) {
      lose({ end: "limit:resources", detail: `the sandbox wrote more than its disk of ${formatThousands(disk)} MiB` });
    } else timer.refresh();
  };
  const timer = setTimeout(poll, DISK_POLL_MS).unref();
  return () => {
    isOver = true;
    clearTimeout(timer);
  };
}
