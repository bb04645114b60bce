import { codeOf, messageOf, PInspectError } from "./errors.ts";

/** Turns a failed write into an error with advice. What was written is kept, and resuming records any torn line. */
export function writeFailure(path: string, error: unknown): PInspectError {
  if (error instanceof PInspectError) return error;
  const full = ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "");
  const message = full
    ? `The disk is full, so ${path} could not be written. No finished work was lost. Free some space and run the same command again.`
    : `Cannot write ${path}: ${messageOf(error)}. Choose a folder that you can write to, or fix this folder and run the same command again.`;
  return new PInspectError("setup", message, { cause: error });
}

export function withWriteErrors<T>(path: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw writeFailure(path, error);
  }
}
