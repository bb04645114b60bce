/** Releases 1.0 and 2.0 gave their verdicts without regard to retries. */
export function ignoresRetries(lock: { format: number }): boolean {
  return lock.format < 3;
}
