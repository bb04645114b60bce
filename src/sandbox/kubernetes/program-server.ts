import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { isIPv6 } from "node:net";
import { createInterface, type Interface } from "node:readline";
import { pipeline } from "node:stream";
import { createGzip } from "node:zlib";
import { messageOf, PInspectError } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import { byDigest } from "../image-names.ts";
import type { ProgramFolder } from "../types.ts";
import { parseDigest } from "./images.ts";
import { keptCommand } from "./keeper.ts";
import { formatKubectlError } from "./kubectl.ts";
import { type Archive, programServerSpec, SERVER_FOLDER } from "./manifest.ts";
import type { Pods, Waiting } from "./pods.ts";
import { insideCommand } from "./programs.ts";
import { findMainContainer, type Pod } from "./status.ts";

export const SERVER_PORT = 8080;
const HEARTBEAT_MS = 15_000;
const ANSWER_MS = 60_000;
/** Without a heartbeat for this long, the program server ends. */
const SILENCE_MS = 300_000;

/**
 * One pod for each launcher. Agent programs are uploaded to it once, and each sandbox downloads its program from it. It
 * is also the listener that is used to prove each sandbox's isolation.
 */
export class ProgramServer {
  readonly address: string;
  /** Node's image, by digest if it has one. */
  readonly image: string;
  private readonly pods: Pods;
  private readonly name: string;
  private readonly lifeline: ChildProcessWithoutNullStreams;
  private readonly echoes: Interface;
  private readonly ending = new AbortController();
  private readonly archives = new Map<string, Promise<Archive>>();
  private beats = 0;
  private stderr = "";

  private constructor(pods: Pods, pod: Pod, image: string) {
    const digest = parseDigest(findMainContainer(pod)?.imageID ?? "");
    this.address = pod.status.podIP ?? "";
    this.image = digest ? byDigest(image, digest) : image;
    this.pods = pods;
    this.name = pod.metadata.name;
    const command = keptCommand([...insideCommand("program-server"), SERVER_FOLDER, `${SERVER_PORT}`, `${SILENCE_MS}`]);
    this.lifeline = spawn("kubectl", pods.cluster.args(...pods.exec(this.name, command)), { detached: true });
    this.lifeline.on("error", () => this.ending.abort()).on("close", () => this.ending.abort());
    this.lifeline.stdin.on("error", () => {});
    this.lifeline.stderr.on("data", (chunk) => {
      this.stderr = `${this.stderr}${chunk}`.slice(-2000);
    });
    this.echoes = createInterface(this.lifeline.stdout).setMaxListeners(0);
    const heartbeat = setInterval(() => void this.listens(), HEARTBEAT_MS).unref();
    this.gone.addEventListener("abort", () => {
      clearInterval(heartbeat);
      this.lifeline.kill("SIGKILL");
      this.echoes.emit("line", "");
      void pods.remove(this.name);
    });
  }

  static async start(pods: Pods, image: string, waiting: Waiting): Promise<ProgramServer> {
    const server = new ProgramServer(pods, await pods.start("depot", programServerSpec(image), waiting), image);
    if (await server.listens()) return server;
    const message = `PInspect could not start its listener in the cluster: ${formatKubectlError(server.stderr)}`;
    if (!/forbidden/i.test(message)) throw new Error(message);
    throw new PInspectError("setup", `${message}\nYou need the permissions in deploy/role.yaml.`);
  }

  /** Aborts when the program server is known to be gone. It never comes back. */
  get gone(): AbortSignal {
    return this.ending.signal;
  }

  /** True if the program server answers now, and so has been listening ever since it started. */
  listens(): Promise<boolean> {
    if (this.gone.aborted) return Promise.resolve(false);
    const beat = `${++this.beats}`;
    const timer = setTimeout(() => this.close(), ANSWER_MS);
    this.lifeline.stdin.write(`${beat}\n`);
    return new Promise((resolve) => {
      const hear = (line: string): void => {
        if (line !== beat && !this.gone.aborted) return;
        clearTimeout(timer);
        this.echoes.off("line", hear);
        resolve(!this.gone.aborted);
      };
      this.echoes.on("line", hear);
    });
  }

  /** Uploads the program if necessary, and returns where a pod can download it. */
  hold(program: ProgramFolder): Promise<Archive> {
    const archive =
      this.archives.get(program.path) ??
      this.upload(program).catch((error) => {
        this.archives.delete(program.path);
        throw new Error(`${program.key} could not be sent to the cluster: ${messageOf(error)}`);
      });
    this.archives.set(program.path, archive);
    return archive;
  }

  close(): void {
    this.ending.abort();
  }

  private async upload({ path }: ProgramFolder): Promise<Archive> {
    const { create } = await import("tar");
    const hash = createHash("sha256");
    async function* hashed(): AsyncGenerator<Buffer> {
      for await (const chunk of create({ cwd: path, portable: true, strict: true }, ["."])) {
        hash.update(chunk);
        yield chunk;
      }
    }
    let unreadable: unknown;
    const packed = pipeline(hashed, createGzip({ level: 1, chunkSize: MIB }), (error) => {
      unreadable = error;
    });
    const name = randomBytes(16).toString("hex");
    const store = ["/bin/bash", "-c", 'gunzip >"$0" || { rm "$0"; exit 1; }', `${SERVER_FOLDER}/${name}`];
    await this.pods.cluster.stream(this.pods.exec(this.name, store), packed, this.gone).catch((error) => {
      throw unreadable ?? error;
    });
    const host = isIPv6(this.address) ? `[${this.address}]` : this.address;
    return { url: `http://${host}:${SERVER_PORT}/${name}`, sha256: hash.digest("hex") };
  }
}
