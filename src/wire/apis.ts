// The table of model APIs. To add an API, add its folder, a line here, and its stored name in `format/model.ts`.
import type { Api } from "../format/model.ts";
import { anthropicApi } from "./anthropic/api.ts";
import type { ModelApi } from "./api.ts";
import { geminiApi } from "./gemini/api.ts";
import { chatApi } from "./openai-chat/api.ts";
import { responsesApi } from "./openai-responses/api.ts";

export const APIS: Readonly<Record<Api, ModelApi>> = {
  anthropic: anthropicApi,
  "openai-responses": responsesApi,
  "openai-chat": chatApi,
  gemini: geminiApi,
};

/** The request fields that hold the system prompt or the messages in any of the APIs. */
export const CONVERSATION_FIELDS: readonly string[] = Object.values(APIS).flatMap(({ requestWriter }) => {
  return [requestWriter.historyField, requestWriter.systemField ?? []].flat();
});
