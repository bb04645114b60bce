// The decisions that a record stores about one run: its judges' votes and its checks' outcomes.

import { canonical } from "../base/hash.ts";
import { type Check, type CheckOutcome, withoutProofs } from "../format/check.ts";
import type { Judge } from "../format/measures.ts";
import type { Ballot } from "../format/votes.ts";
import type { StoredRecord } from "../record/record.ts";
import { graderOf, type Rubric } from "./rubric.ts";
import type { GradableRun } from "./runs.ts";

/**
 * Each decision is keyed by everything that it depends on, not by the lock that it was made under. So an amendment
 * reuses the decisions that it does not affect. If two decisions have the same key, the first decision counts.
 */
export class StoredGrades {
  readonly #ballots = new Map<string, Ballot>();
  readonly #outcomes = new Map<string, CheckOutcome>();

  static read(record: StoredRecord, gradable: GradableRun, rubrics: Rubric[]): StoredGrades {
    const stored = new StoredGrades();
    for (const log of gradable.logs) {
      const { rubric, judge, check } = graderOf(log.work, rubrics);
      const last = record.readLastEvent(log);
      if (rubric && judge && last?.type === "votes") stored.addBallot(rubric, judge, last);
      if (rubric && check && last?.type === "check") stored.addOutcome(rubric, check, last);
    }
    for (const answer of gradable.answers) {
      const { rubric, check } = graderOf({ ...answer, kind: "check" }, rubrics);
      if (rubric && check) stored.addOutcome(rubric, check, answer.outcome);
    }
    return stored;
  }

  ballotOf(rubric: Rubric, judge: Judge): Ballot | undefined {
    return this.#ballots.get(ballotKey(rubric, judge));
  }

  addBallot(rubric: Rubric, judge: Judge, ballot: Ballot): void {
    if (!this.ballotOf(rubric, judge)) this.#ballots.set(ballotKey(rubric, judge), ballot);
  }

  outcomeOf(rubric: Rubric, check: Check): CheckOutcome | undefined {
    return this.#outcomes.get(checkKey(rubric, check));
  }

  addOutcome(rubric: Rubric, check: Check, outcome: CheckOutcome): void {
    if (!this.outcomeOf(rubric, check)) this.#outcomes.set(checkKey(rubric, check), outcome);
  }
}

/** Checks with the same key share an outcome. A lock in a later format runs every check again. */
export function checkKey({ format }: Rubric, check: Check): string {
  return canonical({ format, check: withoutProofs(check) });
}

/** Judges with the same key share their answers to identical questions. */
export function judgeKey({ format, prompt }: Rubric, { model, structuredOutput }: Judge): string {
  const { name, id, api, url, settings, inlineReasoning } = model;
  return JSON.stringify([format, name, id, api, url, settings, inlineReasoning, structuredOutput, prompt]);
}

/** Judges with the same key share their votes. */
export function ballotKey(rubric: Rubric, judge: Judge): string {
  return `${rubric.materialKey} ${judge.context} ${judgeKey(rubric, judge)}`;
}
