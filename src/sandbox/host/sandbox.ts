import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import type { FileEntry, KeepBlob, StreamBlob } from "../../base/files.ts";
import type { Delta } from "../../base/listings.ts";
import { excerpt, printable } from "../../base/text.ts";
import { CROWDED_OUT, OUT_OF_MEMORY } from "../environment.ts";
import { Connection } from "../guest/connection.ts";
import type { GuestCall, Load } from "../guest/protocol.ts";
import { setFairTimeout } from "../guest/timeout.ts";
import { getSandboxFolders, relativePathsInside, type SandboxFolders, UNRECORDED_FOLDERS } from "../places.ts";
import {
  type CollectOptions,
  type Command,
  type DirectHandler,
  type ExecResult,
  HOME,
  type Layer,
  type Loss,
  type Sandbox,
  SandboxLostError,
  WORKSPACE,
} from "../types.ts";
import { Channel, type Request } from "./channel.ts";
import { collectFiles } from "./collect.ts";
import { interceptDirect, type Redirection } from "./direct.ts";
import { copyLayer, markLayer } from "./layer.ts";
import type { LayerView } from "./layer-view.ts";
import { putFiles, removeFiles } from "./put.ts";

/** How an engine's command line ended. */
export interface Exit {
  code: number | null;
  signal: string | null;
  /** The end of its standard error, safe to print. */
  stderr: string;
}

/** A command line whose standard streams are the guest's. */
export interface Launch {
  argv: string[];
  /** Options for the process on the host. By default it inherits this process's environment, folder and user. */
  options?: { env?: NodeJS.ProcessEnv; cwd?: string; uid?: number; gid?: number };
  /** File descriptors to pass to the process, numbered from 3. */
  descriptors?: number[];
  /** The environment of each command in the sandbox; see `buildEnvironment`. */
  variables: Record<string, string>;
  layer?: Layer | undefined;
  /** Whether the engine mounts the layer. Otherwise it is copied in. */
  mountsLayer?: boolean;
  /** What the command line always prints on standard error, and so explains nothing. */
  noise?: RegExp;
  /** Defaults to the standard workspace and home. */
  places?: SandboxFolders;
  signal?: AbortSignal | undefined;
  /** The timeout for a guest's reply that should be immediate. Default: 60. */
  patienceSeconds?: number;
  /** The loss to report after that timeout. Default: the guest has crashed. */
  silence?: Loss;
  /** Finishes the sandbox from outside while the guest starts. No command runs before it resolves. */
  setUp?(pid: number): Promise<void>;
  redirection?(pid: number): Redirection;
  /**
   * Called once the guest answers, to watch from outside. It calls `onKill` before it kills a process for memory. Returns
   * the function that stops watching.
   */
  watch?(pid: number, lose: (loss: Loss) => void, onKill: () => void): () => void;
  /** Whether the kernel may have killed one of its processes for memory, if the guest cannot see that itself. */
  wasCrowded?(): boolean;
  /** Explains an unexpected exit. If it returns null, the exit status decides. */
  explain?(exit: Exit): Promise<Loss | null>;
  /** Removes anything that may outlive the command line. `orderly` means that the guest exited when it was asked to. */
  remove?(orderly: boolean): Promise<void>;
}

export const MEMORY_LOSS: Loss = { end: "limit:resources", detail: "the sandbox used more memory than its limit" };
export const CROWDED_LOSS: Loss = {
  end: "error",
  detail: "the machine that runs the sandboxes ran out of memory",
  crowded: true,
};

const UNRESPONSIVE: Loss = { end: "crashed", detail: "the sandbox's guest process stopped answering" };
const CLOSE_MS = 10_000;
const HEARTBEAT_MS = 15_000;
/** Timers overflow after about 24 days. */
const MAX_SECONDS = 2_000_000;

const Caller = z.array(z.string().max(64)).max(32).catch([]);

const GuestExecResult = z.object({
  code: z.int().nullable(),
  signal: z
    .string()
    .regex(/^[A-Z0-9]{0,16}$/)
    .nullable(),
  split: z.int().min(0),
  dropped: z.int().min(0),
  timedOut: z.boolean(),
  outOfMemory: z.boolean().default(false),
});

/** Runs the command line and resolves once its guest responds. On failure, everything is cleaned up. */
export async function startSandbox(launch: Launch): Promise<Sandbox> {
  launch.signal?.throwIfAborted();
  const [file = "", ...args] = launch.argv;
  const stdio = ["pipe" as const, "pipe" as const, "pipe" as const, ...(launch.descriptors ?? [])];
  // In a session of its own, Ctrl-C at the terminal reaches only the harness.
  const child = spawn(file, args, { ...launch.options, stdio, detached: true });
  if (child.pid === undefined) {
    const error = await new Promise((resolve) => child.once("error", resolve));
    await launch.remove?.(false).catch(() => {});
    throw new Error(`The sandbox did not start: ${messageOf(error)}`);
  }
  const sandbox = new GuestSandbox(child as ChildProcessWithoutNullStreams, child.pid, launch);
  await sandbox.greet();
  if (launch.layer && !launch.mountsLayer) await copyLayer(sandbox, launch.layer, launch.signal);
  return sandbox;
}

function classifyExit({ code, signal, stderr }: Exit): Loss {
  if (code === OUT_OF_MEMORY) return MEMORY_LOSS;
  if (code === CROWDED_OUT) return CROWDED_LOSS;
  if (signal !== null) return { end: "error", detail: `the engine's process was ended by ${signal}` };
  const name = Object.entries(constants.signals).find(([, number]) => number + 128 === code)?.[0];
  if (name) return { end: "crashed", detail: `the sandbox's guest process got ${name}` };
  return { end: "crashed", detail: `the sandbox exited with status ${code}${stderr && `: ${stderr}`}` };
}

class GuestSandbox implements Sandbox {
  readonly lost: Promise<Loss>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly pid: number;
  private readonly launch: Launch;
  private readonly channel: Channel;
  private readonly exited: Promise<Exit>;
  private readonly timeoutMs: number;
  private readonly places: SandboxFolders;
  /** By folder, once the layer has been marked. */
  private views = new Map<string, LayerView>();
  private announce: (loss: Loss) => void = () => {};
  private stopWatching: () => void = () => {};
  /** Counts down from 0, so that a route never collides with a real port. */
  private lastRoute = 0;
  /** The kills that the engine has made from outside. The guest counts those of the kernel. */
  private memoryKills = 0;
  private loss: Loss | null = null;
  private closing: Promise<void> | null = null;

  constructor(child: ChildProcessWithoutNullStreams, pid: number, launch: Launch) {
    this.child = child;
    this.pid = pid;
    this.launch = launch;
    this.places = launch.places ?? getSandboxFolders();
    this.timeoutMs = (launch.patienceSeconds ?? 60) * 1000;
    this.lost = new Promise((resolve) => {
      this.announce = resolve;
    });
    this.channel = new Channel(child.stdout, child.stdin, (detail) => {
      this.lose({ end: "crashed", detail: `the sandbox's guest process broke the protocol: ${detail}` });
    });
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).replace(launch.noise ?? "", "").slice(-1000);
    });
    this.exited = new Promise((resolve) => {
      child.on("close", (code, signal) => resolve({ code, signal, stderr: printable(excerpt(stderr, 1000)) }));
    });
    void this.exited.then(async (exit) => {
      if (this.closing) return;
      if (launch.wasCrowded?.()) return this.lose(CROWDED_LOSS);
      this.lose((await launch.explain?.(exit).catch(() => null)) ?? classifyExit(exit));
    });
  }

  get load(): Load {
    return this.channel.load;
  }

  get layer(): Layer | null {
    return this.launch.layer ?? null;
  }

  async greet(): Promise<void> {
    const { signal, watch } = this.launch;
    const abandon = (): void => void this.close();
    signal?.addEventListener("abort", abandon);
    const settingUp = this.launch.setUp?.(this.pid);
    // If both fail, the engine's own exit is the better explanation.
    settingUp?.catch(() => {});
    try {
      await this.tell({ op: "ping" });
      await settingUp;
    } catch (error) {
      await this.close();
      signal?.throwIfAborted();
      throw new SandboxLostError("The sandbox did not start", this.loss ?? { end: "error", detail: messageOf(error) });
    } finally {
      signal?.removeEventListener("abort", abandon);
    }
    const heartbeat = setInterval(() => this.tell({ op: "ping" }).catch(() => {}), HEARTBEAT_MS).unref();
    const unwatch = watch?.(
      this.pid,
      (loss) => this.lose(loss),
      () => this.memoryKills++,
    );
    this.stopWatching = () => {
      clearInterval(heartbeat);
      unwatch?.();
    };
  }

  async exec(command: Command): Promise<ExecResult> {
    const { argv, cwd = this.places.workdir, stdin, merge = false, background, signal } = command;
    const outputBytes = Math.floor(command.outputBytes);
    const seconds = command.seconds === undefined ? null : Math.min(command.seconds, MAX_SECONDS);
    const env = { ...this.launch.variables, ...command.env };
    const killsBefore = this.memoryKills;
    const { id, reply } = this.channel.request({
      call: { op: "exec", argv, env, cwd, stdin: stdin !== undefined, seconds, outputBytes, merge, background },
      body: typeof stdin === "string" ? Buffer.from(stdin) : stdin,
      replyBytes: 2 * outputBytes,
      parse(value, body): ExecResult {
        const { split, ...result } = GuestExecResult.parse(value);
        const [stdout, stderr] = [body.subarray(0, split), body.subarray(split)];
        if (Math.max(stdout.length, stderr.length) > outputBytes) throw new Error("an output is too long");
        return { ...result, stdout, stderr };
      },
    });
    const deadlines = seconds === null ? [] : [this.deadline(seconds)];
    const kill = (): void => {
      deadlines.push(this.deadline());
      this.tell({ op: "kill", call: id }).catch(() => {});
    };
    if (signal?.aborted) kill();
    signal?.addEventListener("abort", kill);
    try {
      const result = await reply;
      if (!this.launch.wasCrowded?.())
        return this.memoryKills > killsBefore ? { ...result, outOfMemory: true } : result;
      this.lose(CROWDED_LOSS);
      throw new SandboxLostError("The sandbox was lost", CROWDED_LOSS);
    } finally {
      signal?.removeEventListener("abort", kill);
      for (const cancel of deadlines) cancel();
    }
  }

  put(folder: string, entries: FileEntry[], stream: StreamBlob): Promise<void> {
    return putFiles((request) => this.ask(request), this.resolveFolder(folder), entries, stream);
  }

  remove(folder: string, paths: string[]): Promise<void> {
    return removeFiles((request) => this.ask(request), this.resolveFolder(folder), paths);
  }

  async collect(folder: string, keep: KeepBlob, options: CollectOptions): Promise<FileEntry[]> {
    const place = this.resolveFolder(folder);
    const except = [...(options.except ?? []), ...relativePathsInside(place, UNRECORDED_FOLDERS)];
    const view = this.views.get(folder);
    const found = await collectFiles((request) => this.ask(request), place, keep, { ...options, except, view });
    return view ? view.reduce(found, options) : found.files;
  }

  async markLayer(given: FileEntry[]): Promise<void> {
    if (!this.layer) return;
    const guest = { tell: this.tell.bind(this), isMounted: this.launch.mountsLayer ?? false };
    this.views = await markLayer(this.layer, given, guest);
  }

  mark(): Promise<void> {
    return this.tell({ op: "mark", folder: "/", except: relativePathsInside("/", UNRECORDED_FOLDERS) });
  }

  collectChanges(keep: KeepBlob, { disk, except = [] }: CollectOptions): Promise<Delta> {
    const options = { disk, except: relativePathsInside("/", UNRECORDED_FOLDERS), changesBut: except };
    return collectFiles((request) => this.ask(request), "/", keep, options);
  }

  async listen(port: number, onConnection: (socket: Duplex) => void): Promise<void> {
    const forget = this.channel.route(port, (socket) => onConnection(socket));
    await this.tell({ op: "listen", port }).catch((error) => {
      forget();
      throw error;
    });
  }

  intercept(handler: DirectHandler): Promise<void> {
    const guest = { channel: this.channel, tell: this.tell.bind(this), callerOf: this.callerOf.bind(this) };
    return interceptDirect(guest, handler, this.launch.redirection?.(this.pid));
  }

  async dial(host: string, port: number): Promise<Duplex | null> {
    const route = --this.lastRoute;
    let socket: Duplex | null = null;
    const forget = this.channel.route(route, (connection) => {
      socket = connection;
      forget();
    });
    // There is no deadline here, because a server that is slow to accept does not mean that the guest is unresponsive.
    await this.channel.request({ call: { op: "dial", host, port, route }, parse: () => {} }).reply.catch(() => {});
    forget();
    return socket;
  }

  async callerOf(socket: Duplex): Promise<string[] | null> {
    if (!(socket instanceof Connection)) return [];
    const call = { op: "caller" as const, connection: socket.id };
    return this.ask({ call, parse: (value) => Caller.nullable().parse(value) }).catch(() => []);
  }

  halt(): Promise<void> {
    return this.tell({ op: "halt" });
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private resolveFolder(folder: string): string {
    if (folder === WORKSPACE) return this.places.workspace;
    return folder === HOME ? this.places.home : folder;
  }

  private async ask<T>(request: Request<T>): Promise<T> {
    const cancel = this.deadline();
    try {
      return await this.channel.request(request).reply;
    } finally {
      cancel();
    }
  }

  private tell(call: GuestCall): Promise<void> {
    return this.ask({ call, parse: () => {} });
  }

  /** Returns the function that cancels the deadline. */
  private deadline(afterSeconds = 0): () => void {
    const lose = (): void => this.lose(this.launch.silence ?? UNRESPONSIVE);
    return setFairTimeout(lose, afterSeconds + this.timeoutMs / 1000, () => this.load.delay);
  }

  private lose(loss: Loss): void {
    if (this.closing) return;
    this.loss = loss;
    this.announce(loss);
    void this.close();
  }

  private async shutDown(): Promise<void> {
    this.stopWatching();
    this.channel.fail(
      this.loss ? new SandboxLostError("The sandbox was lost", this.loss) : new Error("The sandbox is closed."),
    );
    this.child.stdin.end();
    if (this.loss) this.kill();
    const timer = setTimeout(() => {
      this.kill();
      // Something that the engine left may hold the streams open.
      for (const stream of this.child.stdio) stream?.destroy();
    }, CLOSE_MS);
    const { code } = await this.exited;
    clearTimeout(timer);
    await this.launch.remove?.(code === 0 && !this.loss).catch(() => {});
  }

  private kill(): void {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    try {
      process.kill(-this.pid, "SIGKILL");
    } catch {
      // It has just ended by itself.
    }
  }
}
