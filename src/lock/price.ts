// What a locked study costs at least and at most, before any run.
import { groupBy, sum } from "../base/values.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { earlyLooks, runsAfter } from "../format/looks.ts";
import type { Price } from "../format/model.ts";
import { armOn } from "../format/on-task.ts";
import { openingText } from "../format/participant.ts";
import { type PinnedBlock, SYSTEM } from "../format/scaffold.ts";
import { isFree } from "../models/cost.ts";
import { costLimitOf } from "../models/cost-limits.ts";
import { MESSAGE } from "../referee/scaffold.ts";
import { fewestTokens } from "../wire/tokens.ts";
import type { Block } from "../wire/types.ts";
import { firstSentText } from "./scaffold.ts";

/** Amounts are in US dollars, at the locked prices. */
export interface ArmPrice {
  arm: string;
  /** A lower bound on the tokens in the first requests of its runs, or with `looks`, of those up to the first look. */
  tokens: number;
  /** Those tokens at the subject's lowest input rate. Null if the subject has no price. */
  floor: number | null;
  /** What the limits allow for one attempt of every run. Null if a run has no limit that bounds its cost. */
  limit: number | null;
}

/** Amounts are in US dollars, at the locked prices. */
export interface StudyPrice {
  /** The sum of the arms' floors that are known. Null if none is. */
  floor: number | null;
  /** The floor leaves out the runs that an early stop could make unnecessary. */
  mayStopEarly: boolean;
  /** The lower of `budget` and `limit`, among those that cover every model. Null if neither does. */
  ceiling: number | null;
  ceilingFrom: "budget" | "limits" | null;
  /** The sum of the arms' limits, which does not cover judges. Null if an arm has none. */
  limit: number | null;
  budget: number | null;
  /** The models that have no price, including judges. */
  unpriced: string[];
  arms: ArmPrice[];
}

export function priceOf(design: Design): StudyPrice {
  const { budget, measures } = design;
  const arms = design.arms.map(armPricer(design));
  const judges = measures.items.length > 0 ? measures.judges.map(({ model }) => model) : [];
  const models = [...design.arms.flatMap(participantsOf).map(({ model }) => model), ...judges];
  const unpriced = [...new Set(models.filter(({ price }) => price === null).map(({ name }) => name))];
  const floors = arms.flatMap(({ floor }) => floor ?? []);
  const limit = sumIfKnown(arms.map((arm) => arm.limit));
  const byLimits = judges.every(({ price }) => price !== null && isFree(price)) ? limit : null;
  const byBudget = unpriced.length === 0 ? budget : null;
  const isByLimits = byLimits !== null && (byBudget === null || byLimits < byBudget);
  return {
    floor: floors.length > 0 ? sum(floors) : null,
    mayStopEarly: earlyLooks(design.analysis).length > 0,
    ceiling: isByLimits ? byLimits : byBudget,
    ceilingFrom: isByLimits ? "limits" : byBudget === null ? null : "budget",
    limit,
    budget,
    unpriced,
    arms,
  };
}

function armPricer(design: Design): (arm: Arm) => ArmPrice {
  const countTokens = tokenCounter(design);
  const [firstLook] = earlyLooks(design.analysis);
  const mayBeSkipped = firstLook === undefined ? new Set<string>() : runsAfter(design, firstLook);
  const runsByArm = groupBy(design.runs, ({ arm }) => arm);
  const tasks = new Map(design.tasks.map((task) => [task.id, task]));
  return (arm) => {
    const cells = [...groupBy(runsByArm.get(arm.id) ?? [], ({ task }) => task)].map(([task, runs]) => {
      const filled = armOn(arm, tasks.get(task ?? "") ?? null);
      const limit = costLimitOf(filled);
      const certain = runs.filter(({ id }) => !mayBeSkipped.has(id)).length;
      return { tokens: certain * countTokens(filled), limit: limit === null ? null : runs.length * limit };
    });
    const tokens = sum(cells.map((cell) => cell.tokens));
    const { price } = arm.subject.model;
    const floor = price && (tokens * lowestInputRate(price)) / 1e6;
    return { arm: arm.id, tokens, floor, limit: sumIfKnown(cells.map(({ limit }) => limit)) };
  };
}

/** Counts the captured first request with the task's own texts in it. What is masked may be empty, so it is left out. */
function tokenCounter({ scaffolds }: Design): (arm: Arm) => number {
  const known = new Map<PinnedBlock, number>();
  const count = (kind: string, text: string): number => fewestTokens([{ kind: kind as Block["kind"], text }]);
  return ({ subject }) => {
    const { opening = [], commands = [] } = scaffolds[subject.agent.scaffold] ?? {};
    const message = firstSentText([{ text: openingText(subject), newConversation: false }], commands);
    return sum(
      opening.map((block) => {
        const { kind, text } = block;
        if (text === MESSAGE) return count(kind, message);
        if (text === SYSTEM) return count(kind, subject.system ?? "");
        if (!known.has(block)) known.set(block, count(kind, text.replace(/\{\{[^{}]*\}\}/g, " ")));
        return known.get(block) ?? 0;
      }),
    );
  };
}

/** Any token may come from the provider's cache, and any tier may apply. */
function lowestInputRate(price: Price): number {
  const rates = [price, ...price.tiers].flatMap(({ input, cacheRead, cacheWrite, cacheWriteHour }) => {
    return [input, cacheRead, cacheWrite, cacheWriteHour];
  });
  return Math.min(...rates);
}

function sumIfKnown(amounts: (number | null)[]): number | null {
  return amounts.every((amount) => amount !== null) ? sum(amounts) : null;
}
