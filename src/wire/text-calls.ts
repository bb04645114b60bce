// Finds tool calls that a model wrote as plain text, because its server did not parse them.
import type { Block } from "./types.ts";

/** The text that precedes a tool's name in the call formats of open models. */
const BEFORE_NAME = [
  /<function[= ]|<(?:invoke|function|tool) name=["']/,
  /(?:<\|?tool_call\|?>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call_(?:start|begin)\|>|<｜tool▁(?:sep|call▁begin)｜>)\s{0,8}\[?(?:call:|functions\.)?/,
  /to=functions\.|```tool_(?:code|call)\s{1,8}(?:print\()?/,
];
const TAGGED = new RegExp(`(?:${BEFORE_NAME.map(({ source }) => source).join("|")})([\\w.-]+)`, "g");
const JSON_NAME = /["'](?:name|tool|function|tool_name)["']\s*:\s*["']([\w.-]+)["']/g;
const JSON_ARGUMENTS = /["'](?:arguments|parameters|args|input)["']\s*:/;

/** Counts the calls to these tools in the text of a reply. A reply that has a parsed call counts as 0. */
export function textCallsIn(blocks: Block[], tools: ReadonlySet<string>): number {
  if (blocks.some(({ kind }) => kind === "call")) return 0;
  // A reply without text may have the call in its reasoning.
  const searchedKind = blocks.some(({ kind, text }) => kind === "text" && text.trim() !== "") ? "text" : "reasoning";
  let calls = 0;
  for (const { kind, text } of blocks) {
    if (kind !== searchedKind) continue;
    const names = [...text.matchAll(TAGGED), ...(JSON_ARGUMENTS.test(text) ? text.matchAll(JSON_NAME) : [])];
    calls += names.filter(([, name = ""]) => tools.has(name)).length;
  }
  return calls;
}
