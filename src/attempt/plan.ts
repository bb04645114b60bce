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
  /** Null if the attempt records no workspaces. Otherwise, it always records them at its start and at its end. */
  workspaces: { keepBlob: KeepBlob; afterFirstTurn: boolean; afterEveryTurn: boolean } | null;
  /** Returns the paths in the subject's sandbox that must be removed before it starts a new conversation. */
  savedSessions(subject: ParticipantHandle): Promise<string[]>;
  /** Is called when the turns are over, while the sandboxes are still running. */
  afterLastTurn?(subject: ParticipantHandle): Promise<void>;
}

/** Plans an attempt of a locked arm. The arm must already have its task's values. */
export function planAttempt(design: Design, arm: Arm, keepBlob: KeepBlob): AttemptPlan {
  const { items, checks } = design.measures;
  const measuresTurns = [...items, ...checks].some(({ turn }) => typeof turn === "number");
  return {
    participants: participantsOf(arm),
    workspaces: {
      keepBlob,
      // The subject's draft, before any partner has commented on it, is graded separately.
      afterFirstTurn: arm.partners.length > 0,
      afterEveryTurn: measuresTurns || arm.subject.messages.length > 0,
    },
    savedSessions: async () => scaffoldOf(design, arm.subject).sessions ?? [],
  };
}
