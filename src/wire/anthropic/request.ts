// Reads a request of Anthropic's Messages API.

import {
  type BlockCollector,
  expectFields,
  expectText,
  type FieldRules,
  forEachObject,
  type History,
  type Owner,
  optionalText,
  readRole,
  SYSTEM,
} from "../collector.ts";
import { asFields, asList, asText, type Fields, isBlank, omitFields } from "../json.ts";
import type { ThinkingDisplay } from "../types.ts";

const FIELDS: FieldRules = {
  passed: `model stream messages system tools tool_choice output_config context_management max_tokens temperature top_p
    top_k stop_sequences thinking metadata cache_control service_tier speed inference_geo diagnostics billing_policy
    server_timeout_minutes`.split(/\s+/),
  shown: ["output_format"],
  web: ["mcp_servers"],
  hidden: ["container", "compaction", "thread", "resumption", "fallbacks", "fallback_credit_token"],
};

const CLIENT_TOOL = /^(custom|(bash|text_editor|memory|computer|computer_toolset|browser_toolset|wait)_\d{8})$/;
const WEB_TOOL = /^(web_search|web_fetch|code_execution|mcp_toolset)/;
const HIDDEN_TOOL = /^(advisor|tool_search_tool)/;
const HIDDEN_PART = /^(container_upload|compaction|fallback|advisor_tool_result|tool_search_tool_result)$/;

/** The content types that only a tool on the vendor's side produces. */
export const HOSTED_PART = /^(server_tool_use|mcp_\w+|\w+_tool_result)$/;

function checkTool(collector: BlockCollector, tool: Fields, where: string): void {
  const type = optionalText(tool.type, `${where}.type`) ?? "custom";
  if (WEB_TOOL.test(type)) collector.addObjection("web", where, type);
  else if (HIDDEN_TOOL.test(type)) collector.addObjection("hidden", where, type);
  else if (!CLIENT_TOOL.test(type)) collector.addObjection("unknown", where, type);
  const caller = asList(tool.allowed_callers).find((name) => name !== "direct");
  if (caller !== undefined) collector.addObjection("web", `${where}.allowed_callers`, caller);
}

function readTool(collector: BlockCollector, tool: Fields, where: string): void {
  checkTool(collector, tool, where);
  const ignoredKeys = tool.type === "custom" || tool.type === null ? ["type"] : [];
  collector.addTool(
    asText(tool.name ?? tool.type),
    omitFields(tool, "cache_control", "eager_input_streaming", ...ignoredKeys),
  );
}

function readToolChange(collector: BlockCollector, owner: Owner, part: Fields, where: string): void {
  const tool = expectFields(part.tool, `${where}.tool`);
  if (part.type === "tool_addition" && tool.type === "tool_definition") {
    readTool(collector, expectFields(tool.definition, `${where}.tool.definition`), `${where}.tool.definition`);
    collector.addUnknownFields(owner, tool, ["type", "definition"]);
    collector.addUnknownFields(owner, part, ["type", "tool", "cache_control"]);
    return;
  }
  collector.addOther(owner, omitFields(part, "cache_control"));
  if (tool.type !== "tool_reference") checkTool(collector, { type: tool.type ?? "no type" }, `${where}.tool`);
}

function readSource(collector: BlockCollector, owner: Owner, source: Fields, where: string): void {
  if (source.type === "base64") {
    collector.addInlineMedia(owner, asText(source.media_type), expectText(source.data, `${where}.data`));
    collector.addUnknownFields(owner, source, ["type", "media_type", "data"]);
  } else if (source.type === "text") {
    collector.addText(owner, expectText(source.data, `${where}.data`));
    collector.addUnknownFields(owner, source, ["type", "media_type", "data"]);
  } else if (source.type === "url") {
    collector.addLinkedMedia(owner, expectText(source.url, `${where}.url`), where);
    collector.addUnknownFields(owner, source, ["type", "url"]);
  } else if (source.type === "content") {
    readContent(collector, owner, source.content, `${where}.content`);
    collector.addUnknownFields(owner, source, ["type", "content"]);
  } else {
    collector.addUnsupported(source.type === "file" ? "hidden" : "unknown", owner, source, where);
  }
}

export function readAnthropicPart(collector: BlockCollector, owner: Owner, part: Fields, where: string): void {
  const addUnknown = (of: Owner, ...known: string[]): void =>
    collector.addUnknownFields(of, part, ["type", "cache_control", ...known]);
  const type = asText(part.type);
  if (type === "text") {
    collector.addText(owner, expectText(part.text, `${where}.text`));
    addUnknown(owner, "text");
  } else if (type === "thinking") {
    const signature = optionalText(part.signature, `${where}.signature`);
    collector.addReasoning(owner, expectText(part.thinking, `${where}.thinking`), signature);
    addUnknown(owner, "thinking", "signature");
  } else if (type === "redacted_thinking") {
    collector.addReasoning(owner, "", expectText(part.data, `${where}.data`));
    addUnknown(owner, "data");
  } else if (type === "tool_use") {
    const id = expectText(part.id, `${where}.id`);
    collector.addCall({ role: owner.role, id, name: expectText(part.name, `${where}.name`) }, part.input);
    addUnknown(owner, "id", "name", "input", ...(asFields(part.caller).type === "direct" ? ["caller"] : []));
  } else if (type === "tool_result") {
    const result: Owner = { role: "tool", id: expectText(part.tool_use_id, `${where}.tool_use_id`) };
    readContent(collector, result, part.content, `${where}.content`);
    addUnknown(result, "tool_use_id", "content", ...(part.is_error === false ? ["is_error"] : []));
  } else if (type === "image" || type === "document") {
    readSource(collector, owner, expectFields(part.source, `${where}.source`), `${where}.source`);
    addUnknown(owner, "source");
  } else if (type === "search_result") {
    addUnknown(owner, "content");
    readContent(collector, owner, part.content, `${where}.content`);
  } else if (type === "tool_addition" || type === "tool_removal") {
    readToolChange(collector, owner, part, where);
  } else if (type === "tool_reference" || type === "browser_state") {
    collector.addOther(owner, omitFields(part, "cache_control"));
  } else {
    const kind = HIDDEN_PART.test(type) ? "hidden" : HOSTED_PART.test(type) ? "web" : "unknown";
    collector.addUnsupported(kind, owner, omitFields(part, "cache_control"), where);
  }
}

function readContent(collector: BlockCollector, owner: Owner, content: unknown, where: string): void {
  collector.addContent(owner, content, where, (part, path) => readAnthropicPart(collector, owner, part, path));
}

/** Every context edit drops context on the vendor's side, except the edit that keeps all reasoning. */
function checkEdits(collector: BlockCollector, value: unknown): void {
  if (isBlank(value)) return;
  const management = expectFields(value, "context_management");
  collector.checkFields(management, { passed: ["edits"], shown: [], web: [], hidden: [] }, "context_management.");
  forEachObject(management.edits, "context_management.edits", (edit, where) => {
    const keepsAll = edit.keep === "all" || asFields(edit.keep).type === "all";
    if (!keepsAll || !asText(edit.type).startsWith("clear_thinking_"))
      collector.addObjection("hidden", where, edit.type);
  });
}

function readMessage(collector: BlockCollector, message: Fields, where: string): void {
  const owner = { role: readRole(message.role, where) };
  readContent(collector, owner, message.content, `${where}.content`);
  collector.addUnknownFields(owner, expectFields(message.output_config ?? {}, `${where}.output_config`), ["effort"]);
  collector.addUnknownFields(owner, message, ["role", "content", "output_config"]);
}

export function readDisplay({ thinking }: Fields): ThinkingDisplay | undefined {
  const { type, display } = asFields(thinking);
  if (type === "between_tools" || display === "updates") return "updates";
  return display === "summarized" ? "all" : undefined;
}

export function readAnthropicRequest(collector: BlockCollector, body: Fields): History {
  if (!Array.isArray(body.messages)) throw new Error("messages must be a list");
  forEachObject(body.tools, "tools", (tool, where) => readTool(collector, tool, where));
  collector.checkFields(body, FIELDS);
  checkEdits(collector, body.context_management);
  if (!isBlank(body.tool_choice) && asFields(body.tool_choice).type !== "auto") {
    collector.addOther(SYSTEM, { tool_choice: body.tool_choice });
  }
  collector.addUnknownFields(SYSTEM, expectFields(body.output_config ?? {}, "output_config"), ["effort"]);
  readContent(collector, SYSTEM, body.system, "system");
  return collector.readItems({ key: "messages", length: 0, readItem: readMessage }, body.messages);
}
