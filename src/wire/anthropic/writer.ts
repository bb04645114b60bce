// Writes requests for Anthropic's Messages API.
import { asFields } from "../json.ts";
import { extendSetting, type RequestWriter } from "../writer.ts";

/** Without this, the API rejects a request for progress updates. */
const UPDATES_BETA = "thinking-display-updates-2026-08-18";

export const requestWriter: RequestWriter = {
  historyField: "messages",
  systemField: "system",
  defaultSettings: { max_tokens: 32_000 },
  template: ({ modelId, settings, system, tools, anthropicVersion }) => ({
    path: "/v1/messages",
    headers: {
      "anthropic-version": anthropicVersion,
      ...(asFields(settings.thinking).display === "updates" && { "anthropic-beta": UPDATES_BETA }),
    },
    leadingFields: {
      ...settings,
      model: modelId,
      system: system ?? undefined,
      tools: tools.length > 0 ? tools.map(({ input, ...tool }) => ({ ...tool, input_schema: input })) : undefined,
    },
    trailingFields: { stream: true },
  }),
  userMessage: (text) => ({ role: "user", content: text }),
  toolResults(results) {
    const content = results.map(({ call, text }) => ({ type: "tool_result", tool_use_id: call.id, content: text }));
    return [{ role: "user", content }];
  },
  structuredOutput(settings, _name, schema) {
    if ("output_format" in settings) return null;
    return extendSetting(settings, "output_config", { format: { type: "json_schema", schema } }, ["format"]);
  },
};
