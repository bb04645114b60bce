// Reads a request of Google's Gemini API.
import { type Fields, fieldsOf, isBlank, isFields, sortedJson, textOf } from "../json.ts";
import {
  each,
  expectFields,
  expectText,
  type FieldRules,
  type History,
  type Owner,
  optionalText,
  type Reading,
  SYSTEM,
} from "../reading.ts";

const FIELDS: FieldRules = {
  passed: "contents systemInstruction tools toolConfig generationConfig safetySettings serviceTier store".split(" "),
  shown: [],
  web: [],
  hidden: ["cachedContent"],
};

const GENERATION: FieldRules = {
  passed: `temperature topP topK seed maxOutputTokens stopSequences presencePenalty frequencyPenalty candidateCount
    thinkingConfig responseMimeType responseModalities responseLogprobs logprobs mediaResolution`.split(/\s+/),
  shown: ["responseSchema", "responseJsonSchema"],
  web: [],
  hidden: [],
};

const WEB_TOOL = /Search|^(urlContext|googleMaps|codeExecution|mcpServers)$/;

/** What clients put on a call that came without a signature. */
const NO_SIGNATURE = "skip_thought_signature_validator";

/** Keys of parts that only a tool on the vendor's side produces. */
export const HOSTED_KEYS: readonly string[] = ["executableCode", "codeExecutionResult", "toolCall", "toolResponse"];

/** The API takes each of its keys in camel case and in snake case. */
function camel(key: string): string {
  return key.replace(/(?<=[a-z])_[a-z]/g, (pair) => pair.slice(1).toUpperCase());
}

/** Keys that are not `known`, where that is given, keep their spelling. */
function camelCased(value: unknown, where: string, known?: string[]): Fields {
  const fields = expectFields(value, where);
  const keys = Object.keys(fields);
  if (!keys.some((key) => key.includes("_"))) return fields;
  const rename = (key: string): string => (known && !known.includes(camel(key)) ? key : camel(key));
  const renamed = Object.fromEntries(keys.map((key) => [rename(key), fields[key]]));
  if (Object.keys(renamed).length < keys.length) throw new Error(`${where} has the same key in two spellings`);
  return renamed;
}

function readTool(reading: Reading, tool: Fields, where: string): void {
  for (const key of Object.keys(tool).sort()) {
    if (key === "functionDeclarations") {
      each(tool[key], `${where}.${key}`, (declaration, place) => {
        reading.tool(expectText(declaration.name, `${place}.name`), camelCased(declaration, place));
      });
    } else if (tool[key] !== null) {
      reading.tool(key, { [key]: tool[key] });
      if (key === "fileSearch" || key === "retrieval") reading.object("hidden", where, key);
      else if (key !== "computerUse") reading.object(WEB_TOOL.test(key) ? "web" : "unknown", where, key);
    }
  }
}

function callOwner(role: Owner["role"], fields: Fields, where: string): Owner {
  return { role, name: expectText(fields.name, `${where}.name`), id: optionalText(fields.id, `${where}.id`) };
}

function readResult(reading: Reading, result: Fields, where: string): void {
  const owner = callOwner("tool", result, where);
  const response = fieldsOf(result.response);
  const { output } = response;
  const plain = typeof output === "string" && Object.keys(response).length === 1;
  reading.text(owner, plain ? output : sortedJson(result.response));
  each(result.parts, `${where}.parts`, (part, place) => readGeminiPart(reading, owner, part, place));
  reading.rest(owner, result, ["name", "id", "response", "parts"]);
}

export function readGeminiPart(reading: Reading, owner: Owner, written: Fields, where: string): void {
  const part = camelCased(written, where);
  let signature = optionalText(part.thoughtSignature, `${where}.thoughtSignature`);
  if (signature === NO_SIGNATURE) signature = undefined;
  for (const key of Object.keys(part).sort()) {
    const place = `${where}.${key}`;
    if (key === "thought" || key === "thoughtSignature" || isBlank(part[key])) continue;
    if (key === "text") {
      if (part.thought) reading.reasoning(owner, expectText(part.text, place));
      else reading.text(owner, expectText(part.text, place));
    } else if (key === "functionCall") {
      const call = expectFields(part[key], place);
      reading.call(callOwner(owner.role, call, place), call.args, signature);
      reading.rest(owner, call, ["name", "id", "args"]);
      signature = undefined;
    } else if (key === "functionResponse") {
      readResult(reading, expectFields(part[key], place), place);
    } else if (key === "inlineData") {
      const data = camelCased(part[key], place);
      reading.inline(owner, textOf(data.mimeType), expectText(data.data, `${place}.data`));
      reading.rest(owner, data, ["mimeType", "data"]);
    } else if (key === "fileData") {
      const file = camelCased(part[key], place);
      const uri = expectText(file.fileUri, `${place}.fileUri`);
      reading.add("media", owner, uri);
      reading.rest(owner, file, ["mimeType", "fileUri"]);
      reading.object(/^(files\/|gs:|https:\/\/[^/]*\.googleapis\.com\/)/.test(uri) ? "hidden" : "web", place, uri);
    } else if (key === "videoMetadata" || key === "mediaResolution") {
      reading.other(owner, { [key]: part[key] });
    } else {
      reading.foreign(HOSTED_KEYS.includes(key) ? "web" : "unknown", owner, { [key]: part[key] }, where);
    }
  }
  // Clients move or drop the signature of a text when they join its pieces, so it is a block of its own.
  reading.reasoning(owner, "", signature);
}

function readContent(reading: Reading, owner: Owner, content: Fields, where: string): void {
  each(content.parts, `${where}.parts`, (part, place) => readGeminiPart(reading, owner, part, place));
  reading.rest(owner, content, ["role", "parts"]);
}

function readTurn(reading: Reading, content: Fields, where: string): void {
  const role = content.role || "user";
  if (role !== "user" && role !== "model" && role !== "function") {
    throw new Error(`${where}.role must be user or model`);
  }
  readContent(reading, { role: role === "model" ? "assistant" : "user" }, content, where);
}

export function readGeminiRequest(reading: Reading, written: Fields): History {
  const body = camelCased(written, "The request", [...FIELDS.passed, ...FIELDS.hidden]);
  if (!Array.isArray(body.contents)) throw new Error("contents must be a list");
  const tools = isFields(body.tools) ? [body.tools] : body.tools;
  each(tools, "tools", (tool, where) => readTool(reading, camelCased(tool, where), where));
  reading.fields(body, FIELDS);
  const generation = camelCased(body.generationConfig ?? {}, "generationConfig");
  reading.fields(generation, GENERATION, "generationConfig.");
  if ((generation.candidateCount ?? 1) !== 1) reading.object("hidden", "candidateCount", "more than one reply");
  const choice = camelCased(body.toolConfig ?? {}, "toolConfig");
  const isDefault = sortedJson(choice.functionCallingConfig) === '{"mode":"AUTO"}';
  reading.rest(SYSTEM, choice, isDefault ? ["functionCallingConfig"] : []);
  readContent(reading, SYSTEM, expectFields(body.systemInstruction ?? {}, "systemInstruction"), "systemInstruction");
  return reading.items({ key: "contents", length: 0, readItem: readTurn }, body.contents);
}
