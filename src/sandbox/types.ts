import type { Duplex } from "node:stream";
import type { FileEntry, KeepBlob, StreamBlob } from "../base/files.ts";
import type { Delta } from "../base/listings.ts";
import type { EngineName, LockedSandbox, SandboxSettings } from "../format/sandbox.ts";
import type { Endpoint } from "../referee/addresses.ts";
import type { BackgroundWait, Load } from "./guest/protocol.ts";

/**
 * These paths are the same under every engine, because agent programs put them into their prompts. With `root` the real
 * paths differ (see `placesOf`), and `put`, `remove` and `collect` translate these two to the real paths.
 */
export const HOME = "/home/user";
export const WORKSPACE = "/workspace";
/** Where an agent program's folder appears, read-only. */
export const PROGRAM = "/opt/agent";
/** The Node that runs the guest, for agent programs written in JavaScript. */
export const NODE = "/opt/runtime/node";

/** An installed agent program for Linux on the sandbox's architecture. */
export interface ProgramFolder {
  /** Names this program, version and architecture; safe in a file name and an image tag. */
  key: string;
  /** On the host. */
  path: string;
}

/** What `install` made. It lies under the files of a sandbox's workspace and home, and the sandbox may change its view. */
export interface Layer {
  sha256: string;
  /** A folder on the host with the subfolders `workspace` and `home`. */
  path: string;
  workspace: FileEntry[];
  home: FileEntry[];
  /** The room that a copy takes in a memory file system, in MiB. */
  size: number;
  streamBlob: StreamBlob;
}

export interface Command {
  argv: string[];
  /** Added to the sandbox's own variables. */
  env?: Record<string, string>;
  /** Default: the workspace. */
  cwd?: string;
  stdin?: string | Uint8Array;
  /** The timeout, after which the command and all its sub-processes are killed. The sandbox's `load.delay` extends it. */
  seconds?: number;
  /** Of each stream, this much is kept (half from the start, half from the end). */
  outputBytes: number;
  /** Standard error goes into `stdout`, in the order written. */
  merge?: boolean;
  /** Ends the command with status 0 once it only waits for idle background commands. */
  background?: BackgroundWait;
  /** Kills the command as a timeout would. The result is still returned. */
  signal?: AbortSignal;
}

export interface ExecResult {
  /** Null when a signal ended it; 127 when it could not be started. */
  code: number | null;
  signal: string | null;
  stdout: Buffer;
  stderr: Buffer;
  /** Bytes of output left out. */
  dropped: number;
  timedOut: boolean;
  /** While it ran, the sandbox exceeded its memory limit, and its largest process was killed. That may have been another. */
  outOfMemory: boolean;
}

/** Why a sandbox ended unexpectedly, expressed as the attempt's end. */
export interface Loss {
  end: "crashed" | "limit:resources" | "error";
  detail: string;
  /** The engine's machine ran out of memory, and not the sandbox. The end is `error`, and more room may avoid it. */
  crowded?: boolean;
}

/** What a start, a command or any other call rejects with when its sandbox is lost. */
export class SandboxLostError extends Error {
  /** See `Loss.crowded`. A command never returns a result once the kernel has killed a process for that reason. */
  readonly crowded: boolean;

  constructor(what: string, loss: Loss) {
    super(`${what}: ${loss.detail}`);
    this.crowded = loss.crowded ?? false;
  }
}

/** What was put into a sandbox does not fit its disk. */
export class DiskFullError extends Error {}

export interface CollectOptions {
  /** The sandbox's disk limit in MiB. No more than that is kept. */
  disk: number;
  /** Collect only these paths and their contents. */
  paths?: string[];
  /** Skip these paths and their contents. */
  except?: string[];
}

/** Decides and records what programs do that ignore the proxy. */
export interface DirectHandler {
  /** True if nothing will be allowed. */
  isOffline: boolean;
  /** Says whether a name that was looked up may be reached. */
  lookUp(name: string, processes: string[]): Promise<boolean>;
  /** The ports of a name that are allowed by number. */
  listedPorts(name: string): number[];
  connect(target: Endpoint, socket: Duplex): Promise<void>;
  /** Notes a connection to an IP address that the engine could see, but not pass on. */
  noteStuck(target: Endpoint, processes: string[]): void;
}

/** Once a sandbox is lost, every method but `close` rejects, and only after `lost` has settled. */
export interface Sandbox {
  /** What the sandbox last reported. The subject could falsify it, which would at most extend its own time limits. */
  readonly load: Load;
  readonly layer: Layer | null;
  /**
   * Makes `collect` list only how the workspace and the home differ from the layer. Call it before anything is put in.
   * The paths of `given` are about to be put into the workspace, and are always listed.
   */
  markLayer(given: FileEntry[]): Promise<void>;
  /** Settles when the command itself exits, even if it leaves background processes. */
  exec(command: Command): Promise<ExecResult>;
  /** Writes files under `folder` with their modes and times, replacing what is in their way. */
  put(folder: string, entries: FileEntry[], stream: StreamBlob): Promise<void>;
  /**
   * Lists `folder` in sorted order, and stores the content of its files. Do not call this concurrently for one folder.
   */
  collect(folder: string, keep: KeepBlob, options: CollectOptions): Promise<FileEntry[]>;
  /** Removes these paths from `folder`, and makes sure that `folder` exists. Links inside it are not followed. */
  remove(folder: string, paths: string[]): Promise<void>;
  /** Remembers the state of every file in the sandbox, for `collectChanges`. */
  mark(): Promise<void>;
  /** Returns the changes since `mark`, with paths relative to `/`. Under `except`, only deletions are listed. */
  collectChanges(keep: KeepBlob, options: Omit<CollectOptions, "paths">): Promise<Delta>;
  /** Listens on a loopback port inside, and hands each connection to the host. */
  listen(port: number, onConnection: (socket: Duplex) => void): Promise<void>;
  /** Starts resolving names inside, and hands lookups and direct connections to the host. Call it at most once. */
  intercept(handler: DirectHandler): Promise<void>;
  /** Connects to a loopback address inside; null if nothing listens there. */
  dial(host: string, port: number): Promise<Duplex | null>;
  /**
   * Returns the names of the processes behind a connection from `listen`, from the command that `exec` started down to
   * the process that connected. The list is empty if that process no longer descends from a command. If it has exited,
   * the result is null.
   */
  callerOf(socket: Duplex): Promise<string[] | null>;
  /** Kills every process inside but the guest. */
  halt(): Promise<void>;
  /** Never settles for a sandbox that is closed normally. */
  lost: Promise<Loss>;
  /** Settles when nothing of the sandbox is left. Never rejects; may be called twice. */
  close(): Promise<void>;
}

export interface StartOptions {
  program: ProgramFolder | null;
  /** It does not count towards the limits on memory and disk. */
  layer?: Layer | undefined;
  /** Variables for every command, in which `$NAME` is not yet expanded. */
  env?: Record<string, string> | undefined;
  /** MiB to add to the limits on memory and disk. */
  extraRoom?: number;
  signal?: AbortSignal;
  /** How long the sandbox is needed at most; an engine may end it some time after. */
  minutes?: number;
  /** Called with the reason for a delayed start, such as a pending pod. */
  onWait?: (reason: string) => void;
}

/** The machine on which an engine's sandboxes compete for room. */
export interface EngineMachine {
  /** In MiB. */
  memory: number;
  /** May be a fraction, under a control group's quota. */
  processors: number;
  /** False for a virtual or remote machine, whose load this host cannot see. */
  isHost: boolean;
}

/** An engine made ready for one locked sandbox. */
export interface Launcher {
  /** For the record: the engine's version, the digest of the image in use, and any proof of isolation. */
  facts: Record<string, string>;
  arch: LockedSandbox["arch"];
  /** Null if the engine itself reserves room for each sandbox. */
  machine: EngineMachine | null;
  /** A PInspectError means that later starts would fail too. Any other error affects only this attempt. */
  start(options: StartOptions): Promise<Sandbox>;
  close(): Promise<void>;
}

export type Notify = (message: string) => void;

export interface Engine {
  name: EngineName;
  /** Returns the version if sandboxes can start here; else throws a PInspectError with the remedy. */
  probe(): Promise<string>;
  /** Builds or finds the image and pins its digest. `streamBlob` provides the files of a build context. */
  pin(settings: SandboxSettings, notify: Notify, streamBlob?: StreamBlob): Promise<LockedSandbox>;
  /** Removes what a killed harness of this user left, and refuses an image whose digest is not the locked one. */
  open(sandbox: LockedSandbox, notify: Notify, streamBlob?: StreamBlob): Promise<Launcher>;
}
