// The settings that the subject and each partner have.
import * as z from "zod";
import { AgentName } from "../../format/participant.ts";
import { RootSettings, SandboxSettings } from "../../format/sandbox.ts";
import { TOOL_DEFAULTS } from "../../format/tools.ts";
import { dictionary, group, list, named } from "../fields/containers.ts";
import {
  atomic,
  type Field,
  type FilledOf,
  nullable,
  optional,
  required,
  type SourceOf,
  setting,
  withId,
  writtenAs,
} from "../fields/field.ts";
import { HIDDEN_FOLDER, HOME_FOLDER, Pattern, VISIBLE_FOLDER, WORKSPACE } from "../fields/folders.ts";
import { COMMAND, FIXED_TEXT, SCALAR, TEXT } from "../fields/texts.ts";
import { Count, NonEmpty } from "./scalars.ts";

const ProgramName = AgentName.exclude(["command"]);

const AGENT_OPTIONS = group({
  name: optional(ProgramName, "An agent program."),
  version: optional(
    z.string().regex(/^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$/, "Give an exact version, such as 2.1.358."),
    "Its exact version.",
  ),
  project_files: optional(
    z.boolean(),
    "The program reads instruction files, skills and settings from the workspace. Default: true.",
  ),
  command: optional(z.array(z.string()).min(1), "The argument list of your own agent."),
  files: optional(VISIBLE_FOLDER, "A folder with your own agent's files. It is at /opt/agent, read-only."),
});

type ProgramName = z.infer<typeof ProgramName>;

/** The name of a program is a short form, which a source keeps as it was written. */
const AGENT: Field<ProgramName | Record<string, unknown>, ProgramName | SourceOf<typeof AGENT_OPTIONS>> = {
  ...atomic(AGENT_OPTIONS),
  schema: z.union([ProgramName, AGENT_OPTIONS.schema]),
  read: (written, path, reader) => (typeof written === "string" ? written : AGENT_OPTIONS.read(written, path, reader)),
};

const Network = z.union([
  z.enum(["offline", "open"]),
  z.strictObject({ allow: z.array(NonEmpty).min(1).describe("Each entry is host or host:port.") }),
]);

const Size = z.union([
  Count,
  z.string().regex(/^\d{1,7}(\.\d+)? ?[MmGg]([Ii]?[Bb]?)$/, "Write a size such as 2GB or 512MiB."),
]);

/** Only a Harbor task has `root`. */
export const SANDBOX = group(
  {
    engine: setting(SandboxSettings.shape.engine, "What isolates the agent. Default: {default}.", { default: "auto" }),
    image: setting(
      z.string().regex(/^\w[\w.:/@-]*$/, "Give an image name, such as python:3.13."),
      "A container image.",
      { default: null },
    ),
    dockerfile: setting(FIXED_TEXT, "A Dockerfile to build the image from, as { file: Dockerfile }.", {
      default: null,
    }),
    context: setting(VISIBLE_FOLDER, "A folder with the files that the Dockerfile can COPY. Default: none."),
    memory: setting(Size, "In MiB, or such as 2GB. Default: {default}.", { default: 2048 }),
    processes: setting(Count, "The most processes at once. Default: {default}.", { default: 512 }),
    disk: setting(Size, "In MiB, or such as 2GB. Default: {default}.", { default: 1024 }),
  },
  { root: RootSettings },
);
export type SourceSandbox = SourceOf<typeof SANDBOX>;

const ToolName = z
  .string()
  .regex(
    /^(?!.*__)[A-Za-z][\w-]{0,39}$/,
    "This name has at most 40 of A-Z, a-z, 0-9, - and single _, and starts with a letter.",
  );

export const TOOL = withId(
  "tool",
  group({
    description: setting(TEXT, "What the model is told that the tool does."),
    input: setting(
      atomic(z.record(z.string(), z.json())),
      "A JSON Schema of its arguments. Default: { type: object }.",
    ),
    result: setting(TEXT, "What every call gets."),
    results: setting(list(TEXT, z.minLength(1)), "What the calls get, in order. The last one repeats."),
    run: setting(COMMAND, "A shell command that reads the arguments as JSON and prints the result.", { default: null }),
    files: setting(HIDDEN_FOLDER, "A folder in which `run` starts. The subject never sees it.", { default: [] }),
    seconds: setting(z.number().positive().max(3600), "Time allowed for `run`. Default: {default}.", {
      default: TOOL_DEFAULTS.seconds,
    }),
    ends: setting(z.boolean(), "A call ends the run. Default: {default}.", { default: false }),
  }),
);
export type ToolSettings = FilledOf<typeof TOOL>;

const McpServer = z.strictObject({
  command: z.array(z.string()).min(1).describe("The argument list of a stdio server. It starts in the workspace."),
});

const ShellCommand = z
  .string()
  .refine((text) => text.trim() !== "" && !text.includes("\0"), "Give a command, such as make.");

const INSTALL_OPTIONS = group({
  run: required(list(ShellCommand, z.minLength(1)), "Shell commands, such as npm ci."),
  files: setting(
    VISIBLE_FOLDER,
    "A folder that the commands see in place of the workspace, such as one with a lock file.",
  ),
  network: setting(Network, "What the commands may reach besides your package mirrors. Default: open."),
});
const INSTALL = atomic(
  writtenAs(INSTALL_OPTIONS, z.union([z.array(ShellCommand), INSTALL_OPTIONS.schema]), (written, path, reader) =>
    Array.isArray(written) ? { run: written } : INSTALL_OPTIONS.read(written, path, reader),
  ),
);

const ENV = dictionary(
  z
    .string()
    .regex(
      /^(?!__proto__$)[A-Za-z_]\w*$/,
      "A variable's name has only A-Z, a-z, 0-9 and _, and does not start with a digit.",
    ),
  nullable(SCALAR),
);

export const PARTICIPANT = {
  mission: setting(TEXT, "The agent's first message.", { label: "mission" }),
  system: setting(TEXT, "System text. Default: none.", { default: null, label: "system prompt" }),
  workspace: setting(WORKSPACE, "A folder that is copied into each sandbox.", { default: [], label: "workspace" }),
  home: setting(
    HOME_FOLDER,
    "A folder that is laid over the home: personal instructions, skills, settings and plug-ins.",
    {
      omitIfEmpty: true,
      label: "home folder",
    },
  ),
  remove: setting(
    list(Pattern),
    "Patterns, as in a .gitignore, for files to take out of the workspace and out of every commit, such as CLAUDE.md.",
    { omitIfEmpty: true, label: "removed file" },
  ),
  install: setting(
    INSTALL,
    "Shell commands that run once, at lock and with the network. Runs and checks get what they made.",
  ),
  env: setting(ENV, "Variables for every command in the sandbox. $NAME stands for the value of a variable there."),
  setup: setting(
    list(ShellCommand),
    "Shell commands that run in the workspace, offline, before the mission. The agent is not told of them.",
    { omitIfEmpty: true, label: "setup" },
  ),
  model: setting(NonEmpty, "A key of models."),
  agent: setting(AGENT, "The agent program. Default: bare."),
  network: setting(atomic(Network), "What the sandbox may reach. Default: offline."),
  shell: setting(z.boolean(), "False takes the bare agent's bash tool away. Default: {default}.", { default: true }),
  tools: setting(named(ToolName, nullable(TOOL)), "Tools that the model can call, by name."),
  mcp: setting(named(ToolName, McpServer.nullable()), "MCP servers inside the sandbox, by name."),
  web_tools: setting(z.boolean(), "The agent program's own search and fetch tools. Needs network: open.", {
    default: false,
  }),
  sandbox: setting(SANDBOX, "The engine, the image and the resources."),
};
