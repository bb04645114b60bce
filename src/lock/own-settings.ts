// Finds out, in the sandbox of a capture, what the user's own settings and instruction files give an agent program.
import { programOf } from "../agents/agents.ts";
import type { ResolvedParticipant } from "../attempt/plan.ts";
import type { Scaffold } from "../format/scaffold.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { noteMissingPrograms } from "./missing-programs.ts";
import { findProjectFiles } from "./project-files.ts";
import type { CapturedCall } from "./scaffold.ts";
import type { LockContext } from "./scripted-attempt.ts";
import { type Configured, tryDefinitions } from "./try-definitions.ts";

export interface Inspection extends Pick<Configured, "tools"> {
  projectFiles: Scaffold["projectFiles"];
  notes: string[];
}

/** Throws a `CaptureError` if a hook, an MCP server or a plug-in cannot start. */
export async function inspectSettings(
  participant: ResolvedParticipant,
  sandbox: Sandbox,
  calls: CapturedCall[],
  { streamBlob }: LockContext,
): Promise<Inspection> {
  const program = programOf(participant.agent.name);
  if (!program) return { tools: [], projectFiles: [], notes: [] };
  const blocks = calls[0]?.request.blocks;
  const offered = blocks?.flatMap(({ kind, name }) => (kind === "tool" ? (name ?? []) : [])) ?? null;
  const { tools, plugins } = await tryDefinitions({ program, setup: participant, sandbox }, offered);
  const projectFiles = findProjectFiles(participant, { opening: blocks ?? [], plugins }, streamBlob);
  return { tools, projectFiles, notes: await noteMissingPrograms(projectFiles, sandbox) };
}
