// Writes requests for Google's Gemini API.
import type { Fields } from "../json.ts";
import { type ChatTool, extendSetting, type RequestWriter, type ToolResult } from "../writer.ts";

/** The fields that choose an output format. The API accepts each name in camel case and in snake case. */
const FORMAT_FIELDS = `responseMimeType responseSchema responseJsonSchema
  response_mime_type response_schema response_json_schema`.split(/\s+/);

function defineTool({ input, ...tool }: ChatTool): Fields {
  // The `parameters` field accepts only a subset of OpenAPI schemas, but this field accepts JSON Schema.
  return { ...tool, parametersJsonSchema: input };
}

function functionResponsePart({ call, text }: ToolResult): Fields {
  // Some models give their calls no id. The results are then matched to the calls by name and order.
  return { functionResponse: { id: call.id || undefined, name: call.name, response: { output: text } } };
}

export const requestWriter: RequestWriter = {
  historyField: "contents",
  systemField: "systemInstruction",
  template: ({ modelId, settings, system, tools }) => ({
    path: encodeURI(`/v1beta/models/${modelId}:streamGenerateContent?alt=sse`),
    leadingFields: {
      ...settings,
      systemInstruction: system === null ? undefined : { parts: [{ text: system }] },
      tools: tools.length > 0 ? [{ functionDeclarations: tools.map(defineTool) }] : undefined,
    },
  }),
  userMessage: (text) => ({ role: "user", parts: [{ text }] }),
  toolResults: (results) => [{ role: "user", parts: results.map(functionResponsePart) }],
  structuredOutput(settings, _name, schema) {
    const key = "generation_config" in settings ? "generation_config" : "generationConfig";
    const format = { responseMimeType: "application/json", responseJsonSchema: schema };
    return extendSetting(settings, key, format, FORMAT_FIELDS);
  },
};
