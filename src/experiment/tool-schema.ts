// Finds the mistakes in a tool's JSON Schema that would otherwise show only when a model calls the tool.

import { dereference, type Schema, validate } from "@cfworker/json-schema";
import { messageOf } from "../base/errors.ts";

/** One value of each type that has keywords of its own. */
const TRIAL_VALUES = ["", 0, [0], { key: 0 }];

/** Says what is wrong with the schema, such as a `$ref` that leads nowhere or a `pattern` that does not compile. */
export function toolSchemaProblem(written: object): string | null {
  let place = "";
  try {
    const parts = dereference(structuredClone(written) as Schema);
    // The innermost parts come first, so that the message names the part with the mistake.
    for (const [address, part] of Object.entries(parts).toReversed()) {
      place = new URL(address).hash;
      for (const value of TRIAL_VALUES) validate(value, part, { formatAssertions: false, shortCircuit: false }, parts);
    }
    return null;
  } catch (error) {
    const [reason] = messageOf(error).split(/\n| {2}/);
    return `This is not a valid JSON Schema${place && ` at ${place}`}: ${reason}`;
  }
}
