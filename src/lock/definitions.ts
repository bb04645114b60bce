// Lists the hooks and MCP servers that the user's settings and plug-ins define, as a program's sandbox holds them.
import { posix } from "node:path";
import { listEnabledPlugins, parseSettings, readTexts, type Settings, settingAt } from "../agents/own-settings.ts";
import { describeExit } from "../agents/tool-runner.ts";
import type { Program, Setup } from "../agents/types.ts";
import { MIB } from "../base/units.ts";
import { isMap } from "../base/values.ts";
import { GATEWAY_URL } from "../models/connection.ts";
import { getSandboxFolders } from "../sandbox/places.ts";
import type { ExecResult, Sandbox } from "../sandbox/types.ts";
import { asFields, asList, asText } from "../wire/json.ts";

interface Source {
  /** The settings file, as a message names it. */
  file: string;
  /** What the program defines for the commands in that file. */
  variables: Record<string, string>;
}

export interface Hook extends Source {
  event: string;
  command: string;
}

export interface Server extends Source {
  name: string;
  /** The name with which the program starts the names of its tools. */
  prefix: string;
  /** Empty for a server that is reached by its URL. */
  command: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface Definitions {
  hooks: Hook[];
  servers: Server[];
  /** The folders of the loaded plug-ins, as prefixes of the paths of project files. */
  plugins: string[];
  /** A description of each settings file or enabled plug-in that does not load. */
  faults: string[];
}

interface SettingsFile extends Source {
  settings: Settings;
  plugin?: { name: string; path: string };
}

export async function listDefinitions(program: Program, setup: Setup, sandbox: Sandbox): Promise<Definitions> {
  const { definitions, plugins } = program;
  if (!definitions || !setup.agent.projectFiles) return { hooks: [], servers: [], plugins: [], faults: [] };
  const { workdir, home } = getSandboxFolders(setup.sandbox);
  const variables = { CLAUDE_PROJECT_DIR: workdir, GEMINI_PROJECT_DIR: workdir, workspacePath: workdir };
  const read = async (paths: string[]): Promise<SettingsFile[]> => {
    const texts = await readTexts(sandbox, setup, paths);
    return [...texts].map(([file, text]) => ({ file, variables, settings: parseSettings(file, text) }));
  };
  const own = await read(definitions.files);
  const settings = own.map((file) => file.settings);
  const { loaded, faults } = await findPlugins(
    program,
    { ...setup, plugins: listEnabledPlugins(program, settings) },
    sandbox,
  );
  if (
    definitions.validate &&
    (setup.home || own.some(({ file, settings }) => !file.startsWith("~/") || settings.hooks))
  ) {
    const { stdout } = await runScript(definitions.validate, [], { program, setup, sandbox });
    faults.push(...(stdout.toString().match(/.+/g) ?? []).map((line) => `The agent ignores invalid settings: ${line}`));
  }
  const files: SettingsFile[] = [];
  for (const plugin of loaded) {
    const { path } = plugin;
    const all = { ...variables, CLAUDE_PLUGIN_ROOT: path, PLUGIN_ROOT: path, extensionPath: path };
    const found = await read((plugins?.files ?? []).map((file) => `${path}/${file}`));
    files.push(...found.map((file) => ({ ...file, variables: all, plugin })));
  }
  files.push(...own);

  const valuesOf = (key: string | undefined): unknown[] =>
    settings.flatMap((one) => (key && settingAt(one, key)) ?? []);
  const [key, off] = definitions.hooksOff ?? [];
  const hooks = key && valuesOf(key).at(-1) === off ? [] : files.flatMap(hooksIn);
  const servers = new Map<string, Server | null>();
  for (const file of files) {
    // A plug-in's .mcp.json may hold the servers without a key around them.
    const isBare = file.plugin && file.file.endsWith("/.mcp.json");
    const written = file.settings[file.plugin ? "mcpServers" : definitions.servers] ?? (isBare && file.settings);
    for (const [name, fields] of Object.entries(asFields(written))) {
      const prefix = (file.plugin && plugins?.serverPrefix?.replace("{plugin}", () => file.plugin?.name ?? "")) ?? "";
      servers.set(prefix + name, readServer({ name, prefix: prefix + name, workdir }, asFields(fields), file));
    }
  }
  const disabled = valuesOf(definitions.serversOff);
  const folders = loaded.map(({ path }) =>
    path.startsWith(`${home}/`)
      ? `~${path.slice(home.length)}/`
      : `${posix.relative(workdir, path)}/`.replace(/^\/$/, ""),
  );
  const enabled = [...servers.values()].flatMap((one) => (one && !disabled.includes(one.name) ? one : []));
  return { hooks, servers: enabled, plugins: folders, faults };
}

async function findPlugins(
  program: Program,
  setup: Setup,
  sandbox: Sandbox,
): Promise<{ loaded: NonNullable<SettingsFile["plugin"]>[]; faults: string[] }> {
  const { plugins: enabled = [] } = setup;
  if (!program.plugins) return { loaded: [], faults: [] };
  const result = await runScript(program.plugins.list, enabled, { program, setup, sandbox });
  if (result.code !== 0) return { loaded: [], faults: [`A plug-in does not load (${describeExit(result)}).`] };
  const loaded = [...result.stdout.toString().matchAll(/^(.+)\t(\/.*)$/gm)].map(([, id = "", path = ""]) => ({
    id,
    path,
  }));
  const faults = enabled
    .filter((id) => !id.endsWith("@builtin") && !loaded.some((one) => one.id === id))
    .map(
      (id) => `The plug-in ${id} is switched on, but does not load. Its files must be in the workspace or in \`home\`.`,
    );
  return { loaded: loaded.map(({ id, path }) => ({ name: id.replace(/@.*/, ""), path })), faults };
}

/** Runs one of a program's scripts with the variables of its turns. */
function runScript(
  script: string,
  args: string[],
  { program, setup, sandbox }: { program: Program; setup: Setup; sandbox: Sandbox },
): Promise<ExecResult> {
  const { env = {} } = program.turn(setup, 1, "");
  return sandbox.exec({ argv: ["bash", "-c", script, "bash", ...args], env, outputBytes: MIB, seconds: 120 });
}

/** Claude Code, Codex and Gemini CLI write hooks in the same shape. */
function hooksIn({ file, variables, settings }: SettingsFile): Hook[] {
  return Object.entries(asFields(settings.hooks)).flatMap(([event, groups]) => {
    const hooks = asList(groups).flatMap((group) => asList(asFields(group).hooks).map(asFields));
    return hooks.flatMap(({ command, args }) => {
      if (typeof command !== "string") return [];
      const quoted = [command, ...asList(args)].map((word) => JSON.stringify(word)).join(" ");
      return { file, variables, event, command: args ? quoted : command };
    });
  });
}

/** Null for a server that is switched off, that is one of PInspect's own, or that this file only adjusts. */
function readServer(
  { name, prefix, workdir }: { name: string; prefix: string; workdir: string },
  fields: Settings,
  { file, variables, plugin }: SettingsFile,
): Server | null {
  const url = asText(fields.url ?? fields.httpUrl);
  const command = [fields.command ?? [], asList(fields.args)].flat().map(String);
  if (fields.enabled === false || url.startsWith(`${GATEWAY_URL}/`) || (url === "" && command.length === 0))
    return null;
  const written = fields.env ?? fields.environment;
  const env = Object.fromEntries(Object.entries(isMap(written) ? written : {}).map(([key, one]) => [key, String(one)]));
  const folder = fillVariables(asText(fields.cwd), variables);
  const cwd = folder === "" ? workdir : posix.resolve(plugin?.path ?? workdir, folder);
  return { name, prefix, file, variables, env, cwd, command: command.map((word) => fillVariables(word, variables)) };
}

export function fillVariables(text: string, variables: Record<string, string>): string {
  const known = new Map([...Object.entries(variables), ["/", "/"]]);
  return text.replace(/\$(?:\{([\w/]+)(?::-([^}]*))?\}|(\w+))/g, (whole, braced, otherwise, plain) => {
    return known.get(braced ?? plain) ?? otherwise ?? whole;
  });
}
