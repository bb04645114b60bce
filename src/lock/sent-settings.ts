// The model's settings as an agent really sends them.
import { flatten } from "../agents/settings.ts";
import { canonical } from "../base/hash.ts";
import { excerpt } from "../base/text.ts";
import type { Model } from "../format/model.ts";
import { CaptureError } from "./scaffold.ts";

/** The fields of a request's body by their paths, each as canonical JSON. */
export type SentFields = Map<string, string>;

/** These hold the conversation, which is large and is checked block by block. */
const CONTENT = ["messages", "input", "contents"];

export function fieldsOf(body: Buffer): SentFields {
  const fields = Object.entries<Model["settings"][string]>(JSON.parse(body.toString()));
  const flat = flatten(Object.fromEntries(fields.filter(([name]) => !CONTENT.includes(name))));
  return new Map([...flat].map(([path, value]) => [path, canonical(value)]));
}

export function assertSent({ name, id, settings }: Model, fields: SentFields): void {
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
