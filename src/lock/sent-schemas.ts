// Finds the JSON Schemas in the request that an agent sent. An agent program may reorder their keys.
import { isMap } from "../base/values.ts";
import type { Tool } from "../format/tools.ts";

export type Schema = Record<string, unknown> & { properties: Record<string, unknown> };

/** Returns every map, at any depth, that has `properties`. */
export function findSchemas(value: unknown): Schema[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.values(value).flatMap(findSchemas);
  return isMap(value) && isMap(value.properties) ? [value as Schema, ...inner] : inner;
}

/** The names of the tools whose properties were not sent in their locked order. */
export function reorderedTools(tools: Tool[], sent: Schema[]): string[] {
  const wasSentInOrder = ({ properties }: Schema): boolean => {
    const names = Object.keys(properties);
    return sent.some((schema) => {
      const shared = Object.keys(schema.properties).filter((name) => Object.hasOwn(properties, name));
      return names.every((name, index) => name === shared[index]);
    });
  };
  return tools.filter(({ input }) => !findSchemas(input).every(wasSentInOrder)).map(({ name }) => name);
}
