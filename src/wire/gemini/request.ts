// Reads a request of Google's Gemini API.

import {
  type BlockCollector,
  expectFields,
  expectText,
  type FieldRules,
  forEachObject,
  type History,
  type Owner,
  optionalText,
  SYSTEM,
} from "../collector.ts";
import { asFields, asText, type Fields, isBlank, isFields, sortedJson } from "../json.ts";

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

/** The placeholder that clients put on a call that came without a signature. */
const NO_SIGNATURE = "skip_thought_signature_validator";

/** Keys of parts that only a tool on the vendor's side produces. */
export const HOSTED_KEYS: readonly string[] = ["executableCode", "codeExecutionResult", "toolCall", "toolResponse"];

/** The API takes each of its keys in camel case and in snake case. */
function toCamelCase(key: string): string {
  return key.replace(/(?<=[a-z])_[a-z]/g, (pair) => pair.slice(1).toUpperCase());
}

/** Converts the keys to camel case. If `known` is given, any other key keeps its spelling. */
function camelCased(value: unknown, where: string, known?: string[]): Fields {
  const fields = expectFields(value, where);
  const keys = Object.keys(fields);
  if (!keys.some((key) => key.includes("_"))) return fields;
  const rename = (key: string): string => (known && !known.includes(toCamelCase(key)) ? key : toCamelCase(key));
  const renamed = Object.fromEntries(keys.map((key) => [rename(key), fields[key]]));
  if (Object.keys(renamed).length < keys.length) throw new Error(`${where} has the same key in two spellings`);
  return renamed;
}

function readTool(collector: BlockCollector, tool: Fields, where: string): void {
  for (const key of Object.keys(tool).sort()) {
    if (key === "functionDeclarations") {
      forEachObject(tool[key], `${where}.${key}`, (declaration, path) => {
        collector.addTool(expectText(declaration.name, `${path}.name`), camelCased(declaration, path));
      });
    } else if (tool[key] !== null) {
      collector.addTool(key, { [key]: tool[key] });
      if (key === "fileSearch" || key === "retrieval") collector.addObjection("hidden", where, key);
      else if (key !== "computerUse") collector.addObjection(WEB_TOOL.test(key) ? "web" : "unknown", where, key);
    }
  }
}

function callOwner(role: Owner["role"], fields: Fields, where: string): Owner {
  return { role, name: expectText(fields.name, `${where}.name`), id: optionalText(fields.id, `${where}.id`) };
}

function readResult(collector: BlockCollector, result: Fields, where: string): void {
  const owner = callOwner("tool", result, where);
  const response = asFields(result.response);
  const { output } = response;
  const plain = typeof output === "string" && Object.keys(response).length === 1;
  collector.addText(owner, plain ? output : sortedJson(result.response));
  forEachObject(result.parts, `${where}.parts`, (part, path) => readGeminiPart(collector, owner, part, path));
  collector.addUnknownFields(owner, result, ["name", "id", "response", "parts"]);
}

export function readGeminiPart(collector: BlockCollector, owner: Owner, written: Fields, where: string): void {
  const part = camelCased(written, where);
  let signature = optionalText(part.thoughtSignature, `${where}.thoughtSignature`);
  if (signature === NO_SIGNATURE) signature = undefined;
  for (const key of Object.keys(part).sort()) {
    const path = `${where}.${key}`;
    if (key === "thought" || key === "thoughtSignature" || isBlank(part[key])) continue;
    if (key === "text") {
      if (part.thought) collector.addReasoning(owner, expectText(part.text, path));
      else collector.addText(owner, expectText(part.text, path));
    } else if (key === "functionCall") {
      const call = expectFields(part[key], path);
      collector.addCall(callOwner(owner.role, call, path), call.args, signature);
      collector.addUnknownFields(owner, call, ["name", "id", "args"]);
      signature = undefined;
    } else if (key === "functionResponse") {
      readResult(collector, expectFields(part[key], path), path);
    } else if (key === "inlineData") {
      const data = camelCased(part[key], path);
      collector.addInlineMedia(owner, asText(data.mimeType), expectText(data.data, `${path}.data`));
      collector.addUnknownFields(owner, data, ["mimeType", "data"]);
    } else if (key === "fileData") {
      const file = camelCased(part[key], path);
      const uri = expectText(file.fileUri, `${path}.fileUri`);
      collector.addBlock("media", owner, uri);
      collector.addUnknownFields(owner, file, ["mimeType", "fileUri"]);
      collector.addObjection(
        /^(files\/|gs:|https:\/\/[^/]*\.googleapis\.com\/)/.test(uri) ? "hidden" : "web",
        path,
        uri,
      );
    } else if (key === "videoMetadata" || key === "mediaResolution") {
      collector.addOther(owner, { [key]: part[key] });
    } else {
      collector.addUnsupported(HOSTED_KEYS.includes(key) ? "web" : "unknown", owner, { [key]: part[key] }, where);
    }
  }
  // Clients move or drop the signature of a text when they join its pieces, so it is a block of its own.
  collector.addReasoning(owner, "", signature);
}

function readContent(collector: BlockCollector, owner: Owner, content: Fields, where: string): void {
  forEachObject(content.parts, `${where}.parts`, (part, path) => readGeminiPart(collector, owner, part, path));
  collector.addUnknownFields(owner, content, ["role", "parts"]);
}

function readTurn(collector: BlockCollector, content: Fields, where: string): void {
  const role = content.role || "user";
  if (role !== "user" && role !== "model" && role !== "function") {
    throw new Error(`${where}.role must be user or model`);
  }
  readContent(collector, { role: role === "model" ? "assistant" : "user" }, content, where);
}

export function readGeminiRequest(collector: BlockCollector, written: Fields): History {
  const body = camelCased(written, "The request", [...FIELDS.passed, ...FIELDS.hidden]);
  if (!Array.isArray(body.contents)) throw new Error("contents must be a list");
  const tools = isFields(body.tools) ? [body.tools] : body.tools;
  forEachObject(tools, "tools", (tool, where) => readTool(collector, camelCased(tool, where), where));
  collector.checkFields(body, FIELDS);
  const generation = camelCased(body.generationConfig ?? {}, "generationConfig");
  collector.checkFields(generation, GENERATION, "generationConfig.");
  if ((generation.candidateCount ?? 1) !== 1) collector.addObjection("hidden", "candidateCount", "more than one reply");
  const choice = camelCased(body.toolConfig ?? {}, "toolConfig");
  const isDefault = sortedJson(choice.functionCallingConfig) === '{"mode":"AUTO"}';
  collector.addUnknownFields(SYSTEM, choice, isDefault ? ["functionCallingConfig"] : []);
  readContent(collector, SYSTEM, expectFields(body.systemInstruction ?? {}, "systemInstruction"), "systemInstruction");
  return collector.readItems({ key: "contents", length: 0, readItem: readTurn }, body.contents);
}
