import { asFields, asList } from "../wire/json.ts";

/** Returns a value that fits the basic keywords of a JSON Schema. An object gets only its required properties. */
export function sampleOf(written: unknown): unknown {
  const schema = asFields(written);
  const given = [schema.const, ...asList(schema.examples), schema.default, ...asList(schema.enum)];
  const value = given.find((one) => one !== undefined);
  if (value !== undefined) return value;
  const [choice] = asList(schema.anyOf ?? schema.oneOf);
  if (choice && !schema.type) return sampleOf(choice);
  switch ([schema.type].flat()[0]) {
    case "object": {
      const keys = asList(schema.required).map(String);
      return Object.fromEntries(keys.map((key) => [key, sampleOf(asFields(schema.properties)[key])]));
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
