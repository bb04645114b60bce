import { MIB } from "../base/units.ts";

/** Input that exceeds these limits is refused. */
export const MAXIMA = {
  fileBytes: 2 * MIB,
  depth: 32,
  tokens: 200_000,
  aliases: 1000,
  /** Values in the file once its aliases are expanded. */
  values: 100_000,
  textBytes: 8 * MIB,
  /** Texts, counted each time they are used, and the listings of folders. */
  lockBytes: 128 * MIB,
  nameLength: 64,
  arms: 1000,
  tasks: 50_000,
  taskIdLength: 200,
  taskFileBytes: 256 * MIB,
  runs: 100_000,
} as const;
