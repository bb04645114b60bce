// Finds the shell tool and the end tool among those that a request offers, and builds calls to them.
import { END_TOOL, findShellTool, listedName } from "../format/tools.ts";
import { asFields, asList, asText, type Fields, tryJson } from "../wire/json.ts";
import type { ScriptedCall } from "../wire/scripted.ts";
import type { Block } from "../wire/types.ts";
import type { Line, Scene } from "./script.ts";

export function isEndTool(name: string): boolean {
  return name.endsWith(END_TOOL);
}

/** Returns the definition of a tool. It is empty if a script calls a tool that the request does not offer. */
export function definitionIn(blocks: Block[], name: string): Fields {
  const block = blocks.find((one) => one.kind === "tool" && one.name === name);
  const tool = asFields(block && tryJson(block.text));
  return { type: tool.type, ...asFields(tool.function ?? tool.custom ?? tool) };
}

export function schemaIn(definition: Fields): Fields {
  return asFields(definition.input_schema ?? definition.parameters ?? definition.parametersJsonSchema);
}

function shellArguments(tool: Fields, command: string): unknown {
  if (tool.type === "custom") {
    const call = asText(tool.description).includes("exec_command")
      ? `exec_command(${JSON.stringify({ cmd: command })})`
      : `shell_command(${JSON.stringify({ command })})`;
    return `const result = await tools.${call};\ntext(result.output ?? result);`;
  }
  const schema = schemaIn(tool);
  const properties = asFields(schema.properties);
  if (properties.cmd) return { cmd: command };
  if (asFields(properties.command).type === "array") return { command: ["bash", "-c", command] };
  return asList(schema.required).includes("description") ? { command, description: "Runs a command" } : { command };
}

function buildCall(listed: string, tool: Fields, input: unknown): ScriptedCall {
  const name = asText(tool.name) || listed;
  return {
    name,
    namespace: listed === name ? undefined : listed.slice(0, -name.length - 1),
    custom: tool.type === "custom",
    input: typeof input === "string" ? input : JSON.stringify(input ?? {}),
  };
}

/** Builds the calls of a line, with the shell command first and the end tool last. */
export function buildCalls(line: Line, { blocks, tools }: Scene): ScriptedCall[] {
  const calls: ScriptedCall[] = [];
  if (line.shell !== undefined) {
    const name = findShellTool(tools);
    if (!name) throw new Error("The script runs a command, but the request offers no shell tool.");
    const tool = definitionIn(blocks, name);
    calls.push(buildCall(name, tool, shellArguments(tool, line.shell)));
  }
  for (const { name, input } of line.calls ?? []) {
    const listed = listedName(name, tools) ?? name;
    calls.push(buildCall(listed, definitionIn(blocks, listed), input));
  }
  if (line.end) {
    const name = tools.find(isEndTool);
    if (!name) throw new Error("The script ends the run, but the request offers no end tool.");
    calls.push(buildCall(name, definitionIn(blocks, name), line.end));
  }
  return calls;
}
