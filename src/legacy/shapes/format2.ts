// Converts what format 2 stored to the shapes of format 3.

import { upgradeCheckEvent, upgradeChecks } from "./checks.ts";
import type { Stored, Upgrades } from "./types.ts";

/** The folders that format 2 took for installed packages and caches, as patterns of a `.gitignore`. */
const IGNORED = ["node_modules", "site-packages", ".venv", "venv", ".tox", "__pycache__", ".*_cache"];

function withReasoningTags(owner: Stored): Stored {
  return owner && { ...owner, model: { ...owner.model, inlineReasoning: "tagged" } };
}

export const FORMAT_2_UPGRADES: Upgrades = {
  design: ({ reservesGrading: _, ...design }) =>
    upgradeChecks({
      ...design,
      arms: design.arms.map((arm: Stored) => ({
        ...arm,
        subject: withReasoningTags(arm.subject),
        partners: arm.partners.map((one: Stored) => ({ ...one, participant: withReasoningTags(one.participant) })),
      })),
      measures: { ...design.measures, ignore: IGNORED, judges: design.measures.judges.map(withReasoningTags) },
    }),
  event: (event) => (event.type === "check" ? upgradeCheckEvent(event) : event),
  tally: (tally) => tally,
};
