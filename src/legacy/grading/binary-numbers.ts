// Release 2.0 chose the test of a number check from its values. Its records keep the verdicts that it gave.

/** Whether a lock of this format has a number check with these values tested as a rate. */
export function wasTestedAsRate(lock: { format: number }, values: number[]): boolean {
  return lock.format <= 2 && values.length > 0 && values.every((value) => value === 0 || value === 1);
}
