import type { PlannedParticipant } from "../format/design.ts";
import type { Api } from "../format/model.ts";
import type { AgentSettings, Shell } from "../format/participant.ts";
import type { LockedSandbox } from "../format/sandbox.ts";
import type { Mask, SideThreadMarker } from "../format/scaffold.ts";
import type { GatewayHooks } from "../gateway/hooks.ts";
import type { Toolbox } from "../gateway/mcp/endpoint.ts";
import type { Post } from "../models/chat/client.ts";
import type { BackgroundWait } from "../sandbox/guest/protocol.ts";
import type { Command, Sandbox } from "../sandbox/types.ts";

/** What an agent needs to know of its participant. */
export type Setup = Pick<PlannedParticipant, "system" | "shell" | "model" | "webTools" | "tools" | "mcp"> & {
  agent: AgentSettings & { shell: Shell | null };
  workspace?: PlannedParticipant["workspace"];
  home?: PlannedParticipant["home"];
  messages?: PlannedParticipant["messages"];
  sandbox?: Pick<LockedSandbox, "root">;
  /** The messages that the program is to run as commands. It passes any other on as text. */
  commands?: string[] | undefined;
  /** The ids of the plug-ins that the user's settings switch on. */
  plugins?: string[];
};

export interface AgentContext {
  /** In a fork, an agent on the host sends what the prefix holds, and records what came out differently. */
  hooks?: Pick<GatewayHooks, "recorder" | "replay">;
  setup: Setup;
  sandbox: Sandbox;
  /** The gateway, for an agent on the host. */
  post: Post;
  /** For an agent on the host. */
  toolbox: Toolbox;
  /** Variables that every command in the sandbox gets. */
  env: Record<string, string>;
}

/** How a turn ended. What the model said is read from the recorded replies, never from here. */
export interface TurnOutcome {
  ok: boolean;
  /** The exit status and the last error output, when not `ok`. */
  detail: string;
  /** The agent program itself was killed for the sandbox's lack of memory. */
  outOfMemory?: boolean;
}

export interface Agent {
  /** Sends one message and settles when the agent next waits, or soon after `signal` aborts. */
  turn(text: string, signal: AbortSignal): Promise<TurnOutcome>;
  /** Makes the next turn the first of a conversation. `sessions` are paths in the sandbox that hold the last one. */
  newConversation(sessions: string[]): Promise<void>;
}

export type Arch = LockedSandbox["arch"];

/** An agent program on npm. */
export interface Release {
  /** The version that is tested, and used where the experiment names none. */
  version: string;
  /** The one package that holds the whole program for Linux, as `name@version`. */
  package(version: string, arch: Arch): string;
  /** The folder of that package that becomes the program's folder. */
  folder?(arch: Arch): string;
  /** A package with what the program would otherwise download in the sandbox. It becomes the subfolder `extra`. */
  extra?(arch: Arch): string;
  /** The file in the program's folder that a turn starts. */
  entry: string;
}

export interface ProjectPaths {
  /** The program's own folder at the top of a project. */
  folder: string;
  /** Instruction files, skills and sub-agents. */
  texts: RegExp;
  /** The same kinds of files below the home. */
  personal: RegExp;
  /** Settings, which may start hooks and MCP servers. */
  settings: RegExp;
  /** The program has no option that stops it from reading these files. */
  always?: boolean;
}

/** How the user's settings in the home are merged with PInspect's, by dotted key. Any other conflict is refused. */
export interface MergeRules {
  /** The experiment decides these, or they mean nothing in a sandbox, so PInspect's value replaces the user's. */
  overridden?: string[];
  /** These are refused although PInspect sets no value of its own. */
  forbidden?: string[];
  /** PInspect's text follows the user's. */
  joined?: string[];
}

/** Where the user defines hooks and MCP servers. */
export interface Definitions {
  /** Settings files, each overriding those before it. A path in the home starts with `~/`. */
  files: string[];
  /** The key of the servers. */
  servers: string;
  /** The key of a list of servers that are switched off. */
  serversOff?: string;
  /** The key and the value that switch all hooks off. */
  hooksOff?: [string, boolean];
  /** A Bash script that prints a line for each settings file that the program would ignore. */
  validate?: string;
  /** If requests do not list the tools of the user's servers, the prefix with which a script calls them. */
  unlisted?: string;
}

/** The scripts are Bash, and get the ids of the enabled plug-ins as their arguments. */
export interface Plugins {
  /** The key of the settings that switches plug-ins on. */
  key?: string;
  /** Makes local plug-ins ready before the first turn. */
  install?: string;
  /** Prints the id, a tab and the folder of each plug-in that loads. It may instead fail with the reason. */
  list: string;
  /** The files in a plug-in's folder that define hooks and MCP servers. */
  files: string[];
  /** What the program puts before the name of a plug-in's server. */
  serverPrefix?: string;
}

/** All that PInspect knows of one agent program. */
export interface Program {
  /** Where it comes from; null for a program that is already in the sandbox. */
  release: Release | null;
  /** The model settings that it can pass on, each as a request field's path with dots; null for any. */
  settings(api: Api): string[] | null;
  /** Which paths of a workspace it reads by itself when project files are on. */
  project?: ProjectPaths;
  definitions?: Definitions;
  plugins?: Plugins;
  personal?: MergeRules;
  /** What a new lock records of how it is run. */
  conduct?: Pick<AgentSettings, "closing" | "background" | "runsCommands" | "keepsHome">;
  /** How its output shows that it only waits for background commands. Absent if it never waits for them. */
  waiting?: Pick<BackgroundWait, "resting" | "working" | "output">;
  /** Files to write below the home, by relative path. */
  files(setup: Setup): Record<string, string>;
  /** Symbolic links to make there too, each with its target. */
  links?(setup: Setup): Record<string, string>;
  /** Where below the home it keeps its own settings, logs and caches. These are not kept as the subject's. */
  state?: string[];
  /** Where outside the home it keeps parts of a conversation, as patterns for the shell. */
  temporary?: string[];
  /** The command for one turn; the first of each conversation is number 1. */
  turn(setup: Setup, number: number, text: string, session?: string): Pick<Command, "argv" | "env" | "stdin">;
  /**
   * Finds the conversation's id in the first turn's output, so that later turns can resume it. Resuming the "latest
   * conversation" would be wrong, because the subject may have started another conversation.
   */
  session?: RegExp;
  /** Finds the cause of a failure in a turn's output, which may hold much else. */
  errorPattern?: RegExp;
  /** Finds text in a tool result that changes in every run, and that a fork can therefore match only by chance. */
  unrepeatable?: RegExp;
  masks: Mask[];
  sideThreadMarkers: SideThreadMarker[];
}
