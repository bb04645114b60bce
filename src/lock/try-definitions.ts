// Refuses a hook, an MCP server or a plug-in that cannot start, since its arm would be the same as its control.
import { McpStartError, startMcpServer } from "../agents/mcp-servers.ts";
import { describeExit } from "../agents/tool-runner.ts";
import type { Program, Setup } from "../agents/types.ts";
import { excerpt, printable } from "../base/text.ts";
import { SUBJECT } from "../format/events.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { serverToolName } from "../format/tools.ts";
import { listCommands } from "../judging/actions/commands.ts";
import { GATEWAY_PORT } from "../models/connection.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { type Definitions, fillVariables, type Hook, listDefinitions, type Server } from "./definitions.ts";
import { findMissing } from "./missing-programs.ts";
import { CaptureError } from "./scaffold.ts";

/** A hook that is still running after this long has started. */
const HOOK_SECONDS = 5;
/** Lies above the ports of the experiment's own servers. */
const FIRST_PORT = GATEWAY_PORT + 1000;
/** Without these, a launcher would try the network until its time is over. */
const OFFLINE = { npm_config_offline: "true", UV_OFFLINE: "1" };
/** How a shell and `python -m` say that a program is missing. */
const NOT_FOUND = /^.*(: command not found|: \d+: \S+: not found|python[\d.]*: No module named .*)$/m;
/** A hook with such a test deals with a missing program by itself. */
const GUARD = /\b(command -v|which|type|hash|test -[efx]) |\[ (! )?-[efx] /;
const INTERPRETER = /^((ba|z)?sh|python[\d.]*|node|ruby|perl|source|\.)$/;

export interface Configured extends Pick<Definitions, "plugins"> {
  /** The tools of the user's own MCP servers. */
  tools: Scaffold["tools"];
}

/** `offered` are the names of the tools in the program's first request, or null if it made none. */
export async function tryDefinitions(
  { program, setup, sandbox }: { program: Program; setup: Setup; sandbox: Sandbox },
  offered: string[] | null,
): Promise<Configured> {
  const { hooks, servers, plugins, faults } = await listDefinitions(program, setup, sandbox);
  const tools: Scaffold["tools"] = [];
  // One server's name may be the start of another's.
  for (const [index, server] of servers.toSorted((a, b) => b.prefix.length - a.prefix.length).entries()) {
    const free = (offered ?? []).filter((name) => !tools.some(({ listed }) => listed === name));
    const found = findListedTools(server, free);
    const started = found.length > 0 ? [] : await tryServer(server, FIRST_PORT + index, sandbox);
    const what = `The MCP server ${server.name} in ${server.file}`;
    const { unlisted } = program.definitions ?? {};
    if (typeof started === "string") faults.push(`${what} ${started}`);
    else if (unlisted)
      found.push(
        ...started.map((tool) => toolOf(server, tool, `${unlisted}${server.prefix}__${tool}`.replace(/\W/g, "_"))),
      );
    else if (offered && started.length > 0) faults.push(`${what} starts, but the agent lists none of its tools.`);
    tools.push(...found);
  }
  for (const hook of hooks) {
    const fault = await tryHook(hook, sandbox);
    if (fault)
      faults.push(`The ${hook.event} hook \`${excerpt(hook.command, 120)}\` in ${hook.file} cannot run: ${fault}`);
  }
  if (faults.length === 0) return { tools, plugins };
  const remedy =
    "The sandbox is offline. Add what is missing with `install` or an image, or take the entry out of the settings. `remove` takes out a whole file.";
  const lines = ["part of its configuration would have no effect.", ...faults.map((fault) => `  ${fault}`), remedy];
  throw new CaptureError("input", printable(lines.join("\n")));
}

function toolOf({ name }: Server, tool: string, listed: string): Scaffold["tools"][number] {
  return { name: serverToolName(name.replace(/_{2,}/g, "_"), tool), listed };
}

/** Programs join a server's name to a tool's name with different signs. */
function findListedTools(server: Server, offered: string[]): Scaffold["tools"] {
  const pattern = new RegExp(`^(?:mcp_+)?${server.prefix.replace(/[^A-Za-z\d]+/g, "[^A-Za-z\\d]+")}[_.]+(.+)$`);
  return offered.flatMap((listed) => {
    const tool = pattern.exec(listed)?.[1];
    return tool ? toolOf(server, tool, listed) : [];
  });
}

/** Returns the names of the server's tools, or why it does not start. */
async function tryServer(server: Server, port: number, sandbox: Sandbox): Promise<string[] | string> {
  const { name, command, cwd, env, variables } = server;
  if (command.length === 0) return "is reached by a URL, so the lock cannot fix what it would tell the model.";
  const over = new AbortController();
  const recorder = { participant: SUBJECT, signal: over.signal, emit: () => undefined };
  const inFolder = { name, command: ["bash", "-c", 'cd -- "$0" && exec "$@"', cwd, ...command] };
  try {
    const { tools } = await startMcpServer(inFolder, port, {
      sandbox,
      env: { ...OFFLINE, ...variables, ...env },
      recorder,
    });
    return tools.map((tool) => tool.name);
  } catch (error) {
    if (error instanceof McpStartError) return `does not start: ${excerpt(error.reason, 400)}`;
    throw error;
  } finally {
    over.abort();
  }
}

/** Returns why a hook cannot run, or null. Its failure for any other reason may be what it is meant to report. */
async function tryHook({ event, command: written, variables }: Hook, sandbox: Sandbox): Promise<string | null> {
  const command = fillVariables(written, variables);
  const { programs, scripts } = listNeeds(command);
  const [missing] = await findMissing(sandbox, programs, scripts);
  if (missing) return `the sandbox has no ${missing}, or cannot execute it.`;
  const input = { hook_event_name: event, cwd: variables.workspacePath, tool_input: {}, stop_hook_active: false };
  const result = await sandbox.exec({
    argv: ["bash", "-c", command],
    env: { ...OFFLINE, ...variables },
    stdin: JSON.stringify(input),
    seconds: HOOK_SECONDS,
    outputBytes: 16_384,
  });
  if (result.code === 126 || result.code === 127) return excerpt(describeExit(result), 400);
  return (
    NOT_FOUND.exec(result.stderr.toString())?.[0] ??
    (result.stderr.includes("ENOTCACHED") ? "npm would have to download a package." : null)
  );
}

/** What a hook calls, also in the branches that the sample input does not reach. */
function listNeeds(command: string): { programs: string[]; scripts: string[] } {
  const commands = GUARD.test(command) ? [] : listCommands(command, () => null).map(({ words }) => words);
  const changesFolder = commands.some(([name]) => name === "cd");
  const isKnown = (word: string): boolean => /^[\w./~][\w./+~-]*$/.test(word) && !command.includes(`${word}()`);
  const programs = commands.flatMap(([name = "", next = ""]) => (name === "xargs" ? [name, next] : name));
  const scripts = commands.flatMap(([name = "", next = ""]) => (INTERPRETER.test(name) ? next : []));
  return {
    programs: programs.filter((word) => isKnown(word) && !(changesFolder && /^[^/~].*\//.test(word))),
    scripts: scripts.filter((word) => isKnown(word) && !(changesFolder && /^[^/~]/.test(word))),
  };
}
