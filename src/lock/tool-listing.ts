// Checks that an agent sends the locked tools to the model unchanged.
import type { Scaffold } from "../format/scaffold.ts";
import { END_TOOL, listedName, type Tool } from "../format/tools.ts";
import { definitionIn, schemaIn } from "../scripted/tools.ts";
import { asFields, asList, asText, isFields } from "../wire/json.ts";
import type { Block } from "../wire/types.ts";

/**
 * Returns the name that the request uses for each tool, or a description of the problem. `served` has the plain names
 * of the MCP servers' tools.
 */
export function matchListedTools(tools: Tool[], served: string[], blocks: Block[]): Scaffold["tools"] | string {
  const offered = blocks.flatMap(({ kind, name }) => (kind === "tool" ? (name ?? []) : []));
  const listing: Scaffold["tools"] = [];
  for (const name of [...tools.map((tool) => tool.name), ...served]) {
    const listed = listedName(name, offered);
    if (listed === undefined) {
      const remedy = name === END_TOOL ? "Use another ending rule" : "Shorten the tool's name, remove the tool";
      return `the agent's first request does not list the tool ${name}. ${remedy}, or fix the agent.`;
    }
    const tool = tools.find((one) => one.name === name);
    const fault = tool && describeToolChange(tool, definitionIn(blocks, listed));
    if (fault) return fault;
    listing.push({ name, listed });
  }
  return listing;
}

function describeToolChange({ name, description, input }: Tool, sent: Record<string, unknown>): string | undefined {
  if (!asText(sent.description).includes(description)) {
    return `the agent does not send the description of the tool ${name} unchanged. Reword the text or choose another agent.`;
  }
  const lost = findLostPath(input, { type: "object", ...schemaIn(sent) }, "input");
  return (
    lost &&
    `the agent drops or changes ${lost} of the tool ${name}. Move that information into a description, or choose another agent.`
  );
}

/** Returns the path of the first part of a schema that was not sent. Additions are pinned as part of the scaffold. */
function findLostPath(locked: unknown, sent: unknown, path: string): string | undefined {
  const isType = path.endsWith(".type") && typeof sent === "string";
  if (!isFields(locked) && !Array.isArray(locked))
    return locked === (isType ? sent.toLowerCase() : sent) ? undefined : path;
  const parts = Array.isArray(locked) ? { ...asList(sent) } : asFields(sent);
  for (const [key, part] of Object.entries(locked)) {
    const lost = key === "$schema" ? undefined : findLostPath(part, Reflect.get(parts, key), `${path}.${key}`);
    if (lost) return lost;
  }
  return undefined;
}
