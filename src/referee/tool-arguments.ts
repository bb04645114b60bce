// Validates the arguments of a call against its tool's JSON Schema.

import { type Schema, Validator } from "@cfworker/json-schema";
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
  const required = asList(schema.required);
  if (given === undefined) return tool.ends && required.length === 0;
  // Many models write null for an optional argument that they leave out.
  const stated = Object.entries(given).filter(([key, value]) => value !== null || required.includes(key));
  // The library modifies the schema, so it gets a copy. As in the standard, `format` is only a hint for the model.
  const validator = new Validator(structuredClone(schema) as Schema, { formatAssertions: false });
  return validator.validate(Object.fromEntries(stated)).valid;
}
