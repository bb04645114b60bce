/** Parsed JSON that no schema has seen yet. */
// biome-ignore lint/suspicious/noExplicitAny: an upgrade that throws on a wrong shape counts as a failed parse
export type Stored = any;

/** Converts the stored shapes of one format to those of the next. */
export interface Upgrades {
  design(design: Stored): Stored;
  event(event: Stored): Stored;
  tally(tally: Stored): Stored;
}
