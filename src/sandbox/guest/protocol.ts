// The messages between the host and the guest. The host validates everything that the guest sends.

/**
 * A file system entry to create. `more` appends to the previous file, and `hole` is a sparse file with no content. The
 * target of a `hard-link` is a path that was created earlier.
 */
export type NewEntry =
  | { type: "file" | "more"; path: string; size: number; sparse?: true | undefined }
  | { type: "hole"; path: string; size: number }
  | { type: "folder" | "pipe" | "socket" | "deleted"; path: string }
  | { type: "link" | "hard-link"; path: string; target: string };

/** A null attribute is left unchanged. Times are in microseconds since 1970. */
export interface Attributes {
  path: string;
  mode: number | null;
  mtime: number | null;
  /** `UID:GID`. Only root can change a file's owner. */
  owner?: string | undefined;
}

type Found = { path: string; mtime: number; ctime?: number; number?: string; owner?: string | undefined };

/** `inode` is set only for a file with several names. `gone` occurs only in a listing of changes. */
export type Listed =
  | ({ type: "file"; size: number; mode: number; inode?: string | undefined; sparse?: true | undefined } & Found)
  | ({ type: "folder"; mode: number } & Found)
  | ({ type: "link"; target: string } & Found)
  | { type: "gone"; path: string }
  | { type: "skipped"; path: string; reason: string; special?: "pipe" | "socket" | undefined };

/** A byte range of a file. */
export interface ByteRange {
  path: string;
  start: number;
  size: number;
}

/** How to tell that an agent program only waits for its background commands, and how long it may. */
export interface BackgroundWait {
  /** The program prints its events as lines of JSON. An event has these fields when the model has finished. */
  resting: Record<string, string>;
  /** An event has one of these sets of fields when the program goes back to work. */
  working: Record<string, string>[];
  /** The end of the name of the file to which a background command writes. */
  output: string;
  /** How long a command that listens on a port may be idle, and how long any other. */
  serverSeconds: number;
  otherSeconds: number;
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
  background?: BackgroundWait | undefined;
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
  /** If set, lists only what changed since `mark`. Under these paths, only deletions are listed. */
  changesBut?: string[] | undefined;
  /** Leaves out the files and links that are as they were at the folder's `mark`, and lists what is gone. */
  sinceMark?: boolean | undefined;
  /** Starts a new listing instead of continuing the current one. */
  first: boolean;
}

export const PAGE_ENTRIES = 500;
/** A path must stay within the system's limit of 4,096 bytes even with its folder as a prefix. */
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
  /** The connection is reported as if it had arrived on the port `route`, which is not a real port. */
  | { op: "dial"; host: string; port: number; route: number }
  | { op: "intercept" }
  | { op: "entrance" }
  | { op: "offer"; host: string; ports: number[] }
  | { op: "caller"; connection: number }
  | { op: "put"; folder: string; entries: NewEntry[] }
  | { op: "remove"; folder: string; paths: string[] }
  | { op: "mark"; folder: string; except: string[] }
  | { op: "attributes"; folder: string; entries: Attributes[] }
  | { op: "read"; folder: string; stretches: ByteRange[] };

/** For each requested range, the number of its bytes in the body, or the reason why it could not be read. */
export type ReadResult = (number | string)[];

/** A message about one connection. An `ack` says that `bytes` of `data` were consumed. */
export type ConnectionMessage =
  { kind: "data" | "end" | "close"; id: number } | { kind: "ack"; id: number; bytes: number };

export interface Load {
  /** How many processors the sandbox would be using if it had its machine to itself. */
  demand: number;
  /** The seconds that it has lost by waiting for processors that other work was using. */
  delay: number;
}

/** At most this share of the time counts as lost, so that every time limit is reached in the end. */
export const MAX_DELAY_SHARE = 0.9;

export type HostMessage = ConnectionMessage | { kind: "call"; id: number; call: GuestCall };

export type GuestMessage =
  | ConnectionMessage
  | { kind: "connect"; id: number; port: number; to?: Address | undefined }
  | ({ kind: "load" } & Load)
  | { kind: "result"; id: number; value: unknown }
  | { kind: "failure"; id: number; reason: string; isFull?: boolean | undefined };

/** The maximum number of open connections through one sandbox's ports. Further connections are closed. */
export const MAX_CONNECTIONS = 256;

export interface Address {
  host: string;
  port: number;
}

/**
 * What is not sent to a port of the gateway is reported under these numbers, which are not real ports: a DNS query, a
 * direct connection, and a direct connection that the guest can see but not accept.
 */
export const ROUTES = { query: 65536, direct: 65537, stuck: 65538 };
/** The guest's name server. */
export const RESOLVER = "127.0.0.53";
/** The loopback addresses that stand in for names outside. */
export const STAND_IN_PREFIX = "127.77";
/** Where the kernel redirects direct connections. It is above the ports that Linux gives to clients. */
export const ENTRANCE_PORT = 61079;

/** Where every engine puts the guest. */
export const GUEST = "/opt/runtime/init.cjs";
