// Writes requests for OpenAI's Responses API.
import type { Fields } from "../json.ts";
import { type ChatTool, extendSetting, type RequestWriter } from "../writer.ts";

/** OpenAI's models from before GPT-5, other than the o-series, reject a request for encrypted reasoning. */
const WITHOUT_REASONING = /(^|[/:])(chat)?gpt-[34](?!\d)/;

function defineTool({ input, ...tool }: ChatTool): Fields {
  // Unless `strict` is false, this API rewrites the schema so that every argument is required.
  return { type: "function", ...tool, parameters: input, strict: false };
}

export const requestWriter: RequestWriter = {
  historyField: "input",
  systemField: "instructions",
  template: ({ modelId, settings, system, tools }) => ({
    path: "/responses",
    leadingFields: {
      // The server stores nothing, so the reasoning has to be sent with the history.
      include: WITHOUT_REASONING.test(modelId) ? undefined : ["reasoning.encrypted_content"],
      ...settings,
      store: false,
      model: modelId,
      instructions: system ?? undefined,
      tools: tools.length > 0 ? tools.map(defineTool) : undefined,
    },
    trailingFields: { stream: true },
  }),
  userMessage: (text) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] }),
  toolResults: (results) =>
    results.map(({ call, text }) => ({ type: "function_call_output", call_id: call.id, output: text })),
  structuredOutput(settings, name, schema) {
    if ("output_format" in settings) return null;
    return extendSetting(settings, "text", { format: { type: "json_schema", name, strict: true, schema } }, ["format"]);
  },
};
