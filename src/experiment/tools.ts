// Plans one participant's tools and MCP servers. Paths are relative to its settings.
import { sameJson } from "../base/json.ts";
import { foldFileName } from "../base/values.ts";
import {
  END_TOOL,
  endTool,
  HOST_SERVER,
  MCP_NOTICES,
  type McpServer,
  TOOL_DEFAULTS,
  type Tool,
} from "../format/tools.ts";
import { withDefaults } from "./fields/defaults.ts";
import type { Draft } from "./planned-text.ts";
import { quoted, type ReportProblem, withPathPrefix } from "./problems.ts";
import { type ArmSettings, ENDING_OPTIONS } from "./settings/arm.ts";
import { TOOL, type ToolSettings } from "./settings/participant.ts";
import { checkText, checkTexts } from "./texts.ts";
import { toolSchemaProblem } from "./tool-schema.ts";

/** Under the ending rule `tool`, the end tool is added after the participant's own tools. */
export function planTools(
  { tools: written, ending, agent, shell }: ArmSettings,
  reportProblem: ReportProblem,
): Draft<Tool>[] {
  const tools = (written ?? []).flatMap(({ name, value }) => {
    return value === null ? [] : planTool(name, value, withPathPrefix(reportProblem, "tools", name));
  });
  const isBare = (typeof agent === "string" ? agent : agent ? agent.name : "bare") === "bare";
  const taken = new Map<string, string>();
  if (isBare && shell !== false) taken.set("bash", "the bare agent's shell, unless you set `shell: false`");
  const files = new Map<string, unknown>();
  for (const tool of tools) {
    // Some programs write - as _.
    const key = foldFileName(tool.name).replaceAll("-", "_");
    if (taken.has(key))
      reportProblem(["tools", tool.name], `This name is already used by ${taken.get(key)}. Choose another name.`);
    if (key.endsWith(END_TOOL))
      reportProblem(
        ["tools", tool.name],
        `Only the end tool's name may end in ${END_TOOL}. To change that tool's wording, use \`ending\`.`,
      );
    taken.set(key, `the tool ${tool.name}`);
    const clash = tool.files.find((file) => file.type !== "folder" && !sameJson(files.get(file.path) ?? file, file));
    if (clash) {
      const fault = `Tools share one folder, and another tool has a different ${quoted(clash.path)}. Rename one of the files.`;
      reportProblem(["tools", tool.name, "files"], fault);
    }
    for (const file of tool.files) files.set(file.path, file);
  }
  const { rule, description, result } = withDefaults(ENDING_OPTIONS.fields, ending);
  return rule === "tool" ? [...tools, endTool(description, result)] : tools;
}

function planTool(name: string, written: ToolSettings, reportProblem: ReportProblem): Draft<Tool> {
  const { description, result, results, run = null } = written;
  if (description == null) reportProblem(["description"], "This is required: say what the tool does.");
  checkTexts(TOOL.fields, written, reportProblem);
  for (const [index, text] of (results ?? []).entries()) checkText(text, ["results", index], reportProblem);
  if ([result, results, run].filter((one) => one != null).length !== 1) {
    reportProblem([], "Give one of `result`, `results` and `run`. A level can set an inherited one to null.");
  }
  for (const key of run === null ? (["files", "seconds"] as const) : []) {
    if (written[key] != null) reportProblem([key], "This has no effect without `run`. Remove it.");
  }
  const schema = written.input ?? {};
  const input = ("type" in schema ? schema : { type: "object", ...schema }) as Tool["input"];
  if (input.type !== "object")
    reportProblem(["input", "type"], "A tool's arguments are an object. Write `type: object`.");
  const stray = Object.keys(input).filter((key) => !SCHEMA_KEYWORD.test(key));
  if (stray.length > 0) {
    reportProblem(
      ["input"],
      `This is a JSON Schema, and ${quoted(stray[0] ?? "")} is not a keyword. Put it under \`properties\`.`,
    );
  }
  if (input.required !== undefined && !Array.isArray(input.required)) {
    reportProblem(["input", "required"], "Give a list of names, such as [id].");
  } else {
    const problem = toolSchemaProblem(input);
    if (problem) reportProblem(["input"], problem);
  }
  return {
    name,
    description: description ?? "",
    input,
    results: results ?? (result == null ? [] : [result]),
    ...withDefaults(TOOL.fields, written),
    notices: TOOL_DEFAULTS.notices,
  };
}

/** Matches the keywords that can appear at the top level of an object's schema. */
const SCHEMA_KEYWORD =
  /^(\$.*|x-.*|type|title|description|default|examples|required|definitions|depend.*|.*[pP]roperties|propertyNames|(all|any|one)Of|not|if|then|else)$/;

export function planMcpServers({ mcp }: ArmSettings, reportProblem: ReportProblem): McpServer[] {
  return (mcp ?? []).flatMap(({ name, value }) => {
    if (value === null) return [];
    if (foldFileName(name) === HOST_SERVER)
      reportProblem(["mcp", name], "PInspect uses this name for the server of the locked tools. Choose another name.");
    if (value.command[0] === "") reportProblem(["mcp", name, "command", 0], "Name the program to start.");
    return { name, command: value.command, notices: MCP_NOTICES };
  });
}
