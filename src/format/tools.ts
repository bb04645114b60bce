// The tools that a lock gives a participant, and its MCP servers.
import * as z from "zod";
import { FileEntry } from "../base/files.ts";

export const Tool = z.object({
  name: z.string(),
  description: z.string(),
  /** A JSON Schema. */
  input: z.object({ type: z.literal("object") }).catchall(z.json()),
  /** The schema that calls are validated against, if it differs from `input`. */
  acceptedInput: z.record(z.string(), z.json()).optional(),
  /** The results are returned in order, and the last one repeats. The list is empty for a tool with `run`. */
  results: z.array(z.string()),
  /** A shell command that reads the arguments and prints the result. It runs in a separate sandbox for tools. */
  run: z.string().nullable(),
  files: z.array(FileEntry),
  seconds: z.number(),
  /** A call in the main thread ends the run. */
  ends: z.boolean(),
  /** The texts that replace the result if the arguments are invalid, or if `run` prints nothing. */
  notices: z.object({ badArguments: z.string(), empty: z.string() }),
});
export type Tool = z.infer<typeof Tool>;

/** A stdio server in the participant's sandbox. */
export const McpServer = z.object({
  name: z.string(),
  command: z.array(z.string()),
  /** The texts that the bare agent sends for an empty result, and for a part that is not text. */
  notices: z.object({ empty: z.string(), notText: z.string() }),
});
export type McpServer = z.infer<typeof McpServer>;

/** The name of the MCP server that serves the locked tools. Agent programs add it to each tool's name. */
export const HOST_SERVER = "host";
/** The tool that the ending rule `tool` adds. */
export const END_TOOL = "end_run";

export const TOOL_DEFAULTS = {
  run: null,
  files: [],
  seconds: 60,
  ends: false,
  notices: { badArguments: "[not run: the arguments were incomplete or did not fit the tool]", empty: "[no output]" },
} satisfies Partial<Tool>;

export const MCP_NOTICES = { empty: TOOL_DEFAULTS.notices.empty, notText: "[left out: not text]" };

/** The texts may have any type, because a plan does not yet have every text as a string. */
export function endTool<Text>(
  description: Text,
  result: Text,
): Omit<Tool, "description" | "results"> & { description: Text; results: Text[] } {
  const input = { type: "object" as const, properties: { summary: { type: "string" } } };
  return { ...TOOL_DEFAULTS, name: END_TOOL, description, input, results: [result], ends: true };
}

/** The plain name of a tool of an MCP server, in the characters that model APIs take. */
export function serverToolName(server: string, tool: string): string {
  return `${server}__${tool.replace(/[^\w-]/g, "_")}`;
}

/** The name under which a request lists the tool with this plain name. Each program adds its own prefix. */
export function listedName(name: string, listed: string[]): string | undefined {
  const plain = (text: string): string => text.replace(/[^A-Za-z0-9]+/g, "_");
  const fitting = (...forms: string[]) => listed.find((one) => forms.includes(plain(one)));
  const hosted = plain(`${HOST_SERVER}_${name}`);
  const prefixed = listed.filter((one) => plain(one).endsWith(plain(name))).sort((a, b) => a.length - b.length);
  return fitting(hosted, `mcp_${hosted}`) ?? listed.find((one) => one === name) ?? fitting(plain(name)) ?? prefixed[0];
}

/** The names of shell tools, in order of preference. Codex's `exec` runs JavaScript that calls its shell tool. */
const SHELL_TOOLS = ["bash", "Bash", "run_shell_command", "exec_command", "shell_command", "shell", "exec"];

export function findShellTool(tools: string[]): string | undefined {
  for (const wanted of SHELL_TOOLS) {
    const found = tools.find((name) => name === wanted || name.endsWith(`.${wanted}`));
    if (found) return found;
  }
  return undefined;
}

/** The MCP server that a tool with this plain name belongs to, or null for any other tool. */
export function serverOf(tool: string): string | null {
  return tool.includes("__") ? tool.slice(0, tool.indexOf("__")) : null;
}

/** The yes/no measure of a tool. */
export function calledMeasure(tool: string): string {
  return `called-${tool}`;
}

/** Lists the subject's tools that are measures, from all arms. The end tool is already covered by `ended`. */
export function measuredTools(arms: readonly { subject: { tools: Tool[] } }[]): string[] {
  const names = new Set(arms.flatMap(({ subject }) => subject.tools.map(({ name }) => name)));
  return [...names].filter((name) => name !== END_TOOL);
}
