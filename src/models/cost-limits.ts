// The most that the locked limits let one attempt spend.
import { sum } from "../base/values.ts";
import { type Arm, participantsOf } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import type { Allowance } from "../format/participant.ts";
import { isFree } from "./cost.ts";

/**
 * Returns US dollars for all roles of the arm, or null if no limit bounds them. A token limit counts at the model's
 * highest rate. Limits are checked before each call, so the last call can pass this amount, and failed tries do not
 * count towards it.
 */
export function costLimitOf(arm: Arm): number | null {
  const participants = participantsOf(arm);
  const models = participants.map(({ model }) => model);
  const separately = sum(participants.map(({ limits, model }) => dollarsAllowed(limits, [model])));
  const most = Math.min(separately, dollarsAllowed(arm.total, models));
  return Number.isFinite(most) ? most : null;
}

function dollarsAllowed({ cost, tokens }: Allowance, models: Model[]): number {
  if (models.every(({ price }) => price !== null && isFree(price))) return 0;
  const byTokens = tokens === null ? Number.POSITIVE_INFINITY : (tokens * Math.max(...models.map(highestRate))) / 1e6;
  return Math.min(cost ?? Number.POSITIVE_INFINITY, byTokens);
}

function highestRate({ price }: Model): number {
  if (price === null) return Number.POSITIVE_INFINITY;
  const rates = [price, ...price.tiers].flatMap(({ input, output, cacheRead, cacheWrite, cacheWriteHour }) => {
    return [input, output, cacheRead, cacheWrite, cacheWriteHour];
  });
  return Math.max(...rates);
}
