/** `input` and `setup` mean that nothing could be done (exit status 2); `check` that a check failed (exit status 1). */
export type ErrorKind = "input" | "setup" | "check";

/** A failure that the user can fix. The message names the cause and the remedy, and is shown without a stack. */
export class PInspectError extends Error {
  override readonly name = "PInspectError";
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** Throws for bad input. */
export function refuse(message: string): never {
  throw new PInspectError("input", message);
}
