// Validates the arguments of a call against its tool's JSON Schema.

import { encodePointer, type Schema, Validator } from "@cfworker/json-schema";
import { END_TOOL, type Tool } from "../format/tools.ts";
import { asList, isFields, tryJson } from "../wire/json.ts";
import type { Block } from "../wire/types.ts";

/** Returns the arguments, or undefined if they are not a JSON object. Some servers send "" for no arguments. */
export function argumentsIn({ text }: Block): Record<string, unknown> | undefined {
  const input = text.trim() === "" ? {} : tryJson(text);
  return isFields(input) ? input : undefined;
}

/** Whether the tool accepts these arguments. `given` is undefined if they are not a JSON object. */
export function acceptsArguments(tool: Tool, given: Record<string, unknown> | undefined): boolean {
  // A subject that calls the end tool has ended the run, whatever its summary looks like.
  if (tool.name === END_TOOL) return true;
  const schema = tool.acceptedInput ?? tool.input;
  if (given === undefined) return tool.ends && asList(schema.required).length === 0;
  // The library modifies the schema, so it gets a copy. As in the standard, `format` is only a hint for the model.
  const validator = new Validator(structuredClone(schema) as Schema, { formatAssertions: false, shortCircuit: false });
  const { valid, errors } = validator.validate(given);
  // Many models write null for an optional property that they mean to leave out.
  const invalid = new Set(errors.map(({ instanceLocation }) => instanceLocation));
  return valid || validator.validate(dropInvalidNulls(given, "#", invalid)).valid;
}

/** Copies a value without the null properties that the schema rejects. `invalid` holds their JSON pointers. */
function dropInvalidNulls(value: unknown, pointer: string, invalid: Set<string>): unknown {
  if (!invalid.has(pointer)) return value;
  if (Array.isArray(value)) return value.map((item, index) => dropInvalidNulls(item, `${pointer}/${index}`, invalid));
  if (!isFields(value)) return value;
  const kept = Object.entries(value).flatMap(([key, property]) => {
    const own = `${pointer}/${encodePointer(key)}`;
    return property === null && invalid.has(own) ? [] : [[key, dropInvalidNulls(property, own, invalid)]];
  });
  return Object.fromEntries(kept);
}
