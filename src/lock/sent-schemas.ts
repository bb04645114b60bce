// The JSON Schemas in a request as an agent really sent them. An agent program may put their keys in its own order.
import { isMap } from "../base/values.ts";
import type { Tool } from "../format/tools.ts";

export type Schema = Record<string, unknown> & { properties: Record<string, unknown> };

/** Every map at any depth that has `properties`. */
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
