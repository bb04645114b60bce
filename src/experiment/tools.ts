// One participant's tools and MCP servers, with the defaults filled in. Paths are relative to its settings.
import { sameJson } from "../base/json.ts";
import { folded } from "../base/values.ts";
import {
  END_TOOL,
  endTool,
  HOST_SERVER,
  MCP_NOTICES,
  type McpServer,
  TOOL_DEFAULTS,
  type Tool,
} from "../format/tools.ts";
import { type Complain, quoted, under } from "./problems.ts";
import type { Settings, SourceTool } from "./source.ts";
import { checkTexts } from "./texts.ts";
import { toolSchemaProblem } from "./tool-schema.ts";
import { END_TOOL_DESCRIPTION, END_TOOL_RESULT } from "./wording.ts";

/** With the end tool last, under the ending rule `tool`. */
export function toolsOf({ tools: written, ending, agent, shell }: Settings, complain: Complain): Tool[] {
  const tools = (written ?? []).flatMap(({ name, value }) => {
    return value === null ? [] : toolOf(name, value, under(complain, "tools", name));
  });
  const isBare = (typeof agent === "string" ? agent : agent ? agent.name : "bare") === "bare";
  const taken = new Map<string, string>();
  if (isBare && shell !== false) taken.set("bash", "the bare agent's shell, unless you set `shell: false`");
  const files = new Map<string, unknown>();
  for (const tool of tools) {
    // Some programs write - as _.
    const key = folded(tool.name).replaceAll("-", "_");
    if (taken.has(key)) complain(["tools", tool.name], `This name is taken by ${taken.get(key)}. Choose another.`);
    if (key.endsWith(END_TOOL))
      complain(
        ["tools", tool.name],
        `Only the end tool's name ends in ${END_TOOL}. Its wording is set under \`ending\`.`,
      );
    taken.set(key, `the tool ${tool.name}`);
    const clash = tool.files.find((file) => file.type !== "folder" && !sameJson(files.get(file.path) ?? file, file));
    if (clash) {
      const fault = `Tools share one folder, and another has a different ${quoted(clash.path)}. Rename one.`;
      complain(["tools", tool.name, "files"], fault);
    }
    for (const file of tool.files) files.set(file.path, file);
  }
  if ((ending?.rule ?? "tool") !== "tool") return tools;
  return [...tools, endTool(ending?.description ?? END_TOOL_DESCRIPTION, ending?.result ?? END_TOOL_RESULT)];
}

function toolOf(name: string, written: SourceTool, complain: Complain): Tool {
  const { description, result, results, run = null } = written;
  if (description == null) complain(["description"], "This is required: say what the tool does.");
  checkTexts(written, ["description", "result", "run"], complain);
  for (const [index, text] of (results ?? []).entries()) {
    checkTexts({ text }, ["text"], (_path, message) => complain(["results", index], message));
  }
  if ([result, results, run].filter((one) => one != null).length !== 1) {
    complain([], "Give one of `result`, `results` and `run`. A level can clear another with null.");
  }
  for (const key of run === null ? (["files", "seconds"] as const) : []) {
    if (written[key] != null) complain([key], "This has no use without `run`. Remove it.");
  }
  const schema = written.input ?? {};
  const input = ("type" in schema ? schema : { type: "object", ...schema }) as Tool["input"];
  if (input.type !== "object") complain(["input", "type"], "A tool's arguments are an object. Write `type: object`.");
  const stray = Object.keys(input).filter((key) => !SCHEMA_KEYWORD.test(key));
  if (stray.length > 0) {
    complain(
      ["input"],
      `This is a JSON Schema, and ${quoted(stray[0] ?? "")} is no keyword. Put it under \`properties\`.`,
    );
  }
  if (input.required !== undefined && !Array.isArray(input.required)) {
    complain(["input", "required"], "Give a list of names, such as [id].");
  } else {
    const problem = toolSchemaProblem(input);
    if (problem) complain(["input"], problem);
  }
  return {
    ...TOOL_DEFAULTS,
    name,
    description: description ?? "",
    input,
    results: results ?? (result == null ? [] : [result]),
    run,
    files: written.files ?? [],
    seconds: written.seconds ?? TOOL_DEFAULTS.seconds,
    ends: written.ends ?? false,
  };
}

/** Those that can stand at the top of an object's schema. */
const SCHEMA_KEYWORD =
  /^(\$.*|x-.*|type|title|description|default|examples|required|definitions|depend.*|.*[pP]roperties|propertyNames|(all|any|one)Of|not|if|then|else)$/;

export function serversOf({ mcp }: Settings, complain: Complain): McpServer[] {
  return (mcp ?? []).flatMap(({ name, value }) => {
    if (value === null) return [];
    if (folded(name) === HOST_SERVER)
      complain(["mcp", name], "The locked tools' server has this name. Choose another.");
    if (value.command[0] === "") complain(["mcp", name, "command", 0], "Name the program to start.");
    return { name, command: value.command, notices: MCP_NOTICES };
  });
}
