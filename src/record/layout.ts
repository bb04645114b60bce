export const LOCK_FILE = "experiment.lock.json";
export const LEDGER_FILE = "ledger.jsonl";
export const BLOBS = "blobs";
/** Names the process that is writing. */
export const WRITER_FILE = ".writer";
/** The temporary name of a file that is still being written. */
export const PARTIAL_FILE = ".partial";

export function blobPath(sha256: string): string {
  return `${BLOBS}/${sha256}`;
}

export function attemptPath(run: string, attempt: number): string {
  return `runs/${run}/${attempt}.jsonl`;
}

export function isAttemptPath(path: string): boolean {
  return /^runs\/[^/]+\/\d+\.jsonl$/.test(path);
}

/** `number` counts the record's judge and check logs from 1. */
export function gradePath(number: number): string {
  return `grades/${number}.jsonl`;
}

/** Keeps Git from converting line ends, which would alter the record. */
export const GIT_ATTRIBUTES = { path: ".gitattributes", text: "* -text -ident\n" };

export function isPartial(path: string): boolean {
  return /^\.partial(-\d+)?$/.test(path);
}

const WRITER_FILES = /^\.writer(-[0-9a-f]{16})?$/;
const GIT_FILES = /^\.git(attributes|ignore)?$|^\.git\//;
const FILE_MANAGER_FILES = /(^|\/)(\.DS_Store|Thumbs\.db|[dD]esktop\.ini|\._[^/]*)$/;

/** Whether a file belongs to the writer, Git or a file manager. Such files are not evidence, and are never read. */
export function isScratch(path: string): boolean {
  return isPartial(path) || [WRITER_FILES, GIT_FILES, FILE_MANAGER_FILES].some((names) => names.test(path));
}

/** The files of a record, by relative path with `/`. */
export interface Store {
  /** As the user gave it. */
  path: string;
  /** Every file at or below `folder`, except scratch files. */
  list(folder?: string): string[];
  /** Null for a file that is missing or is no plain file. */
  read(file: string): Buffer | null;
  /** Like `read`, but streams the file in pieces. */
  pieces(file: string): Iterable<Buffer> | null;
  /** The scratch files. `.git` stands for all that is in it. */
  ignored(): string[];
}
