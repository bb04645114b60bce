// The formats that this release reads. Whatever its format, a lock or an event is read into today's shape.
import { PInspectError } from "../base/errors.ts";
import { FORMAT_1_UPGRADES } from "../legacy/shapes/format1.ts";
import { FORMAT_2_UPGRADES } from "../legacy/shapes/format2.ts";
import type { Upgrades } from "../legacy/shapes/types.ts";

export interface Format {
  number: number;
  /** The release that wrote this format. */
  release: string;
  upgrade: Upgrades;
}

const same = (stored: unknown): unknown => stored;

/** Of new locks, records and logs. */
export const FORMAT: Format = { number: 3, release: "3.0", upgrade: { design: same, event: same, tally: same } };

function chained(first: Upgrades, next: Upgrades): Upgrades {
  return {
    design: (design) => next.design(first.design(design)),
    event: (event) => next.event(first.event(event)),
    tally: (tally) => next.tally(first.tally(tally)),
  };
}

const FORMATS: readonly Format[] = [
  { number: 1, release: "1.0", upgrade: chained(FORMAT_1_UPGRADES, FORMAT_2_UPGRADES) },
  { number: 2, release: "2.0", upgrade: FORMAT_2_UPGRADES },
  FORMAT,
];

/** Undefined for a number that is no format's. Throws for a later format. `what` names the thing that has it. */
export function formatOf(number: unknown, what: string): Format | undefined {
  if (typeof number === "number" && number > FORMAT.number) {
    throw new UpgradeError(`${what} has format ${number}, and this release reads up to format ${FORMAT.number}`);
  }
  return FORMATS.find((format) => format.number === number);
}

/** What a later release wrote, which is no sign of damage. */
export class UpgradeError extends PInspectError {
  constructor(why: string) {
    super("input", `${why}. Upgrade PInspect to use it.`);
  }
}
