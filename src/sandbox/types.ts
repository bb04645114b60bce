import type { Duplex } from "node:stream";
import type { FileEntry, KeepBlob, StreamBlob } from "../base/files.ts";
import type { Delta } from "../base/listings.ts";
import type { EngineName, LockedSandbox, SandboxSettings } from "../format/sandbox.ts";

/**
 * The same under every engine, because agent programs put these paths into their prompts. With `root` they are
 * elsewhere (`placesOf`), and as the folder of `put`, `remove` or `collect` they stand for those places.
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

export interface Command {
  argv: string[];
  /** Added to the sandbox's own variables. */
  env?: Record<string, string>;
  /** Default: the workspace. */
  cwd?: string;
  stdin?: string | Uint8Array;
  /** After this the command is killed, with all that it started. */
  seconds?: number;
  /** Of each stream, this much is kept (half from the start, half from the end). */
  outputBytes: number;
  /** Standard error goes into `stdout`, in the order written. */
  merge?: boolean;
  /** Kills the command in the same way; the outcome still arrives. */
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
}

/** Why a sandbox went away without being closed, as the end that the attempt gets. */
export interface Loss {
  end: "crashed" | "limit:resources" | "error";
  detail: string;
}

/** What was put into a sandbox does not fit its disk. */
export class DiskFullError extends Error {}

export interface CollectOptions {
  /** The sandbox's disk limit in MiB. No more than that is kept. */
  disk: number;
  /** Only these, and what is below them. */
  paths?: string[];
  /** Not these, nor what is below them. */
  except?: string[];
}

/** Once a sandbox is lost, every method but `close` rejects, and only after `lost` has settled. */
export interface Sandbox {
  /** Settles when the command itself exits, even if it leaves background processes. */
  exec(command: Command): Promise<ExecResult>;
  /** Writes files under `folder` with their modes and times, replacing what is in their way. */
  put(folder: string, entries: FileEntry[], stream: StreamBlob): Promise<void>;
  /** Lists `folder` in sorted order, and keeps the content of its files. One at a time for each folder. */
  collect(folder: string, keep: KeepBlob, options: CollectOptions): Promise<FileEntry[]>;
  /** Leaves `folder` standing without these paths. Follows no link below it. */
  remove(folder: string, paths: string[]): Promise<void>;
  /** Notes the state of every file of the system, for `collectChanges`. */
  mark(): Promise<void>;
  /** What has changed since `mark`, by paths from `/`. Below `except`, only what is gone is listed. */
  collectChanges(keep: KeepBlob, options: Omit<CollectOptions, "paths">): Promise<Delta>;
  /** Listens on a loopback port inside, and hands each connection to the host. */
  listen(port: number, onConnection: (socket: Duplex) => void): Promise<void>;
  /** Connects to a loopback address inside; null if nothing listens there. */
  dial(host: string, port: number): Promise<Duplex | null>;
  /**
   * The names of the processes behind a connection that `listen` handed over, from the command that `exec` started down
   * to the one that connected. Empty if that one is gone or has left its command.
   */
  callerOf(socket: Duplex): Promise<string[]>;
  /** Kills every process inside but the guest. */
  halt(): Promise<void>;
  /** Never settles for a sandbox that is closed in good order. */
  lost: Promise<Loss>;
  /** Settles when nothing of the sandbox is left. Never rejects; may be called twice. */
  close(): Promise<void>;
}

export interface StartOptions {
  program: ProgramFolder | null;
  signal?: AbortSignal;
  /** How long the sandbox is needed at most; an engine may end it some time after. */
  minutes?: number;
  /** Told why the start is held up, such as a pending pod. */
  onWait?: (reason: string) => void;
}

/** An engine made ready for one locked sandbox. */
export interface Launcher {
  /** For the record: the engine's version, the digest of the image in use, and any proof of isolation. */
  facts: Record<string, string>;
  arch: LockedSandbox["arch"];
  /** A PInspectError means that no later start can succeed either; any other error is this attempt's alone. */
  start(options: StartOptions): Promise<Sandbox>;
  close(): Promise<void>;
}

export type Notify = (message: string) => void;

export interface Engine {
  name: EngineName;
  /** Returns the version if sandboxes can start here; else throws a PInspectError with the remedy. */
  probe(): Promise<string>;
  /** Builds or finds the image and fixes its digest. `streamBlob` gives the files of a build context. */
  pin(settings: SandboxSettings, notify: Notify, streamBlob?: StreamBlob): Promise<LockedSandbox>;
  /** Removes what a killed harness of this user left, and refuses an image whose digest is not the locked one. */
  open(sandbox: LockedSandbox, notify: Notify, streamBlob?: StreamBlob): Promise<Launcher>;
}
