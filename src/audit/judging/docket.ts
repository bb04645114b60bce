// All that is to be graded of one run, and all that has been. Grading, its readers and `verify` share it.
import { canonical, sha256 } from "../../base/hash.ts";
import type { Check, Item, Judge, Measures } from "../../experiment/design.ts";
import type { Work } from "../../record/entries.ts";
import type { Event, EventOf } from "../../record/events.ts";
import type { LogState } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import { requestReader } from "../../record/requests.ts";
import { type AttemptState, counts, type RunState } from "../../record/runs.ts";
import { wireOf } from "../../wire/wires.ts";
import { type Blind, blindFor } from "./blind.ts";
import { type Hearing, hear } from "./hearing.ts";
import { passagesIn, viewsOf } from "./passages.ts";
import type { Passage, View } from "./types.ts";

/** The measures of one lock, ready to be applied. */
export interface Rubric extends Measures {
  fingerprint: string;
  blind: Blind;
}

/** A run that counts, its last attempt, and the logs of that attempt's judges and checks in starting order. */
export interface Case {
  run: RunState;
  attempt: AttemptState;
  logs: LogState[];
}

/** The items of one view that share their places, and the passages there with names removed. */
export interface Section {
  view: View;
  items: Item[];
  passages: Passage[];
  /** The label of every item where there is nothing for a judge to read. */
  foregone: "absent" | "not-observable" | null;
}

/** One request in a judge's log. */
export interface Asking {
  request: EventOf<"request">;
  question: string;
  /** Null unless a whole reply came. */
  reply: string | null;
}

/** The original lock's, then each amendment's. */
export function rubricsOf({ locks }: StoredRecord): Rubric[] {
  return locks.map(({ fingerprint, lock }) => {
    const { measures } = lock.resolved;
    return { ...measures, fingerprint, blind: blindFor(measures.hiddenNames) };
  });
}

/** By run id, in the locked order. */
export function casesOf({ runs, ledger }: StoredRecord): Map<string, Case> {
  const cases = new Map<string, Case>();
  for (const run of runs) {
    const attempt = run.attempts.at(-1);
    if (attempt && counts(run.end)) cases.set(run.id, { run, attempt, logs: [] });
  }
  for (const log of ledger.logs.values()) {
    const own = cases.get(log.work.run);
    if (log.work.kind !== "attempt" && log.work.attempt === own?.attempt.number) own.logs.push(log);
  }
  return cases;
}

/** What a log's work names, as far as the record's locks have it. */
export function graderOf(work: Work, rubrics: Rubric[]): { rubric?: Rubric; judge?: Judge; check?: Check } {
  if (work.kind === "attempt") return {};
  const rubric = rubrics.find(({ fingerprint }) => fingerprint === work.lock);
  if (work.kind === "check") return { rubric, check: rubric?.checks.find(({ id }) => id === work.check) };
  return { rubric, judge: rubric?.judges.find(({ model }) => model.name === work.judge) };
}

export function askingsIn(events: Event[], { model }: Judge): Asking[] {
  const bodyOf = requestReader(events);
  const askings = new Map<number, Asking>();
  for (const event of events) {
    if (event.type === "request") {
      const { blocks } = wireOf(model.api).requestReader()(event.target, bodyOf(event));
      askings.set(event.call, { request: event, question: blocks.at(-1)?.text ?? "", reply: null });
    } else if (event.type === "reply") {
      const asking = askings.get(event.call);
      if (asking) asking.reply ??= replyIn(event);
    }
  }
  return [...askings.values()];
}

/** The text of a whole reply, which is empty if the judge refused; null for a provider's failure. */
export function replyIn({ complete, blocks }: EventOf<"reply">): string | null {
  return complete ? blocks.flatMap(({ kind, text }) => (kind === "text" ? text : [])).join("") : null;
}

/**
 * Replies are kept by all that the judge saw, and outcomes by all that the check is. So the same material in another
 * view or under an amendment is never graded again, and the first answer is the one that stands.
 */
export class Docket {
  readonly #record: StoredRecord;
  readonly #case: Case;
  readonly #replies = new Map<string, string>();
  readonly #outcomes = new Map<string, EventOf<"check">>();
  readonly #sections = new Map<Rubric, Section[]>();
  #views: Map<View, Passage[]> | undefined;

  /** Starts with nothing graded. */
  constructor(record: StoredRecord, own: Case) {
    this.#record = record;
    this.#case = own;
  }

  /** With all that the record holds. */
  static read(record: StoredRecord, own: Case, rubrics: Rubric[]): Docket {
    const docket = new Docket(record, own);
    for (const log of own.logs) {
      const { rubric, judge, check } = graderOf(log.work, rubrics);
      const events = record.readLog(log);
      for (const { question, reply } of judge ? askingsIn(events, judge) : []) {
        if (rubric && judge && reply !== null) docket.noteReply(rubric, judge, question, reply);
      }
      for (const event of events) if (check && event.type === "check") docket.noteOutcome(check, event);
    }
    return docket;
  }

  sections(rubric: Rubric): Section[] {
    const sections = this.#sections.get(rubric) ?? this.#divide(rubric);
    this.#sections.set(rubric, sections);
    return sections;
  }

  hearing(rubric: Rubric, judge: Judge, section: Section): Hearing {
    if (section.foregone) return { due: [], verdicts: new Map() };
    const replyTo = (question: string): string | undefined => this.replyTo(rubric, judge, question);
    return hear(section, { context: judge.context, shortestQuote: rubric.shortestQuote, replyTo });
  }

  /** The messages that this judge has yet to answer, each once. */
  due(rubric: Rubric, judge: Judge): string[] {
    return [...new Set(this.sections(rubric).flatMap((section) => this.hearing(rubric, judge, section).due))];
  }

  replyTo(rubric: Rubric, judge: Judge, question: string): string | undefined {
    return this.#replies.get(keyOf(rubric, judge, question));
  }

  noteReply(rubric: Rubric, judge: Judge, question: string, reply: string): void {
    const key = keyOf(rubric, judge, question);
    if (!this.#replies.has(key)) this.#replies.set(key, reply);
  }

  outcomeOf(check: Check): EventOf<"check"> | undefined {
    return this.#outcomes.get(canonical(check));
  }

  noteOutcome(check: Check, outcome: EventOf<"check">): void {
    if (!this.outcomeOf(check)) this.#outcomes.set(canonical(check), outcome);
  }

  #divide({ items, blind }: Rubric): Section[] {
    if (items.length === 0) return [];
    this.#views ??= viewsOf(this.#record, this.#case.run, this.#record.readLog(this.#case.attempt.log));
    const placesOf = ({ lookIn }: Item): string => lookIn.toSorted().join();
    const kinds = new Map(items.map((item) => [placesOf(item), item.lookIn]));
    return [...this.#views].flatMap(([view, all]) =>
      [...kinds].map(([places, lookIn]) => {
        const passages = passagesIn(all, lookIn).map(blind);
        const hidden = passages.length > 0 || lookIn.includes("reasoning");
        const unread = hidden ? "not-observable" : "absent";
        const foregone = passages.some(({ kind }) => kind !== "omission") ? null : unread;
        return { view, items: items.filter((item) => placesOf(item) === places), passages, foregone };
      }),
    );
  }
}

/** The settings come from a lock, so their keys are in one order already. */
function keyOf({ prompt }: Rubric, { model: { name, id, api, url, settings } }: Judge, question: string): string {
  return sha256(JSON.stringify([name, id, api, url, settings, prompt]) + question);
}
