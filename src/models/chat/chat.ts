// Checks and completes the settings of a model that the chat client calls, for the bare agent or as a judge.
import { PInspectError } from "../../base/errors.ts";
import type { Measures } from "../../format/measures.ts";
import type { Model } from "../../format/model.ts";
import { APIS, CONVERSATION_FIELDS } from "../../wire/apis.ts";
import { parseClaudeId } from "../claude.ts";

/** The request fields that the client writes. A setting with such a name could add to the conversation unnoticed. */
const RESERVED_FIELDS = ["model", ...CONVERSATION_FIELDS, "tools", "stream", "store"];

const ANTHROPIC_VERSION = "2026-10-21";
/** That version rejects these fields, whatever their values and the model. */
const REMOVED_FIELDS = ["temperature", "top_p", "top_k"];

/** Bedrock offers the current version of Anthropic's API only from Claude 4.7 on. */
export function anthropicVersionFor({ provider, id }: Model): string {
  const claude = parseClaudeId(id);
  return provider === "bedrock" && claude && claude.version < 407 ? "2023-06-01" : ANTHROPIC_VERSION;
}

/**
 * Completes a model for a new lock. Throws an input error if the API would reject one of its settings. Routers and the
 * servers of other models imitate Anthropic's API without its versions, and still take those fields.
 */
export function lockChatModel(model: Model): Model {
  const { name, api, family, provider, settings } = model;
  const isVersioned = api === "anthropic" && family === "claude" && provider !== "openrouter";
  const removed = REMOVED_FIELDS.find((field) => Object.hasOwn(settings, field));
  if (removed && isVersioned && anthropicVersionFor(model) === ANTHROPIC_VERSION) {
    throw new PInspectError(
      "input",
      `Version ${ANTHROPIC_VERSION} of Anthropic's API rejects every request with ${removed}. Remove models.${name}.settings.${removed}.`,
    );
  }
  return resolveChatModel(model);
}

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
  return { ...measures, judges: measures.judges.map((judge) => ({ ...judge, model: lockChatModel(judge.model) })) };
}
