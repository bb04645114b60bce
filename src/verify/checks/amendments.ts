// Checks that each amendment follows from the previous lock, and only adds runs or changes the measures, analysis or
// budget.
import { canonical } from "../../base/hash.ts";
import { isMap } from "../../base/values.ts";
import { sourceDifferences } from "../../experiment/differences.ts";
import { type Design, participantsOf } from "../../format/design.ts";
import type { Lock } from "../../format/lock.ts";
import type { Evidence, Findings } from "../findings.ts";
import { EXTENSIBLE_FIELDS, findChangedFields, withoutGrowth } from "./growth.ts";

/** Lists the settings in which `source` differs from the lock's source although no amendment may change them. */
export function unamendableChanges(lock: Lock, source: Lock["source"]): string[] {
  const studied = new Set(lock.resolved.arms.flatMap(participantsOf).map(({ model }) => model.name));
  const fixedPart = ({
    measures: _measures,
    analysis: _analysis,
    budget: _budget,
    ...rest
  }: Lock["source"]): object => {
    // A lock's source has no schema, so a forged lock may have anything here.
    const models = Object.entries(rest.models ?? {}).filter(([name, model]) => studied.has(name) && isMap(model));
    // `context` and `structured_output` only affect judges, so they may change.
    const fixed = models.map(([name, { context: _context, structured_output: _structured, ...model }]) => [
      name,
      model,
    ]);
    return withoutGrowth({ ...rest, models: Object.fromEntries(fixed) }, lock.source);
  };
  return sourceDifferences(fixedPart(lock.source), fixedPart(source));
}

/**
 * Describes a forbidden change of the budget. It may rise, but may not be added or removed, because having a budget
 * decides what a run must report.
 */
export function budgetChange(before: number | null, after: number | null): string[] {
  if (before === after || (before !== null && after !== null && after > before)) return [];
  return [`budget: was ${before ?? "none"}, now ${after ?? "none"}, but it may only be raised`];
}

export function* checkAmendments({ ledger, record }: Evidence): Findings {
  if (!record) return;
  const [original] = record.locks;
  if (original.lock.amends !== null) {
    yield {
      code: "amendment",
      message: "The record's own lock is an amendment, but the lock that it amends is not here.",
    };
  }
  const known = new Set([original.fingerprint]);
  let parent = original.fingerprint;
  let before = original.lock;
  const planned = new Set(before.resolved.runs.map(({ id }) => id));
  const everPlanned = new Set(record.runs.map(({ id }) => id));
  let seal: string | null = null;
  for (const { event, hash } of ledger.links) {
    if (event.type === "amend") {
      const lock = record.allLocks.find(({ fingerprint }) => fingerprint === event.lock)?.lock;
      for (const fault of lock ? findAmendmentFaults(lock, original.lock, { parent, seal, lock: before }) : []) {
        yield { code: "amendment", message: `Amendment ${event.lock} ${fault}.` };
      }
      parent = event.lock;
      before = lock ?? before;
      for (const { id } of before.resolved.runs) planned.add(id);
      known.add(parent);
    }
    if (event.type === "start" && event.work.kind !== "attempt" && !known.has(event.work.lock)) {
      yield { code: "amendment", message: `${event.log} uses a lock that was not yet in the record.` };
    }
    if (event.type === "start" && everPlanned.has(event.work.run) && !planned.has(event.work.run)) {
      yield { code: "amendment", message: `${event.log} was started before the amendment that plans its run.` };
    }
    seal = event.type === "seal" ? hash : null;
  }
}

/** The state of the record just before an amendment. `seal` is null unless the previous ledger entry is a seal. */
interface PreviousState {
  parent: string;
  seal: string | null;
  lock: Lock;
}

function* findAmendmentFaults(lock: Lock, original: Lock, previous: PreviousState): Iterable<string> {
  const { amends, source, resolved } = lock;
  if (amends?.parent !== previous.parent) yield `does not name the lock before it, ${previous.parent}, as its parent`;
  if (amends?.seal !== previous.seal) yield "does not name the seal that directly precedes it in the ledger";
  if (!amends?.reason.trim()) yield "gives no reason";
  const changes = new Set([original, previous.lock].flatMap((earlier) => unamendableChanges(earlier, source)));
  for (const change of changes) yield `changes more than the measures: ${change}`;
  const { measures: _measures, analysis: _analysis, budget, ...fixed } = resolved;
  for (const change of budgetChange(previous.lock.resolved.budget, budget)) yield `changes the locked ${change}`;
  if (budget !== (source.budget ?? null)) yield "changes the locked budget to a value that differs from its source";
  for (const [key, value] of Object.entries(fixed)) {
    if (EXTENSIBLE_FIELDS.includes(key)) continue;
    if (canonical(value) !== canonical(original.resolved[key as keyof Design])) yield `changes the locked ${key}`;
  }
  for (const part of findChangedFields(previous.lock.resolved, resolved)) yield `changes the locked ${part}`;

  const studied = new Set(resolved.arms.flatMap(participantsOf).map(({ model }) => model.family));
  for (const { model, related } of resolved.measures.judges) {
    if (studied.has(model.family) && !related)
      yield `treats ${model.name} as a neutral judge, but its family is under study`;
  }
}
