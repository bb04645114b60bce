// Release 1.0 left ordinary files out of its records: any file over 16 MiB, and all entries after the first 10,000.

/** Whether the files that this attempt's log omits are PInspect's fault, so that no check that takes them can run. */
export function omitsOrdinaryFiles(log: { format: { number: number } }): boolean {
  return log.format.number === 1;
}
