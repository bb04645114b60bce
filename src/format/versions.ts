// The formats that this release can read. A lock or an event of any format is converted to the current shape.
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

const identity = (stored: unknown): unknown => stored;

/** The format of new locks, records and logs. */
export const FORMAT: Format = {
  number: 3,
  release: "3.0",
  upgrade: { design: identity, event: identity, tally: identity },
};

function chainUpgrades(first: Upgrades, next: Upgrades): Upgrades {
  return {
    design: (design) => next.design(first.design(design)),
    event: (event) => next.event(first.event(event)),
    tally: (tally) => next.tally(first.tally(tally)),
  };
}

const FORMATS: readonly Format[] = [
  { number: 1, release: "1.0", upgrade: chainUpgrades(FORMAT_1_UPGRADES, FORMAT_2_UPGRADES) },
  { number: 2, release: "2.0", upgrade: FORMAT_2_UPGRADES },
  FORMAT,
];

/** Returns undefined for an unknown number, and throws for a newer format. `what` names the file in that error. */
export function formatOf(number: unknown, what: string): Format | undefined {
  if (typeof number === "number" && number > FORMAT.number) {
    throw new UpgradeError(`${what} has format ${number}, and this release reads up to format ${FORMAT.number}`);
  }
  return FORMATS.find((format) => format.number === number);
}

/** The data was written by a newer release, and is not damaged. */
export class UpgradeError extends PInspectError {
  constructor(why: string) {
    super("input", `${why}. Upgrade PInspect to use it.`);
  }
}
