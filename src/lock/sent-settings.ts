// Checks the model's settings against the request that an agent sent.
import { flatten } from "../agents/settings.ts";
import { canonical } from "../base/hash.ts";
import { excerpt } from "../base/text.ts";
import type { Model } from "../format/model.ts";
import { CaptureError } from "./scaffold.ts";

/** Maps the path of each field in a request body to its value as canonical JSON. */
export type SentFields = Map<string, string>;

/** These fields contain the conversation, which is large and is checked block by block. */
const CONTENT_FIELDS = ["messages", "input", "contents"];

export function readSentFields(body: Buffer): SentFields {
  const fields = Object.entries<Model["settings"][string]>(JSON.parse(body.toString()));
  const flat = flatten(Object.fromEntries(fields.filter(([name]) => !CONTENT_FIELDS.includes(name))));
  return new Map([...flat].map(([path, value]) => [path, canonical(value)]));
}

export function assertSettingsSent({ name, id, settings }: Model, fields: SentFields): void {
  for (const [path, value] of flatten(settings)) {
    const sent = fields.get(path);
    if ((sent ?? "null") === canonical(value)) continue;
    const what = sent === undefined ? "omits it" : `sends ${excerpt(sent)}`;
    throw new CaptureError(
      "input",
      `the model "${name}" has the setting ${path}: ${excerpt(canonical(value))}, but for ${id} the agent ${what}. ` +
        "Change or remove the setting, or choose another model or agent. A project's own settings may also override it.",
    );
  }
}
