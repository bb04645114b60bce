// Writes requests for OpenAI's Chat Completions API.
import type { Fields } from "../json.ts";
import type { ChatTool, RequestWriter } from "../writer.ts";

function defineTool({ input, ...tool }: ChatTool): Fields {
  return { type: "function", function: { ...tool, parameters: input } };
}

export const requestWriter: RequestWriter = {
  historyField: "messages",
  template: ({ modelId, settings, system, tools, omitStreamOptions }) => ({
    path: "/chat/completions",
    leadingFields: {
      stream_options: omitStreamOptions ? undefined : { include_usage: true },
      ...settings,
      model: modelId,
      tools: tools.length > 0 ? tools.map(defineTool) : undefined,
    },
    firstItems: system === null ? [] : [{ role: "system", content: system }],
    trailingFields: { stream: true },
  }),
  userMessage: (text) => ({ role: "user", content: text }),
  toolResults: (results) => results.map(({ call, text }) => ({ role: "tool", tool_call_id: call.id, content: text })),
  structuredOutput(settings, name, schema) {
    if ("response_format" in settings) return null;
    return { response_format: { type: "json_schema", json_schema: { name, strict: true, schema } } };
  },
};
