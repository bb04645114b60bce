// Describes who takes part in an attempt, and what the attempt records of their workspaces.

import type { ParticipantHandle } from "../agents/participant.ts";
import type { Setup } from "../agents/types.ts";
import type { KeepBlob } from "../base/files.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import type { Participant } from "../format/participant.ts";
import { scaffoldOf } from "../referee/referee.ts";

/** A participant whose sandbox, agent and model are resolved. Its scaffold may not have been captured yet. */
export type ResolvedParticipant = Omit<Participant, "agent"> & Pick<Setup, "agent">;

export interface AttemptPlan {
  /** The subject comes first. */
  participants: ResolvedParticipant[];
  /** Stores the files of the workspaces. Without it, the attempt records no workspaces. */
  keepBlob?: KeepBlob;
  /** The subject's workspace is recorded after each of this many turns, as well as at the end. */
  recordedTurns?: number;
  /** The subject's messages that its program is to run as commands. */
  commands?: string[] | undefined;
  /** Returns the paths in the subject's sandbox that must be removed before it starts a new conversation. */
  savedSessions(subject: ParticipantHandle): Promise<string[]>;
  /** This is called after the last turn, while the sandboxes are still running. */
  afterLastTurn?(subject: ParticipantHandle): Promise<void>;
}

export const EVERY_TURN = Number.POSITIVE_INFINITY;

/** Plans an attempt of a locked arm. The arm must already have its task's values. */
export function planAttempt(design: Design, arm: Arm, keepBlob: KeepBlob): AttemptPlan {
  const { items, checks } = design.measures;
  const measuresTurns = [...items, ...checks].some(({ turn }) => typeof turn === "number");
  // The subject's first draft, before any partner has commented on it, is graded separately.
  const draftTurns = arm.partners.length > 0 ? 1 : 0;
  return {
    participants: participantsOf(arm),
    keepBlob,
    recordedTurns: measuresTurns || arm.subject.messages.length > 0 ? EVERY_TURN : draftTurns,
    commands: design.scaffolds[arm.subject.agent.scaffold]?.commands?.map(({ typed }) => typed),
    savedSessions: async () => scaffoldOf(design, arm.subject).sessions ?? [],
  };
}
