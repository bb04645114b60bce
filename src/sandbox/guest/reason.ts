import { getSystemErrorMap } from "node:util";

/** A system error in the system's words, such as "no space left on device". */
export function describeSystemError(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? String(message).slice(0, 200);
}
