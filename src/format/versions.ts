// The formats that this release reads. No other code asks for a format's number: it gets today's shapes, and `rules`.
import { PInspectError } from "../base/errors.ts";
import { FORMAT_1_UPGRADES } from "../legacy/shapes/format1.ts";
import { FORMAT_2_UPGRADES } from "../legacy/shapes/format2.ts";
import type { Upgrades } from "../legacy/shapes/types.ts";
import { FORMAT_1_RULES, RULES, type Rules } from "./rules.ts";

export interface Format {
  number: number;
  rules: Rules;
  upgrade: Upgrades;
}

const same = (stored: unknown): unknown => stored;

/** Of new locks, records and logs. */
export const FORMAT: Format = { number: 3, rules: RULES, upgrade: { design: same, event: same, tally: same } };

function chained(first: Upgrades, next: Upgrades): Upgrades {
  return {
    design: (design) => next.design(first.design(design)),
    event: (event) => next.event(first.event(event)),
    tally: (tally) => next.tally(first.tally(tally)),
  };
}

const FORMATS: readonly Format[] = [
  { number: 1, rules: FORMAT_1_RULES, upgrade: chained(FORMAT_1_UPGRADES, FORMAT_2_UPGRADES) },
  { number: 2, rules: RULES, upgrade: FORMAT_2_UPGRADES },
  FORMAT,
];

export function rulesOf({ format }: { format: number }): Rules {
  return format === 1 ? FORMAT_1_RULES : RULES;
}

/** Undefined for a number that is no format's. Throws for a later format. `what` names the thing that has it. */
export function formatOf(number: unknown, what: string): Format | undefined {
  if (typeof number === "number" && number > FORMAT.number) {
    throw new UpgradeError(`${what} has format ${number}, and this release reads up to format ${FORMAT.number}`);
  }
  return FORMATS.find((format) => format.number === number);
}

/** Whether these are the rules of a later format than `format`. */
export function isLater(rules: Rules, format: Format): boolean {
  return FORMATS.some((other) => other.rules === rules && other.number > format.number);
}

/** What a later release wrote, which is no sign of damage. */
export class UpgradeError extends PInspectError {
  constructor(why: string) {
    super("input", `${why}. Upgrade PInspect to use it.`);
  }
}
