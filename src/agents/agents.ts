// The agents by name: how each is pinned, installed and started.
import { PInspectError } from "../base/errors.ts";
import type { Model } from "../format/model.ts";
import type { AgentName, AgentSettings, Shell } from "../format/participant.ts";
import type { Mask, SideThreadMarker } from "../format/scaffold.ts";
import { checkChatModel, lockChatModel } from "../models/chat/chat.ts";
import type { Notify, ProgramFolder } from "../sandbox/types.ts";
import { SHELL, startBare } from "./bare.ts";
import { type Build, install, isPresent } from "./install.ts";
import { checkProgram, startProgram } from "./program.ts";
import { claudeCode } from "./programs/claude-code.ts";
import { codex } from "./programs/codex.ts";
import { command } from "./programs/command.ts";
import { geminiCli } from "./programs/gemini-cli.ts";
import { opencode } from "./programs/opencode.ts";
import type { Agent, AgentContext, Arch, Program, ProjectPaths, Setup } from "./types.ts";

const PROGRAMS: Record<AgentName, Program | null> = {
  bare: null,
  "claude-code": claudeCode,
  codex,
  "gemini-cli": geminiCli,
  opencode,
  command,
};

const EXACT_VERSION = /^\d+\.\d+\.\d+(-[\w.-]+)?$/;

/** Fills in what the experiment leaves to PInspect: a program's version and conduct, or the bare agent's shell tool. */
export function resolveAgent(settings: AgentSettings): AgentSettings & { shell: Shell | null } {
  const version = resolveVersion(settings);
  return { ...settings, ...PROGRAMS[settings.name]?.conduct, version, shell: settings.name === "bare" ? SHELL : null };
}

/** Adds the request fields that this agent sends to the model's settings, so that the lock records them. */
export function resolveModel(name: AgentName, model: Model): Model {
  if (name === "opencode" && model.provider === "google" && model.api === "openai-chat") {
    throw new PInspectError(
      "input",
      `Over openai-chat, opencode does not return the signatures that Gemini requires after a tool call. Remove models.${model.name}.api.`,
    );
  }
  return name === "bare" ? lockChatModel(model) : model;
}

/** Throws an input error if the agent cannot do what `setup` asks. Starts nothing. */
export function checkAgent(setup: Setup): void {
  const program = PROGRAMS[setup.agent.name];
  if (program) checkProgram(program, setup);
  else checkChatModel(setup.model);
}

export function getMasksAndMarkers(name: AgentName): { masks: Mask[]; sideThreadMarkers: SideThreadMarker[] } {
  return { masks: PROGRAMS[name]?.masks ?? [], sideThreadMarkers: PROGRAMS[name]?.sideThreadMarkers ?? [] };
}

/** Null for the bare agent. */
export function programOf(name: AgentName): Program | null {
  return PROGRAMS[name];
}

/** Null for an agent that reads no project files. */
export function projectPathsOf(name: AgentName): ProjectPaths | null {
  return PROGRAMS[name]?.project ?? null;
}

/** Returns a part of this tool result that the agent writes differently in each run, or null if none is known. */
export function findUnrepeatableText(name: AgentName, result: string): string | null {
  return PROGRAMS[name]?.unrepeatable?.exec(result)?.[0] ?? null;
}

/** The paths below the home that are the agent program's own. */
export function statePathsOf(name: AgentName): string[] {
  return PROGRAMS[name]?.state ?? [];
}

/** The program's folder for a Linux sandbox, fetched if need be; null for an agent that has none. */
export async function installAgent(agent: AgentSettings, arch: Arch, notify: Notify): Promise<ProgramFolder | null> {
  const build = resolveBuild(agent, arch);
  return build && install(build, notify);
}

/** Whether `installAgent` would have nothing to fetch. */
export function isInstalled(agent: AgentSettings, arch: Arch): boolean {
  const build = resolveBuild(agent, arch);
  return build === null || isPresent(build);
}

/** Makes the agent ready in its sandbox. No model call is made before the first turn. */
export async function startAgent(context: AgentContext): Promise<Agent> {
  checkAgent(context.setup);
  const program = PROGRAMS[context.setup.agent.name];
  return program ? startProgram(program, context) : startBare(context);
}

function resolveVersion({ name, version }: AgentSettings): string | null {
  const release = PROGRAMS[name]?.release;
  if (!release) return null;
  if (version !== null && !EXACT_VERSION.test(version)) {
    const remedy = `Give a version such as ${release.version}, or leave the version out.`;
    throw new PInspectError("input", `${JSON.stringify(version)} is not an exact version of ${name}. ${remedy}`);
  }
  return version ?? release.version;
}

function resolveBuild(agent: AgentSettings, arch: Arch): Build | null {
  const release = PROGRAMS[agent.name]?.release;
  const version = resolveVersion(agent);
  return release && version ? { name: agent.name, release, version, arch } : null;
}
