// Converts what format 2 stored to the shapes of format 3.

import { upgradeCheckEvent, upgradeChecks } from "./checks.ts";
import type { Stored, Upgrades } from "./types.ts";

/** The folders that format 2 took for installed packages and caches, as patterns of a `.gitignore`. */
const IGNORED = ["node_modules", "site-packages", ".venv", "venv", ".tox", "__pycache__", ".*_cache"];

function withReasoningTags(owner: Stored): Stored {
  return owner && { ...owner, model: { ...owner.model, inlineReasoning: "tagged" } };
}

/** Format 2 held a call only to the `type` and the `enum` of each required argument. */
function withAcceptedInput(tool: Stored): Stored {
  const required = [tool.input.required].filter(Array.isArray).flat().map(String);
  const properties = required.map((key) => {
    const { type, enum: choices } = Object(Object(tool.input.properties)[key]);
    const byType = type !== undefined && { type: [type].flat().map(String) };
    return [key, { ...byType, ...(choices !== undefined && { enum: Array.isArray(choices) ? choices : [] }) }];
  });
  const acceptedInput = { required, properties: Object.fromEntries(properties) };
  return tool.name === "end_run" ? tool : { ...tool, acceptedInput };
}

function upgradeParticipant(participant: Stored): Stored {
  return participant && { ...withReasoningTags(participant), tools: participant.tools.map(withAcceptedInput) };
}

export const FORMAT_2_UPGRADES: Upgrades = {
  design: ({ reservesGrading: _, ...design }) =>
    upgradeChecks({
      ...design,
      arms: design.arms.map((arm: Stored) => ({
        ...arm,
        subject: upgradeParticipant(arm.subject),
        partners: arm.partners.map((one: Stored) => ({ ...one, participant: upgradeParticipant(one.participant) })),
      })),
      measures: { ...design.measures, ignore: IGNORED, judges: design.measures.judges.map(withReasoningTags) },
    }),
  event: (event) => (event.type === "check" ? upgradeCheckEvent(event) : event),
  tally: (tally) => tally,
};
