// Checks and completes the settings of a model that the chat client calls, for the bare agent or as a judge.
import { PInspectError } from "../../base/errors.ts";
import type { Measures } from "../../format/measures.ts";
import type { Model } from "../../format/model.ts";
import { APIS, CONVERSATION_FIELDS } from "../../wire/apis.ts";

/** The request fields that the client writes. A setting with such a name could add to the conversation unnoticed. */
const RESERVED_FIELDS = ["model", ...CONVERSATION_FIELDS, "tools", "stream", "store"];

/** Adds the settings that the model's API requires and the user left out, so that the lock shows them. */
export function resolveChatModel(model: Model): Model {
  return { ...model, settings: { ...APIS[model.api].requestWriter.defaultSettings, ...model.settings } };
}

/** Throws an input error if one of the model's settings is a field that the client writes. */
export function checkChatModel({ name, settings }: Model): void {
  const reserved = RESERVED_FIELDS.find((field) => Object.hasOwn(settings, field));
  if (reserved) {
    throw new PInspectError("input", `models.${name}.settings.${reserved} is filled in by PInspect. Remove it.`);
  }
}

/** Checks and completes the model of each judge. */
export function resolveJudges(measures: Measures): Measures {
  for (const { model } of measures.judges) checkChatModel(model);
  return { ...measures, judges: measures.judges.map((judge) => ({ ...judge, model: resolveChatModel(judge.model) })) };
}
