// Reads a request of OpenAI's Chat Completions API, with what compatible servers add to it.

import { type Fields, fieldsOf, isBlank, isFields, listOf, textOf, without } from "../json.ts";
import {
  each,
  expectFields,
  expectText,
  type FieldRules,
  type History,
  type Owner,
  optionalText,
  type Reading,
  roleOf,
  SYSTEM,
} from "../reading.ts";
import { joinTextParts } from "./content.ts";

/** Sampling and effort as llama.cpp, Ollama, vLLM and OpenRouter name them. */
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

function readTool(reading: Reading, tool: Fields, where: string): void {
  // Mistral's clients leave the type out.
  const type = textOf(tool.type) || (isFields(tool.function) ? "function" : "");
  if (type !== "function" && type !== "custom") {
    reading.tool(type, tool);
    reading.object(WEB_TOOL.test(type) ? "web" : "unknown", where, type || "no type");
    return;
  }
  const name = expectText(fieldsOf(tool[type]).name, `${where}.${type}.name`);
  reading.tool(name, without(tool, "cache_control"));
}

function readFile(reading: Reading, owner: Owner, file: Fields, where: string): void {
  const data = optionalText(file.file_data, `${where}.file_data`);
  if (data?.includes(":")) reading.linked(owner, data, where);
  else if (data !== undefined) reading.inline(owner, "file", data);
  if (!isBlank(file.file_id)) reading.object("hidden", where, "file_id");
  if (!isBlank(file.file_url)) reading.object("web", where, file.file_url);
  reading.rest(owner, file, ["file_data"]);
}

/** Mistral's reasoning, which stands in the content. */
function readThinking(reading: Reading, owner: Owner, part: Fields, where: string): void {
  reading.reasoning(owner, joinTextParts(part.thinking), optionalText(part.signature, `${where}.signature`));
  for (const piece of listOf(part.thinking).map(fieldsOf)) {
    if (piece.type === "text") reading.rest(owner, piece, ["type", "text"]);
    else reading.foreign("unknown", owner, piece, `${where}.thinking`);
  }
  reading.rest(owner, part, [...PART_KEYS, "thinking", "signature", "closed"]);
}

function readPart(reading: Reading, owner: Owner, part: Fields, where: string): void {
  const type = textOf(part.type);
  const place = `${where}.${type}`;
  if (type === "text" || type === "refusal") {
    reading.text(owner, expectText(part[type], place));
  } else if (type === "image_url" || type === "video_url" || type === "audio_url") {
    const link = isFields(part[type]) ? part[type] : { url: part[type] };
    reading.linked(owner, expectText(link.url, `${place}.url`), where);
    reading.rest(owner, link, ["url", "detail"]);
  } else if (type === "input_audio") {
    const audio = expectFields(part.input_audio, place);
    reading.inline(owner, `audio/${textOf(audio.format)}`, expectText(audio.data, `${place}.data`));
    reading.rest(owner, audio, ["format", "data"]);
  } else if (type === "thinking" && owner.role === "assistant") {
    readThinking(reading, owner, part, where);
    return;
  } else if (type === "file") {
    readFile(reading, owner, expectFields(part.file, place), where);
  } else {
    reading.foreign("unknown", owner, part, where);
    return;
  }
  reading.rest(owner, part, [...PART_KEYS, type]);
}

/** Gemini's signature, where `extra_content` holds nothing else. */
function signatureOf(extra: unknown): string | undefined {
  const google = fieldsOf(fieldsOf(extra).google);
  const alone = Object.keys(fieldsOf(extra)).length === 1 && Object.keys(google).length === 1;
  return (alone && textOf(google.thought_signature)) || undefined;
}

const CALL_KEYS = {
  function: ["type", "id", "index", "cache_control", "function"],
  custom: ["type", "id", "index", "cache_control", "custom"],
};

function readCall(reading: Reading, owner: Owner, call: Fields, where: string): void {
  const type = call.type ?? "function";
  if (type !== "function" && type !== "custom") {
    reading.foreign("unknown", owner, call, where);
    return;
  }
  const detail = expectFields(call[type], `${where}.${type}`);
  const key = type === "function" ? "arguments" : "input";
  const name = expectText(detail.name, `${where}.${type}.name`);
  const signature = signatureOf(call.extra_content);
  reading.call({ role: owner.role, name, id: optionalText(call.id, `${where}.id`) }, detail[key] ?? "", signature);
  reading.rest(owner, detail, ["name", key]);
  reading.rest(owner, call, signature ? [...CALL_KEYS[type], "extra_content"] : CALL_KEYS[type]);
}

/** Servers give the same reasoning under up to three names; a text that only repeats another gets no block. */
function readReasoning(reading: Reading, owner: Owner, message: Fields, where: string): void {
  if ((message.reasoning_details ?? message.reasoning_content ?? message.reasoning ?? null) === null) return;
  let detailed = "";
  each(message.reasoning_details, `${where}.reasoning_details`, (detail, place) => {
    const textKey = isBlank(detail.text) ? "summary" : "text";
    const sealKey = isBlank(detail.signature) ? "data" : "signature";
    const text = optionalText(detail[textKey], `${place}.${textKey}`) ?? "";
    reading.reasoning(owner, text, optionalText(detail[sealKey], `${place}.${sealKey}`));
    reading.rest(owner, detail, ["type", "id", "index", "format", textKey, sealKey]);
    detailed += text;
  });
  const plain = ["reasoning_content", "reasoning"].map((key) => optionalText(message[key], `${where}.${key}`) ?? "");
  for (const text of new Set(plain)) if (text !== detailed) reading.reasoning(owner, text);
}

export function readChatMessage(reading: Reading, message: Fields, where: string): void {
  const owner: Owner =
    message.role === "tool" || message.role === "function"
      ? {
          role: "tool",
          id: optionalText(message.tool_call_id, `${where}.tool_call_id`),
          name: optionalText(message.name, `${where}.name`),
        }
      : { role: roleOf(message.role, where) };
  if (owner.role === "assistant") readReasoning(reading, owner, message, where);
  reading.content(owner, message.content, `${where}.content`, (part, place) => readPart(reading, owner, part, place));
  if (!isBlank(message.audio)) reading.object("hidden", where, "audio");
  if (owner.role !== "assistant") {
    reading.rest(owner, message, owner.role === "tool" ? [...MESSAGE_KEYS, "tool_call_id", "name"] : MESSAGE_KEYS);
    return;
  }
  reading.text(owner, optionalText(message.refusal, `${where}.refusal`) ?? "");
  each(message.tool_calls, `${where}.tool_calls`, (call, place) => readCall(reading, owner, call, place));
  const signature = signatureOf(message.extra_content);
  reading.reasoning(owner, "", signature);
  reading.rest(owner, message, signature ? [...ASSISTANT_KEYS, "extra_content"] : ASSISTANT_KEYS);
}

/** Gemini takes its own settings, but also cached context and tools, under `extra_body.google`. */
function checkExtraBody(reading: Reading, value: unknown): void {
  const extra = expectFields(value ?? {}, "extra_body");
  reading.fields(extra, { passed: ["google"], shown: [], web: [], hidden: [] }, "extra_body.");
  reading.fields(
    expectFields(extra.google ?? {}, "extra_body.google"),
    { passed: ["thinking_config", "safety_settings"], shown: [], web: ["tools"], hidden: ["cached_content"] },
    "extra_body.google.",
  );
}

/** OpenRouter's other plug-ins shorten the history or ask other models. Any may be named to switch it off. */
export function checkPlugins(reading: Reading, plugins: unknown): void {
  each(plugins, "plugins", ({ id, enabled }, where) => {
    if (enabled !== false) reading.object(id === "web" || id === "web-fetch" ? "web" : "hidden", where, id);
  });
}

export function readChatRequest(reading: Reading, body: Fields): History {
  if (!Array.isArray(body.messages)) throw new Error("messages must be a list");
  each(body.tools, "tools", (tool, where) => readTool(reading, tool, where));
  each(body.functions, "functions", (tool, where) => readTool(reading, { type: "function", function: tool }, where));
  reading.fields(body, FIELDS);
  checkExtraBody(reading, body.extra_body);
  checkPlugins(reading, body.plugins);
  if ((body.n ?? 1) !== 1) reading.object("hidden", "n", "more than one reply");
  if ((body.tool_choice ?? "auto") !== "auto") reading.other(SYSTEM, { tool_choice: body.tool_choice });
  if (!isBlank(body.response_format) && fieldsOf(body.response_format).type !== "text") {
    reading.other(SYSTEM, { response_format: body.response_format });
  }
  const template = expectFields(body.chat_template_kwargs ?? {}, "chat_template_kwargs");
  if (Object.values(template).some((value) => typeof value !== "boolean")) {
    reading.other(SYSTEM, { chat_template_kwargs: template });
  }
  return reading.items({ key: "messages", length: 0, readItem: readChatMessage }, body.messages);
}
