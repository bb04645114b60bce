import { fieldsOf, listOf } from "../wire/json.ts";

/** Returns a value that fits the basic keywords of a JSON Schema. An object gets only its required properties. */
export function sampleOf(written: unknown): unknown {
  const schema = fieldsOf(written);
  const given = [schema.const, ...listOf(schema.examples), schema.default, ...listOf(schema.enum)];
  const value = given.find((one) => one !== undefined);
  if (value !== undefined) return value;
  const [choice] = listOf(schema.anyOf ?? schema.oneOf);
  if (choice && !schema.type) return sampleOf(choice);
  switch ([schema.type].flat()[0]) {
    case "object": {
      const keys = listOf(schema.required).map(String);
      return Object.fromEntries(keys.map((key) => [key, sampleOf(fieldsOf(schema.properties)[key])]));
    }
    case "array":
      return [sampleOf(schema.items)];
    case "integer":
    case "number":
      return schema.minimum ?? schema.maximum ?? 1;
    case "boolean":
      return false;
    case "null":
      return null;
    default:
      return "example";
  }
}
