// Reads a request of OpenAI's Responses API.

import {
  ASSISTANT,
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
import { asFields, asList, asText, type Fields, isBlank, omitFields, sortedJson } from "../json.ts";
import { COMPATIBLE_SETTINGS, checkPlugins } from "../openai-chat/request.ts";

const FIELDS: FieldRules = {
  passed: `model stream input instructions tools tool_choice text truncation include max_output_tokens
    max_tool_calls metadata client_metadata moderation parallel_tool_calls prompt_cache_key prompt_cache_options
    prompt_cache_retention safety_identifier service_tier store stream_options top_logprobs user plugins`
    .split(/\s+/)
    .concat(COMPATIBLE_SETTINGS),
  shown: ["chat_template_kwargs"],
  web: ["search_parameters"],
  hidden: [
    "previous_response_id",
    "conversation",
    "prompt",
    "context_management",
    "background",
    "multi_agent",
    "models",
    "preset",
  ],
};

const CLIENT_TOOL = /^(function|custom|local_shell|apply_patch|computer|computer_use_preview)$/;
const WEB_TOOL =
  /^(web_search|x_search|mcp|code_interpreter|shell|image_generation|programmatic_tool_calling|clock|openrouter:web_)/;
const HIDDEN_TOOL = /^(file_search|tool_search|video_read)/;
const CLIENT_CALL = /^(local_shell|shell|apply_patch|computer|tool_search)_call$/;
const CLIENT_RESULT = /^(function|custom_tool|local_shell|shell|apply_patch|computer)_call_output$/;
const HIDDEN_ITEM = /^(item_reference|compaction\w*|context_compaction)$/;
const ITEM_KEYS = ["type", "id", "status"];
const PART_KEYS = ["type", "cache_control", "prompt_cache_breakpoint"];

/** Whether an item comes from a tool that ran on the vendor's side. */
export function isHostedItem(item: Fields): boolean {
  const type = asText(item.type);
  if (type.startsWith("tool_search_")) return item.execution !== "client";
  if (type === "shell_call") return (asFields(item.environment).type ?? "local") !== "local";
  return /^(mcp_|program|openrouter:|(web_search|x_search|file_search|code_interpreter|image_generation)_)/.test(type);
}

function runsOnClient(tool: Fields, type: string): boolean {
  if (type === "shell") return asFields(tool.environment).type === "local";
  if (type === "tool_search" || type === "video_read") return tool.execution === "client";
  return CLIENT_TOOL.test(type);
}

function readTools(collector: BlockCollector, tools: unknown, where: string, prefix = ""): void {
  forEachObject(tools, where, (tool, path) => {
    const type = asText(tool.type);
    if (type === "namespace") {
      collector.addOther(SYSTEM, omitFields(tool, "tools"));
      readTools(collector, tool.tools, `${path}.tools`, `${prefix}${expectText(tool.name, `${path}.name`)}.`);
      return;
    }
    collector.addTool(prefix + asText(tool.name ?? type), tool);
    const caller = asList(tool.allowed_callers).find((name) => name !== "direct");
    if (caller !== undefined) collector.addObjection("web", `${path}.allowed_callers`, caller);
    if (runsOnClient(tool, type)) return;
    collector.addObjection(WEB_TOOL.test(type) ? "web" : HIDDEN_TOOL.test(type) ? "hidden" : "unknown", path, type);
  });
}

function readPart(collector: BlockCollector, owner: Owner, part: Fields, where: string): void {
  const { type } = part;
  if (type === "input_text" || type === "output_text" || type === "text" || type === "refusal") {
    const key = type === "refusal" ? "refusal" : "text";
    collector.addText(owner, expectText(part[key], `${where}.${key}`));
    collector.addUnknownFields(owner, part, [...PART_KEYS, key, "logprobs"]);
  } else if (type === "input_image" || type === "input_file" || type === "computer_screenshot") {
    for (const key of ["image_url", "file_url", "file_data"]) {
      const value = optionalText(part[key], `${where}.${key}`);
      if (value === undefined) continue;
      if (key === "file_data" && !value.includes(":")) collector.addInlineMedia(owner, "file", value);
      else collector.addLinkedMedia(owner, value, where);
    }
    if (!isBlank(part.file_id)) collector.addObjection("hidden", where, "file_id");
    collector.addUnknownFields(owner, part, [...PART_KEYS, "image_url", "file_url", "file_data", "detail"]);
  } else if (type === "encrypted_content") {
    // In a tool's result, this is how the findings of the vendor's search come back.
    collector.addUnsupported(owner.role === "tool" ? "web" : "hidden", owner, part, where);
  } else {
    collector.addUnsupported("unknown", owner, part, where);
  }
}

function readContent(collector: BlockCollector, owner: Owner, content: unknown, where: string): void {
  collector.addContent(owner, content, where, (part, path) => readPart(collector, owner, part, path));
}

/** Adds one block for each readable part. The first block carries the encrypted content. */
function readReasoning(collector: BlockCollector, item: Fields, where: string): void {
  let encrypted = optionalText(item.encrypted_content, `${where}.encrypted_content`);
  for (const key of ["summary", "content"]) {
    forEachObject(item[key], `${where}.${key}`, (part, path) => {
      collector.addReasoning(ASSISTANT, expectText(part.text, `${path}.text`), encrypted);
      collector.addUnknownFields(ASSISTANT, part, ["type", "text"]);
      encrypted = undefined;
    });
  }
  collector.addReasoning(ASSISTANT, "", encrypted);
  collector.addUnknownFields(ASSISTANT, item, [...ITEM_KEYS, "summary", "content", "encrypted_content", "format"]);
}

/** Reads a message from one of Codex's agents to another. The vendor may have encrypted it. */
function readAgentMessage(collector: BlockCollector, item: Fields, where: string): void {
  const owner: Owner = { role: "user" };
  collector.addUnknownFields(owner, item, [...ITEM_KEYS, "content"]);
  collector.addContent(owner, item.content, `${where}.content`, (part, path) => {
    if (part.type === "encrypted_content") collector.addOther(owner, part);
    else readPart(collector, owner, part, path);
  });
}

function qualifiedName(item: Fields, where: string): string | undefined {
  const name = optionalText(item.name, `${where}.name`);
  const namespace = optionalText(item.namespace, `${where}.namespace`);
  return namespace ? `${namespace}.${name ?? ""}` : name;
}

export function readResponsesItem(collector: BlockCollector, item: Fields, where: string): void {
  const type = optionalText(item.type, `${where}.type`) ?? (item.role === undefined ? "item_reference" : "message");
  const id = optionalText(item.call_id, `${where}.call_id`);
  const direct = asFields(item.caller).type === "direct" ? ["caller"] : [];
  const callKeys = [...ITEM_KEYS, "call_id", "name", "namespace", ...direct];
  if (type === "message") {
    const owner = { role: readRole(item.role, where) };
    readContent(collector, owner, item.content, `${where}.content`);
    collector.addUnknownFields(owner, item, [...ITEM_KEYS, "role", "content", "phase"]);
  } else if (type === "agent_message") {
    readAgentMessage(collector, item, where);
  } else if (type === "configuration_update") {
    collector.addOther(SYSTEM, omitFields(item, "id"));
  } else if (type === "reasoning") {
    readReasoning(collector, item, where);
  } else if (type === "function_call" || type === "custom_tool_call") {
    const key = type === "function_call" ? "arguments" : "input";
    collector.addCall({ role: "assistant", id, name: qualifiedName(item, where) }, item[key] ?? "");
    collector.addUnknownFields(ASSISTANT, item, [...callKeys, key]);
  } else if (isHostedItem(item)) {
    collector.addUnsupported(
      HIDDEN_TOOL.test(type) ? "hidden" : "web",
      ASSISTANT,
      omitFields(item, "id", "status"),
      where,
    );
  } else if (CLIENT_CALL.test(type)) {
    collector.addCall(
      { role: "assistant", id, name: type.replace(/_call$/, "") },
      omitFields(item, ...ITEM_KEYS, "call_id"),
    );
  } else if (CLIENT_RESULT.test(type)) {
    const owner: Owner = { role: "tool", id, name: qualifiedName(item, where) };
    const output = type === "computer_call_output" ? [item.output] : item.output;
    readContent(collector, owner, type === "shell_call_output" ? sortedJson(output) : output, `${where}.output`);
    collector.addUnknownFields(owner, item, [...callKeys, "output"]);
  } else if (type === "additional_tools" || type === "tool_search_output") {
    readTools(collector, item.tools, `${where}.tools`);
    collector.addUnknownFields(SYSTEM, item, [...ITEM_KEYS, "role", "tools", "call_id", "execution"]);
  } else {
    collector.addUnsupported(HIDDEN_ITEM.test(type) ? "hidden" : "unknown", ASSISTANT, { ...item, type }, where);
  }
}

/** If a reasoning item has an id but no content, the vendor would load the content from its store. */
function isStoredReasoning(item: Fields): boolean {
  return item.type === "reasoning" && !isBlank(item.id) && !item.encrypted_content && isBlank(item.content);
}

/** Reads an item of a request that allows the vendor to use its store. */
function readStorableItem(collector: BlockCollector, item: Fields, where: string): void {
  readResponsesItem(collector, item, where);
  if (isStoredReasoning(item)) collector.addObjection("hidden", where, "stored reasoning");
}

export function readResponsesRequest(collector: BlockCollector, body: Fields): History {
  if (body.input === undefined && body.prompt === undefined) throw new Error("input must be a string or a list");
  readTools(collector, body.tools, "tools");
  collector.checkFields(body, FIELDS);
  checkPlugins(collector, body.plugins);
  if ((body.truncation ?? "disabled") !== "disabled") collector.addObjection("hidden", "field", "truncation");
  if ((body.tool_choice ?? "auto") !== "auto") collector.addOther(SYSTEM, { tool_choice: body.tool_choice });
  const forced = asText(asFields(body.tool_choice).type);
  if (WEB_TOOL.test(forced) && forced !== "shell") collector.addObjection("web", "tool_choice", forced);
  const text = expectFields(body.text ?? {}, "text");
  collector.addUnknownFields(
    SYSTEM,
    text,
    asFields(text.format).type === "text" ? ["verbosity", "format"] : ["verbosity"],
  );
  const instructions = optionalText(body.instructions, "instructions");
  if (instructions) collector.addText(SYSTEM, instructions);
  const input = typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input;
  const readItem = body.store === false ? readResponsesItem : readStorableItem;
  return collector.readItems({ key: "input", length: 0, readItem }, input);
}
