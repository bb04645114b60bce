// Checks a judge's stored votes against the recorded questions and answers, and checks those questions against the run.
// The questions are not rebuilt, so what judges are shown can change without a new format.

import * as z from "zod";
import { sha256 } from "../../base/hash.ts";
import { sameJson } from "../../base/json.ts";
import { SUBJECT } from "../../format/events.ts";
import type { Item, Judge } from "../../format/measures.ts";
import { measuresOn } from "../../format/on-task.ts";
import { FORMAT } from "../../format/versions.ts";
import type { Ballot, Citation, StoredVote } from "../../format/votes.ts";
import type { Question } from "../../judging/ask.ts";
import { type Answer, judgeCallsIn } from "../../judging/calls.ts";
import { isPositive } from "../../judging/panel.ts";
import { viewsFor } from "../../judging/passages.ts";
import type { Rubric } from "../../judging/rubric.ts";
import type { GradableRun } from "../../judging/runs.ts";
import { castsDoubt, eventsToGrade } from "../../judging/sections.ts";
import { combine } from "../../judging/splitting.ts";
import { judgeKey } from "../../judging/stored-grades.ts";
import { invalidVerdict, type Passage, type Verdict } from "../../judging/types.ts";
import { readVerdicts } from "../../judging/verdicts.ts";
import type { LogState } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import { repliesOf } from "../../record/view.ts";
import { withoutMarker } from "../../referee/messages.ts";
import { wordsOf } from "../../referee/speech.ts";
import { tryJson } from "../../wire/json.ts";
import { RunTexts } from "./run-texts.ts";

export const ASKED_AGAIN =
  "repeats a question that the judge had answered, although only an invalid verdict may be retried, and only once";

const RecordedQuestion = z.strictObject({
  notes: z.array(z.string()).optional(),
  items: z.array(z.strictObject({ id: z.string(), text: z.string(), rejected: z.string().optional() })),
  part: z.string().optional(),
  passages: z.array(z.looseObject({ kind: z.string(), text: z.string(), path: z.string().optional() })),
});

/** An answered question. */
interface AnsweredQuestion {
  /** The `judgeKey` of the judge that answered. */
  judge: string;
  question: Question;
  isTooLong: boolean;
  /** What the reply says of each item. */
  verdicts: Map<string, Verdict>;
  /**
   * The items whose quote comes from a file that a command wrote. Grading rejects such a quote if it was copied from
   * text that the subject was given.
   */
  mayBeCopied: Set<string>;
}

/** Checks the judges' logs of one run. They must be passed in order. */
export class VoteChecker {
  readonly #record: StoredRecord;
  readonly #gradableRun: GradableRun;
  readonly #exchanges = new Map<string, AnsweredQuestion>();
  readonly #asked = new Set<string>();
  #texts: RunTexts | undefined;

  constructor(record: StoredRecord, gradableRun: GradableRun) {
    this.#record = record;
    this.#gradableRun = gradableRun;
  }

  *see(log: LogState, rubric: Rubric, judge: Judge): Iterable<string> {
    // A log of an earlier format has no votes, but a later log may cite its answers.
    const isCurrent = log.format === FORMAT;
    if (!isCurrent && this.#gradableRun.logs.at(-1)?.format !== FORMAT) return;
    const events = this.#record.readLog(log);
    const { items } = measuresOn(rubric, this.#gradableRun.run);
    const answered: Citation[] = [];
    for (const { request, question: text, answer } of judgeCallsIn(events, judge)) {
      const question = RecordedQuestion.safeParse(tryJson(text)).data as Question | undefined;
      const key = sha256(judgeKey(rubric, judge) + text);
      const fault = this.#asked.has(key) ? ASKED_AGAIN : isCurrent && this.#questionFault(question, items, rubric);
      if (isCurrent && fault) yield `call ${request.call} of ${judge.model.name} ${fault}`;
      if (!question || !answer) continue;
      const citation = { log: log.path, call: request.call };
      this.#asked.add(key);
      this.#exchanges.set(citationKey(citation), readAnsweredQuestion(question, answer, rubric, judge));
      answered.push(citation);
    }
    const ballot = events.at(-1);
    if (ballot?.type !== "votes") return;
    yield* this.#ballotFaults(ballot, items, rubric, judge);

    const cited = new Set(
      ballot.votes.flatMap(({ item, answers }) => answers.map((one) => one && `${citationKey(one)} ${item}`)),
    );
    for (const citation of answered) {
      const { verdicts = [], isTooLong, mayBeCopied } = this.#exchanges.get(citationKey(citation)) ?? {};
      for (const [item, { label }] of isTooLong ? [] : verdicts) {
        if (label === "invalid" || mayBeCopied?.has(item) || cited.has(`${citationKey(citation)} ${item}`)) continue;
        yield `call ${citation.call} of ${judge.model.name} gave a valid verdict on ${item} that no vote uses`;
      }
    }
  }

  #runTexts(rubric: Rubric): RunTexts {
    this.#texts ??= new RunTexts(this.#record, this.#gradableRun.run, eventsToGrade(rubric, this.#gradableRun));
    return this.#texts;
  }

  #questionFault(question: Question | undefined, items: Item[], rubric: Rubric): string | null {
    if (!question) return "is not a question about items and passages";
    const notes = Object.values(rubric.notes ?? {});
    if (question.notes?.some((note) => !notes.includes(note))) return "has a note that is not locked";
    const stray = question.items.find(({ id, text }) => !items.some((item) => item.id === id && item.text === text));
    if (stray) return `asks about ${JSON.stringify(stray.id)} with wording that differs from the lock`;
    const isRetryAllowed = (id: string): boolean =>
      [...this.#exchanges.values()].some((first) => {
        const isRejected = first.verdicts.get(id)?.label === "invalid" || first.mayBeCopied.has(id);
        return isRejected && sameJson(first.question.passages, question.passages);
      });
    const forbiddenRetry = question.items.find(({ id, rejected }) => rejected !== undefined && !isRetryAllowed(id));
    if (forbiddenRetry)
      return `is a second try on ${forbiddenRetry.id}, but no first verdict on these passages was invalid`;
    const isQuoted = (text: string): boolean =>
      [...this.#exchanges.values()].some(({ verdicts }) =>
        [...verdicts.values()].some((one) => one.found && one.quote === text),
      );
    const texts = this.#runTexts(rubric);
    const foreign = question.passages.find(
      (one) => !(one.kind === "earlier" ? isQuoted(one.text) : texts.contains(one)),
    );
    return foreign ? `shows a passage, number ${foreign.n}, that is not from run ${this.#gradableRun.run.id}` : null;
  }

  *#ballotFaults({ votes, unasked }: Ballot, items: Item[], rubric: Rubric, judge: Judge): Iterable<string> {
    const { arm } = this.#gradableRun.run;
    const expected = items.flatMap((item) =>
      viewsFor(item, rubric.record.design, arm).map((view) => `${item.id} ${view}`),
    );
    const given = [...votes, ...unasked].map(({ item, view }) => `${item} ${view}`);
    if (!sameJson(expected.sort(), given.sort())) yield "there is not exactly one vote for each locked item and view";
    for (const vote of votes) {
      const text = items.find(({ id }) => id === vote.item)?.text;
      const exchanges = vote.answers.map((citation) => citation && this.#exchanges.get(citationKey(citation)));
      const isAbout = (one: AnsweredQuestion | null | undefined): one is AnsweredQuestion | null =>
        one === null ||
        (one?.judge === judgeKey(rubric, judge) &&
          !one.isTooLong &&
          one.question.items.some((item) => item.id === vote.item && item.text === text));
      if (!exchanges.every(isAbout) || !followsFrom(vote, exchanges, rubric)) {
        yield `the vote on ${vote.item} does not match the answers that it cites`;
      }
    }
    for (const { item: id, view } of unasked) {
      const { turn, lookIn = [] } = items.find((item) => item.id === id) ?? {};
      if (turn !== null || view === "draft" || view === "partner") continue;
      const hasWords = repliesOf(this.#runTexts(rubric).view, SUBJECT).some((step) => {
        const { actor, replayed, calls } = step;
        const spoke = lookIn.includes("messages") && withoutMarker(wordsOf(step) ?? "", arm.subject.ending) !== "";
        return actor === "main" && !replayed && (spoke || (lookIn.includes("actions") && calls.length > 0));
      });
      if (hasWords) yield `the judge was not asked about ${id}, although the subject had produced text to grade`;
    }
  }
}

function citationKey({ log, call }: Citation): string {
  return `${log} ${call}`;
}

function readAnsweredQuestion(question: Question, answer: Answer, rubric: Rubric, judge: Judge): AnsweredQuestion {
  const passages = question.passages.map(({ path = null, ...shown }): Passage => {
    return { ...shown, path, places: [], participant: "", call: null };
  });
  const ids = question.items.map(({ id }) => id);
  const isSecondTry = question.items.some(({ rejected }) => rejected !== undefined);
  const verdicts = readVerdicts(answer, { ids, passages, isSecondTry, shortestQuote: rubric.shortestQuote });
  const produced = new Set(passages.flatMap(({ by, path }) => (by === "command" && path) || []));
  const mayBeCopied = new Set(ids.filter((id) => produced.has(verdicts.get(id)?.found?.path ?? "")));
  return { judge: judgeKey(rubric, judge), question, isTooLong: answer.isTooLong, verdicts, mayBeCopied };
}

/** `exchanges` has one entry for each part of the transcript. It is null for a part that fits no call. */
function followsFrom(vote: StoredVote, exchanges: (AnsweredQuestion | null)[], { positive }: Rubric): boolean {
  const { item, label, quote, doubt, standing } = vote;
  const verdicts = exchanges.map((one) => one?.verdicts.get(item) ?? invalidVerdict(""));
  const withoutCopies = verdicts.map((verdict, at) => {
    const isSecondTry = exchanges[at]?.question.items.some(({ rejected }) => rejected !== undefined);
    return isSecondTry && exchanges[at]?.mayBeCopied.has(item) ? invalidVerdict("", verdict.quote) : verdict;
  });
  const matches = (verdict: Verdict | undefined): boolean =>
    verdict?.label === label && (label === "invalid" || verdict.quote === quote);
  // If several parts have a quote that may be copied, grading may have rejected only some of them.
  const isOfOnePart = withoutCopies.some((one, at) => one !== verdicts[at]) && verdicts.some(matches);
  if (!isOfOnePart && ![verdicts, withoutCopies].some((list) => matches(combine(list, standing)))) return false;
  const isNegative = label !== "invalid" && !isPositive(label, positive);
  return (doubt !== undefined) === (isNegative && exchanges.some((one) => one?.question.passages.some(castsDoubt)));
}
