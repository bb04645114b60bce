// How the bare agent and judges write a conversation in the form of one API.
import type { Model } from "../format/model.ts";
import { type Fields, isFields } from "./json.ts";
import type { HeaderMap } from "./types.ts";

export type Settings = Model["settings"];

export interface ChatTool {
  name: string;
  description: string;
  /** The JSON Schema of the tool's arguments. */
  input: { type: "object"; [keyword: string]: unknown };
}

export interface ToolCall {
  /** Empty if the server gave the call no id. */
  id: string;
  name: string;
  /** Undefined if the call must not run: it was cut off or withdrawn, or its arguments are not a JSON object. */
  input: Fields | undefined;
}

export interface ToolResult {
  call: Pick<ToolCall, "id" | "name">;
  text: string;
}

/** A complete reply, as a client needs it to continue the conversation. */
export interface AssistantTurn {
  /** What to add to the history, in the API's own form, so that reasoning and signatures go back unchanged. */
  items: Fields[];
  calls: ToolCall[];
  /** The server paused a long reply, and continues it when it gets the history again with nothing added. */
  paused: boolean;
}

/** What stays the same in all requests of a conversation. */
export interface ConversationSetup {
  modelId: string;
  settings: Settings;
  system: string | null;
  tools: ChatTool[];
  /** The server rejects the `stream_options` field. */
  omitStreamOptions: boolean;
  /** The version of Anthropic's API to ask for. */
  anthropicVersion: string;
}

export interface RequestTemplate {
  /** The path and query after the API's base path. */
  path: string;
  /** The API's own headers. */
  headers?: HeaderMap;
  /** The fields that are written before the history. A field whose value is undefined is left out. */
  leadingFields: Fields;
  /** The items with which the history starts. */
  firstItems?: Fields[];
  /** The fields that are written after the history. */
  trailingFields?: Fields;
}

export interface RequestWriter {
  /** The request field that holds the list of messages. */
  historyField: string;
  /** The request field that holds the system prompt, unless that is a message. */
  systemField?: string;
  /** Values for the settings that the API requires and has no default for. */
  defaultSettings?: Settings;
  /** Describes a request for a streamed reply. */
  template(setup: ConversationSetup): RequestTemplate;
  userMessage(text: string): Fields;
  /** The history items that answer all the calls of one reply. */
  toolResults(results: ToolResult[]): Fields[];
  /** The settings that make the server follow a JSON Schema. Null if `settings` already ask for an output format. */
  structuredOutput(settings: Settings, name: string, schema: Settings): Settings | null;
}

/** Reads a call's arguments from an object or its JSON text. Empty arguments are `{}`, and any others are undefined. */
export function parseArguments(value: unknown): ToolCall["input"] {
  if (value === undefined || value === null || value === "") return {};
  try {
    const parsed: unknown = typeof value === "string" ? JSON.parse(value) : value;
    return isFields(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** Adds `fields` to the group of settings under `key`. Null if that is not an object, or has one of `conflicts`. */
export function extendSetting(settings: Settings, key: string, fields: Settings, conflicts: string[]): Settings | null {
  const group = settings[key] ?? {};
  if (!isFields(group) || conflicts.some((field) => field in group)) return null;
  return { [key]: { ...(group as Settings), ...fields } };
}
