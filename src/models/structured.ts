// Structured output: the settings that make a judge's server follow the schema of verdicts.
import type { Model } from "../format/model.ts";
import { APIS } from "../wire/apis.ts";
import type { Settings } from "../wire/writer.ts";
import { PROVIDERS, type ProviderName } from "./providers.ts";

const TEXT = { type: "string" };
const VERDICT = objectSchema({
  id: TEXT,
  label: { type: "string", enum: ["present", "partial", "absent"] },
  quote: TEXT,
  reason: TEXT,
});
const ANSWER = objectSchema({ verdicts: { type: "array", items: VERDICT } });

/** Some servers return an empty answer from these models when a schema is enforced. */
const EMPTY_WITH_SCHEMA = /gpt-oss/i;

/** Whether a judge gets structured output by default. It does not at a custom URL, where the server is unknown. */
export function takesSchema(written: {
  provider?: ProviderName | null;
  url?: string | null;
  id?: string | null;
}): boolean {
  const { provider, url, id } = written;
  return !!provider && !PROVIDERS[provider].lacksSchemas && !url && !EMPTY_WITH_SCHEMA.test(id ?? "");
}

/** Returns the request fields that override the model's settings, or null if those already ask for a format. */
export function structuredOutput({ api, settings }: Model): Settings | null {
  return APIS[api].requestWriter.structuredOutput(settings, "verdicts", ANSWER);
}

function objectSchema(properties: Settings): Settings {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}
