import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { Sha256 } from "../base/hash.ts";
import { Message } from "./conversation.ts";
import { Model } from "./model.ts";
import { Name } from "./names.ts";
import { LockedSandbox, Network } from "./sandbox.ts";
import { McpServer, Tool } from "./tools.ts";

export const AgentName = z.enum(["bare", "claude-code", "codex", "gemini-cli", "opencode", "command"]);
export type AgentName = z.infer<typeof AgentName>;

/** Limits on what may be used. Null means no limit, and `cost` is in US dollars. */
export const Allowance = z.object({
  steps: z.int().nullable(),
  minutes: z.number().nullable(),
  tokens: z.int().nullable(),
  cost: z.number().nullable(),
});
export type Allowance = z.infer<typeof Allowance>;

export const Limits = Allowance.extend({ turns: z.int() });
export type Limits = z.infer<typeof Limits>;

export const Ending = z.object({
  rule: z.enum(["tool", "marker", "reply", "none"]),
  /** This text follows the mission after a blank line. Null adds nothing. */
  instruction: z.string().nullable(),
  marker: z.string(),
  continue: z.string(),
});
export type Ending = z.infer<typeof Ending>;

export const AgentSettings = z.object({
  name: AgentName,
  /** The agent program's version. Null if the experiment uses the default, and for `bare` and `command`. */
  version: z.string().nullable(),
  /** The argument list of a user's own agent. */
  command: z.array(z.string()).nullable(),
  /** The read-only files that a user's own agent has at /opt/agent. */
  files: z.array(FileEntry),
  /** The program reads instruction files, skills and settings from the workspace. False for `bare` and `command`. */
  projectFiles: z.boolean(),
  /** Even with project files off, Codex and opencode find skills, and opencode finds a subfolder's instructions. */
  readsSomeProjectFiles: z.literal(true).optional(),
  /**
   * The program finishes its turn after the end tool, so that its stop hooks run. It starts a hook's message with one
   * of `hookOpenings`, and none of its own prompts. Without this, the run ends at the end tool.
   */
  closing: z.object({ hookOpenings: z.array(z.string()) }).optional(),
  /** A finished turn ends once each background command has been idle this long. A server is one that listens on a port. */
  background: z.object({ serverSeconds: z.number(), otherSeconds: z.number() }).optional(),
  /** `lock` lets the program run a message such as `/fix 12` as a command. */
  runsCommands: z.literal(true).optional(),
  /** The user's files in the home are merged with the program's settings, and return in each new conversation. */
  keepsHome: z.literal(true).optional(),
});
export type AgentSettings = z.infer<typeof AgentSettings>;

/** The bare agent's shell tool. The notices are the only texts that the agent adds to a command's output. */
export const Shell = z.object({
  description: z.string(),
  seconds: z.number(),
  outputBytes: z.int(),
  notices: z.object({
    exit: z.string(),
    timeout: z.string(),
    truncated: z.string(),
    badArguments: z.string(),
    unknownTool: z.string(),
  }),
});
export type Shell = z.infer<typeof Shell>;

const LockedAgent = AgentSettings.extend({
  /** A key of the design's `scaffolds`. */
  scaffold: Sha256,
  shell: Shell.nullable(),
});

/** Commands that run once, with the network. What they make lies under the workspace and the home of each sandbox. */
export const Install = z.object({
  run: z.array(z.string()),
  /** What the commands see as the workspace. If this is absent, they see the participant's workspace. */
  files: z.array(FileEntry).optional(),
  network: Network,
  /** Identifies what the commands made. With tasks, the subject's hashes are in the arm's `taskInstalls` instead. */
  sha256: Sha256.optional(),
});
export type Install = z.infer<typeof Install>;

/** The subject, or a partner that has a model. */
export const Participant = z.object({
  /** `subject`, or the partner's name. */
  name: Name,
  mission: z.string(),
  /** A partner has none. */
  messages: z.array(Message),
  system: z.string().nullable(),
  /** A file named `.git` in this listing represents a repository. */
  workspace: z.array(FileEntry),
  /** Files that are laid over the home before `setup`. It is absent if there are none. */
  home: z.array(FileEntry).optional(),
  /** Patterns for paths that are taken out of the workspace and out of its commits. It is absent if there are none. */
  remove: z.array(z.string()).optional(),
  install: Install.optional(),
  /** Variables for every command, as they were written. It is absent if there are none. */
  env: z.record(z.string(), z.string()).optional(),
  /** Bash commands that run in the workspace before the first turn. It is absent if there are none. */
  setup: z.array(z.string()).optional(),
  model: Model,
  agent: LockedAgent,
  /** False takes the bare agent's shell tool away. */
  shell: z.boolean(),
  /** Under the ending rule `tool`, the end tool is the last. */
  tools: z.array(Tool),
  mcp: z.array(McpServer),
  network: Network,
  webTools: z.boolean(),
  /** A partner's rule is `marker` if it may end the run, and else `none`. */
  ending: Ending,
  limits: Limits,
  sandbox: LockedSandbox,
});
export type Participant = z.infer<typeof Participant>;

export const Partner = z.object({
  name: Name,
  rounds: z.int(),
  /** Exactly one of `say` and `participant` is null. */
  say: z.string().nullable(),
  participant: Participant.nullable(),
  receive: z.string(),
  deliver: z.string(),
  files: z.array(z.string()),
});
export type Partner = z.infer<typeof Partner>;

/** The subject's first message. */
export function openingText({ mission, ending }: Pick<Participant, "mission" | "ending">): string {
  return ending.instruction === null ? mission : `${mission}\n\n${ending.instruction}`;
}

/** The deviation that a record notes when an install has made something other than what was locked. */
export function describeOtherDependencies(used: string, locked: string): string {
  return `dependencies ${used}, where the lock has ${locked}`;
}
