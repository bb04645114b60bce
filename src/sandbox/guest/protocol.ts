// What the host and the guest say to each other. The guest's side of it is a claim, which the host checks.

/**
 * `more` adds to the file before it, and a `hole` is a file that has only a size. A `hard-link` has as its target a
 * path that was placed before.
 */
export type Placement =
  | { type: "file" | "more"; path: string; size: number; sparse?: true | undefined }
  | { type: "hole"; path: string; size: number }
  | { type: "folder" | "pipe" | "socket"; path: string }
  | { type: "link" | "hard-link"; path: string; target: string };

/** Null leaves it as it is. Times are in microseconds since 1970. */
export interface Attributes {
  path: string;
  mode: number | null;
  mtime: number | null;
  /** `UID:GID`. Only root can give a file away. */
  owner?: string | undefined;
}

type Found = { path: string; mtime: number; ctime?: number; owner?: string | undefined };

/** Only a file with several names has an `inode`, and only a listing of changes has what is `gone`. */
export type Listed =
  | ({ type: "file"; size: number; mode: number; inode?: string | undefined; sparse?: true | undefined } & Found)
  | ({ type: "folder"; mode: number } & Found)
  | ({ type: "link"; target: string } & Found)
  | { type: "gone"; path: string }
  | { type: "skipped"; path: string; reason: string; special?: "pipe" | "socket" | undefined };

/** A part of a file. */
export interface Stretch {
  path: string;
  start: number;
  size: number;
}

export interface ExecCall {
  op: "exec";
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  /** Whether the body is the command's input; otherwise it reads /dev/null. */
  stdin: boolean;
  seconds: number | null;
  outputBytes: number;
  merge: boolean;
}

/** The body holds standard output, of `split` bytes, and then standard error. */
export interface ExecResult {
  code: number | null;
  signal: string | null;
  split: number;
  dropped: number;
  timedOut: boolean;
}

/** Asks for the next page of a folder's listing, as JSON in the body. */
export interface ListCall {
  op: "list";
  folder: string;
  paths: string[];
  except: string[];
  /** Lists only what differs from the `mark`, and below these paths only what is gone. */
  changesBut?: string[] | undefined;
  /** Starts the listing afresh. */
  first: boolean;
}

export const PAGE_ENTRIES = 500;
/** With its folder before it, a path must stay within the system's 4,096 bytes. */
export const PATH_BYTES = 4000;
export const TARGET_LENGTH = 4096;

/** File contents travel in the body, one after another in the order of their entries. */
export type GuestCall =
  | ExecCall
  | ListCall
  | { op: "ping" }
  | { op: "kill"; call: number }
  | { op: "halt" }
  | { op: "listen"; port: number }
  /** The connection arrives as if through a listener on the port `route`, which is no real one. */
  | { op: "dial"; host: string; port: number; route: number }
  | { op: "caller"; connection: number }
  | { op: "put"; folder: string; entries: Placement[] }
  | { op: "remove"; folder: string; paths: string[] }
  | { op: "mark"; except: string[] }
  | { op: "attributes"; folder: string; entries: Attributes[] }
  | { op: "read"; folder: string; stretches: Stretch[] };

/** For each stretch asked for: the number of bytes in the body, or why it could not be read. */
export type ReadResult = (number | string)[];

/** Of one connection. An `ack` says that `bytes` of `data` were consumed. */
export type ConnectionMessage =
  { kind: "data" | "end" | "close"; id: number } | { kind: "ack"; id: number; bytes: number };

export type HostMessage = ConnectionMessage | { kind: "call"; id: number; call: GuestCall };

export type GuestMessage =
  | ConnectionMessage
  | { kind: "connect"; id: number; port: number }
  | { kind: "result"; id: number; value: unknown }
  | { kind: "failure"; id: number; reason: string; isFull?: boolean | undefined };

/** Open at once through one sandbox's ports; further ones are closed. */
export const MAX_CONNECTIONS = 256;

/** Where every engine puts the guest. */
export const GUEST = "/opt/runtime/init.cjs";
