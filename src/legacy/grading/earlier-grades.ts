// Releases 1.0 and 2.0 stored a judge's replies but not its votes, and no outcome of a check with `expect`. This works
// both out as those releases did, so that their records give the numbers that they gave then.

import { sha256 } from "../../base/hash.ts";
import type { Check, CheckOutcome } from "../../format/check.ts";
import { participantsOf } from "../../format/design.ts";
import type { Judge } from "../../format/measures.ts";
import { measuresOn } from "../../format/on-task.ts";
import { FORMAT } from "../../format/versions.ts";
import type { Ballot } from "../../format/votes.ts";
import { withTimeLimit } from "../../judging/answers/pattern.ts";
import { type Answer, judgeCallsIn } from "../../judging/calls.ts";
import { unreachedTurnOutcome } from "../../judging/check-input.ts";
import { errorOutcome } from "../../judging/check-verdict.ts";
import { isPositive } from "../../judging/panel.ts";
import { scoredView } from "../../judging/passages.ts";
import { graderOf, type Rubric } from "../../judging/rubric.ts";
import type { GradableRun } from "../../judging/runs.ts";
import type { Section } from "../../judging/sections.ts";
import { judgeKey } from "../../judging/stored-grades.ts";
import type { LogState } from "../../record/ledger.ts";
import { withRepliesReadAgain } from "../logs/reread.ts";
import { expectAtEnd, expectOutcome } from "./expect.ts";
import { GivenText } from "./files/given.ts";
import { type JudgeProgress, judgeProgress } from "./progress.ts";
import { saidIn } from "./said.ts";
import { sectionsOf } from "./sections.ts";

/** A cache of the given files' words, which all runs under one lock share. */
const givenTexts = new WeakMap<Rubric, GivenText>();

export class EarlierGrades {
  readonly #own: GradableRun;
  readonly #rubrics: Rubric[];
  readonly #sections = new Map<Rubric, Section[]>();
  /** By judge and question. */
  readonly #answers = new Map<string, Answer>();
  /** The judges' logs of formats 1 and 2 that have not been read yet. */
  readonly #unread: LogState[];
  /** The format of the latest log that was read. */
  #format = 1;

  constructor(own: GradableRun, rubrics: Rubric[]) {
    this.#own = own;
    this.#rubrics = rubrics;
    this.#unread = own.logs.filter(({ work, format }) => work.kind === "judge" && format.number < FORMAT.number);
  }

  sections(rubric: Rubric): Section[] {
    const givenText = givenTexts.get(rubric) ?? new GivenText(rubric.record.streamBlob);
    givenTexts.set(rubric, givenText);
    const sections = this.#sections.get(rubric) ?? sectionsOf(this.#own, rubric, givenText);
    this.#sections.set(rubric, sections);
    return sections;
  }

  /** It lacks the items that the judge has yet to answer for. Without a judge, it has only those that need none. */
  ballotOf(rubric: Rubric, judge: Judge | null): Ballot {
    for (const log of this.#unread.splice(0)) this.#read(log);
    const sections = this.sections(rubric);
    const scored = sections.filter(({ view }) => view === scoredView(rubric.record.design));
    const showedReasoning = scored.some(({ passages }) => passages.some(({ kind }) => kind === "reasoning"));
    const ballot: Ballot = { votes: [], unasked: [], showedReasoning };
    for (const section of sections) {
      const { view, items, passages, standing, defaultLabel: label, doubt } = section;
      for (const { id } of items) if (label) ballot.unasked.push({ item: id, view, label, doubt });
      for (const [item, verdict] of judge ? this.#progress(rubric, judge, section).verdicts : []) {
        const { found } = verdict;
        const isNegative = verdict.label !== "invalid" && !isPositive(verdict.label, rubric.positive);
        const quoted = passages.find(
          (one) => found?.call && one.participant === found.participant && one.call === found.call,
        );
        ballot.votes.push({
          item,
          view,
          ...verdict,
          standing,
          answers: [],
          turn: quoted?.turn,
          doubt: isNegative ? doubt : undefined,
        });
      }
    }
    return ballot;
  }

  answerOutcome(rubric: Rubric, check: Check): CheckOutcome {
    const { run, attempt } = this.#own;
    const { record, format } = rubric;
    const events = withRepliesReadAgain(
      record.readLog(attempt.log),
      attempt.log.format,
      participantsOf(run.arm),
      format,
    );
    const turn = check.turn ?? (run.arm.subject.messages.length > 0 ? "last" : null);
    const said = saidIn(events, run, record.design, turn);
    if (!said) return unreachedTurnOutcome(turn, run.arm);
    const { expect, pattern } = measuresOn(rubric, run).checks.find(({ id }) => id === check.id) ?? check;
    const known = { expect: String(expect), pattern };
    const score = (): CheckOutcome =>
      typeof turn === "number" ? expectOutcome(known, said) : expectAtEnd(known, said, run.arm.subject.ending);
    // On such a pattern the release hung, and gave no number at all.
    const outcome = pattern === null ? score() : withTimeLimit(score);
    return outcome === "too slow" ? errorOutcome("the pattern took too long on this reply") : outcome;
  }

  /**
   * For `verify`: the calls whose question its release would not have asked at that point. Without stored votes, this
   * is the only evidence that the passages are the run's own and that no verdict was shopped for.
   */
  *strayCalls(): Iterable<{ log: LogState; call: number; wasAnswered: boolean }> {
    for (const log of this.#unread.splice(0)) for (const stray of this.#read(log, true)) yield { log, ...stray };
  }

  #read(log: LogState, findsStrays = false): { call: number; wasAnswered: boolean }[] {
    const { rubric, judge } = graderOf(log.work, this.#rubrics);
    if (!rubric || !judge) return [];
    this.#format = log.format.number;
    const strays: { call: number; wasAnswered: boolean }[] = [];
    let due: string[] = [];
    for (const { request, question, answer } of judgeCallsIn(rubric.record.readLog(log), judge)) {
      const key = sha256(judgeKey(rubric, judge) + question);
      // A reply takes the place of an error for length, after which format 1 asked again.
      const wasAnswered = typeof this.#answers.get(key)?.text === "string";
      if (findsStrays && !due.includes(question)) {
        due = this.sections(rubric).flatMap((section) => this.#progress(rubric, judge, section).due);
      }
      if (findsStrays && (wasAnswered || !due.includes(question))) strays.push({ call: request.call, wasAnswered });
      if (answer && !wasAnswered) this.#answers.set(key, answer);
      if (answer?.isTooLong) due = [];
    }
    return strays;
  }

  #progress(rubric: Rubric, judge: Judge, section: Section): JudgeProgress {
    if (section.defaultLabel) return { due: [], verdicts: new Map() };
    const { format, shortestQuote } = rubric;
    const answerTo = (question: string): Answer | undefined =>
      this.#answers.get(sha256(judgeKey(rubric, judge) + question));
    return judgeProgress(section, {
      context: judge.context,
      shortestQuote,
      format,
      splits: this.#format > 1,
      answerTo,
    });
  }
}
