// Reads a request of OpenAI's Chat Completions API, including the fields that compatible servers add.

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
import { asFields, asList, asText, type Fields, isBlank, isFields, omitFields } from "../json.ts";
import { joinTextParts } from "./content.ts";

/** The sampling and effort settings of llama.cpp, Ollama, vLLM and OpenRouter. */
export const COMPATIBLE_SETTINGS: readonly string[] = `temperature top_p top_k top_a min_p typical_p top_n_sigma seed
  stop frequency_penalty presence_penalty repetition_penalty repeat_penalty repeat_last_n length_penalty min_tokens
  mirostat mirostat_tau mirostat_eta dynatemp_range dynatemp_exponent xtc_probability xtc_threshold dry_multiplier
  dry_base dry_allowed_length dry_penalty_last_n dry_sequence_breakers samplers min_keep n_predict n_probs ignore_eos
  stop_token_ids include_stop_str_in_output skip_special_tokens cache_prompt cache_salt cache_control timings_per_token
  keep_alive think thinking enable_thinking thinking_budget thinking_budget_tokens thinking_token_budget reasoning
  reasoning_effort reasoning_format include_reasoning provider usage session_id`.split(/\s+/);

const FIELDS: FieldRules = {
  passed: `model stream messages tools functions tool_choice response_format n extra_body chat_template_kwargs audio
    max_tokens max_completion_tokens logit_bias logprobs top_logprobs metadata modalities moderation parallel_tool_calls
    prompt_cache_key prompt_cache_options prompt_cache_retention safety_identifier service_tier store stream_options
    user verbosity plugins`
    .split(/\s+/)
    .concat(COMPATIBLE_SETTINGS),
  shown: `function_call prediction grammar json_schema structured_outputs guided_json guided_regex guided_choice
    guided_grammar documents`.split(/\s+/),
  web: ["web_search_options", "search_parameters", "enable_search"],
  hidden: ["models", "route", "preset", "transforms", "truncate_prompt_tokens", "chat_template"],
};

const WEB_TOOL = /(web|x|google|live)_(search|fetch)|browser|code_(interpreter|execution)|^mcp/;
const PART_KEYS = ["type", "cache_control", "prompt_cache_breakpoint"];
const MESSAGE_KEYS = ["role", "content", "cache_control"];
const ASSISTANT_KEYS = [
  ...MESSAGE_KEYS,
  "refusal",
  "tool_calls",
  "reasoning",
  "reasoning_content",
  "reasoning_details",
];

function readTool(collector: BlockCollector, tool: Fields, where: string): void {
  // Mistral's clients leave the type out.
  const type = asText(tool.type) || (isFields(tool.function) ? "function" : "");
  if (type !== "function" && type !== "custom") {
    collector.addTool(type, tool);
    collector.addObjection(WEB_TOOL.test(type) ? "web" : "unknown", where, type || "no type");
    return;
  }
  const name = expectText(asFields(tool[type]).name, `${where}.${type}.name`);
  collector.addTool(name, omitFields(tool, "cache_control"));
}

function readFile(collector: BlockCollector, owner: Owner, file: Fields, where: string): void {
  const data = optionalText(file.file_data, `${where}.file_data`);
  if (data?.includes(":")) collector.addLinkedMedia(owner, data, where);
  else if (data !== undefined) collector.addInlineMedia(owner, "file", data);
  if (!isBlank(file.file_id)) collector.addObjection("hidden", where, "file_id");
  if (!isBlank(file.file_url)) collector.addObjection("web", where, file.file_url);
  collector.addUnknownFields(owner, file, ["file_data"]);
}

/** Reads Mistral's reasoning, which is a part of the content. */
function readThinking(collector: BlockCollector, owner: Owner, part: Fields, where: string): void {
  collector.addReasoning(owner, joinTextParts(part.thinking), optionalText(part.signature, `${where}.signature`));
  for (const piece of asList(part.thinking).map(asFields)) {
    if (piece.type === "text") collector.addUnknownFields(owner, piece, ["type", "text"]);
    else collector.addUnsupported("unknown", owner, piece, `${where}.thinking`);
  }
  collector.addUnknownFields(owner, part, [...PART_KEYS, "thinking", "signature", "closed"]);
}

function readPart(collector: BlockCollector, owner: Owner, part: Fields, where: string): void {
  const type = asText(part.type);
  const path = `${where}.${type}`;
  if (type === "text" || type === "refusal") {
    collector.addText(owner, expectText(part[type], path));
  } else if (type === "image_url" || type === "video_url" || type === "audio_url") {
    const link = isFields(part[type]) ? part[type] : { url: part[type] };
    collector.addLinkedMedia(owner, expectText(link.url, `${path}.url`), where);
    collector.addUnknownFields(owner, link, ["url", "detail"]);
  } else if (type === "input_audio") {
    const audio = expectFields(part.input_audio, path);
    collector.addInlineMedia(owner, `audio/${asText(audio.format)}`, expectText(audio.data, `${path}.data`));
    collector.addUnknownFields(owner, audio, ["format", "data"]);
  } else if (type === "thinking" && owner.role === "assistant") {
    readThinking(collector, owner, part, where);
    return;
  } else if (type === "file") {
    readFile(collector, owner, expectFields(part.file, path), where);
  } else {
    collector.addUnsupported("unknown", owner, part, where);
    return;
  }
  collector.addUnknownFields(owner, part, [...PART_KEYS, type]);
}

/** Returns Gemini's thought signature, if that is all that `extra_content` holds. */
function findSignature(extra: unknown): string | undefined {
  const google = asFields(asFields(extra).google);
  const alone = Object.keys(asFields(extra)).length === 1 && Object.keys(google).length === 1;
  return (alone && asText(google.thought_signature)) || undefined;
}

const CALL_KEYS = {
  function: ["type", "id", "index", "cache_control", "function"],
  custom: ["type", "id", "index", "cache_control", "custom"],
};

function readCall(collector: BlockCollector, owner: Owner, call: Fields, where: string): void {
  const type = call.type ?? "function";
  if (type !== "function" && type !== "custom") {
    collector.addUnsupported("unknown", owner, call, where);
    return;
  }
  const detail = expectFields(call[type], `${where}.${type}`);
  const key = type === "function" ? "arguments" : "input";
  const name = expectText(detail.name, `${where}.${type}.name`);
  const signature = findSignature(call.extra_content);
  collector.addCall({ role: owner.role, name, id: optionalText(call.id, `${where}.id`) }, detail[key] ?? "", signature);
  collector.addUnknownFields(owner, detail, ["name", key]);
  collector.addUnknownFields(owner, call, signature ? [...CALL_KEYS[type], "extra_content"] : CALL_KEYS[type]);
}

/** Servers send the same reasoning in up to three fields. A text that only repeats another gets no block. */
function readReasoning(collector: BlockCollector, owner: Owner, message: Fields, where: string): void {
  if ((message.reasoning_details ?? message.reasoning_content ?? message.reasoning ?? null) === null) return;
  let detailed = "";
  forEachObject(message.reasoning_details, `${where}.reasoning_details`, (detail, path) => {
    const textKey = isBlank(detail.text) ? "summary" : "text";
    const signatureKey = isBlank(detail.signature) ? "data" : "signature";
    const text = optionalText(detail[textKey], `${path}.${textKey}`) ?? "";
    collector.addReasoning(owner, text, optionalText(detail[signatureKey], `${path}.${signatureKey}`));
    collector.addUnknownFields(owner, detail, ["type", "id", "index", "format", textKey, signatureKey]);
    detailed += text;
  });
  const plain = ["reasoning_content", "reasoning"].map((key) => optionalText(message[key], `${where}.${key}`) ?? "");
  for (const text of new Set(plain)) if (text !== detailed) collector.addReasoning(owner, text);
}

export function readChatMessage(collector: BlockCollector, message: Fields, where: string): void {
  const owner: Owner =
    message.role === "tool" || message.role === "function"
      ? {
          role: "tool",
          id: optionalText(message.tool_call_id, `${where}.tool_call_id`),
          name: optionalText(message.name, `${where}.name`),
        }
      : { role: readRole(message.role, where) };
  if (owner.role === "assistant") readReasoning(collector, owner, message, where);
  collector.addContent(owner, message.content, `${where}.content`, (part, path) =>
    readPart(collector, owner, part, path),
  );
  if (!isBlank(message.audio)) collector.addObjection("hidden", where, "audio");
  if (owner.role !== "assistant") {
    collector.addUnknownFields(
      owner,
      message,
      owner.role === "tool" ? [...MESSAGE_KEYS, "tool_call_id", "name"] : MESSAGE_KEYS,
    );
    return;
  }
  collector.addText(owner, optionalText(message.refusal, `${where}.refusal`) ?? "");
  forEachObject(message.tool_calls, `${where}.tool_calls`, (call, path) => readCall(collector, owner, call, path));
  const signature = findSignature(message.extra_content);
  collector.addReasoning(owner, "", signature);
  collector.addUnknownFields(owner, message, signature ? [...ASSISTANT_KEYS, "extra_content"] : ASSISTANT_KEYS);
}

/** Gemini takes its own settings, but also cached context and tools, under `extra_body.google`. */
function checkExtraBody(collector: BlockCollector, value: unknown): void {
  const extra = expectFields(value ?? {}, "extra_body");
  collector.checkFields(extra, { passed: ["google"], shown: [], web: [], hidden: [] }, "extra_body.");
  collector.checkFields(
    expectFields(extra.google ?? {}, "extra_body.google"),
    { passed: ["thinking_config", "safety_settings"], shown: [], web: ["tools"], hidden: ["cached_content"] },
    "extra_body.google.",
  );
}

/** OpenRouter's plug-ins use the web, shorten the history or call other models. Only a disabled plug-in is allowed. */
export function checkPlugins(collector: BlockCollector, plugins: unknown): void {
  forEachObject(plugins, "plugins", ({ id, enabled }, where) => {
    if (enabled !== false) collector.addObjection(id === "web" || id === "web-fetch" ? "web" : "hidden", where, id);
  });
}

export function readChatRequest(collector: BlockCollector, body: Fields): History {
  if (!Array.isArray(body.messages)) throw new Error("messages must be a list");
  forEachObject(body.tools, "tools", (tool, where) => readTool(collector, tool, where));
  forEachObject(body.functions, "functions", (tool, where) =>
    readTool(collector, { type: "function", function: tool }, where),
  );
  collector.checkFields(body, FIELDS);
  checkExtraBody(collector, body.extra_body);
  checkPlugins(collector, body.plugins);
  if ((body.n ?? 1) !== 1) collector.addObjection("hidden", "n", "more than one reply");
  if ((body.tool_choice ?? "auto") !== "auto") collector.addOther(SYSTEM, { tool_choice: body.tool_choice });
  if (!isBlank(body.response_format) && asFields(body.response_format).type !== "text") {
    collector.addOther(SYSTEM, { response_format: body.response_format });
  }
  const template = expectFields(body.chat_template_kwargs ?? {}, "chat_template_kwargs");
  if (Object.values(template).some((value) => typeof value !== "boolean")) {
    collector.addOther(SYSTEM, { chat_template_kwargs: template });
  }
  return collector.readItems({ key: "messages", length: 0, readItem: readChatMessage }, body.messages);
}
