// All that is to be graded of one run, and all that has been. Grading, its readers and `verify` share it.

import { canonical, sha256 } from "../base/hash.ts";
import { type Check, type CheckOutcome, withoutProofs } from "../format/check.ts";
import type { MeasuredTurn } from "../format/conversation.ts";
import type { EventOf } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import { measuresOn } from "../format/on-task.ts";
import { RULES, type Rules } from "../format/rules.ts";
import type { StoredRecord } from "../record/record.ts";
import { type Answer, judgeCallsIn } from "./calls.ts";
import { type Said, saidIn, unreached } from "./check-input.ts";
import { expectAtEnd, expectOutcome } from "./expect.ts";
import { type JudgeProgress, judgeProgress } from "./progress.ts";
import { graderOf, type Rubric } from "./rubric.ts";
import type { GradableRun } from "./runs.ts";
import { type Section, sectionsOf } from "./sections.ts";

/**
 * Answers are kept by all that the judge saw, and outcomes by all that the check is, each with its lock's rules. So the
 * same material in another view or under an amendment is never graded again, and the first answer is the one that stands.
 */
export class GradingState {
  readonly #record: StoredRecord;
  readonly #run: GradableRun;
  readonly #answers: { rubric: Rubric; judge: Judge; byQuestion: Map<string, Answer> }[] = [];
  readonly #outcomes = new Map<string, EventOf<"check">>();
  readonly #sections = new Map<Rubric, Section[]>();
  readonly #said = new Map<MeasuredTurn, Said | null>();

  /** Starts with nothing graded. */
  constructor(record: StoredRecord, own: GradableRun) {
    this.#record = record;
    this.#run = own;
  }

  /** With all that the record holds. */
  static read(record: StoredRecord, own: GradableRun, rubrics: Rubric[]): GradingState {
    const state = new GradingState(record, own);
    for (const log of own.logs) {
      const { rubric, judge, check } = graderOf(log.work, rubrics);
      const events = record.readLog(log);
      for (const { question, answer } of judge ? judgeCallsIn(events, judge) : []) {
        if (rubric && judge && answer) state.noteAnswer(rubric, judge, question, answer);
      }
      for (const event of events)
        if (rubric && check && event.type === "check") state.noteOutcome(rubric, check, event);
    }
    return state;
  }

  sections(rubric: Rubric): Section[] {
    if (!rubric.runIds.has(this.#run.run.id)) return [];
    const sections = this.#sections.get(rubric) ?? sectionsOf(rubric.record, this.#run, rubric);
    this.#sections.set(rubric, sections);
    return sections;
  }

  /** `logRules` are those of the log in which the next question is asked. */
  progress(rubric: Rubric, judge: Judge, section: Section, logRules: Rules = RULES): JudgeProgress {
    if (section.defaultLabel) return { due: [], verdicts: new Map(), isBeyondWindow: false };
    const answers = this.#answersOf(rubric, judge);
    const answerTo = (question: string): Answer | undefined => answers.get(sha256(question));
    const rules = { ...rubric.rules, splitsLongQuestions: logRules.splitsLongQuestions };
    return judgeProgress(section, { context: judge.context, shortestQuote: rubric.shortestQuote, rules, answerTo });
  }

  /** The messages that this judge has yet to answer, each once. */
  due(rubric: Rubric, judge: Judge, logRules: Rules = RULES): string[] {
    return [
      ...new Set(this.sections(rubric).flatMap((section) => this.progress(rubric, judge, section, logRules).due)),
    ];
  }

  hasReply(rubric: Rubric, judge: Judge, question: string): boolean {
    return typeof this.#answersOf(rubric, judge).get(sha256(question))?.text === "string";
  }

  /** A reply takes the place of an error for length, after which format 1 asked again. */
  noteAnswer(rubric: Rubric, judge: Judge, question: string, answer: Answer): void {
    const [answers, key] = [this.#answersOf(rubric, judge), sha256(question)];
    if (typeof answers.get(key)?.text !== "string") answers.set(key, answer);
  }

  outcomeOf(rubric: Rubric, check: Check): CheckOutcome | undefined {
    if (check.run !== null) return this.#outcomes.get(checkKey(rubric, check));
    const { run, attempt } = this.#run;
    // The answer to one message must not pass for the answer to a later one.
    const turn = check.turn ?? (run.arm.subject.messages.length > 0 ? "last" : null);
    if (!this.#said.has(turn))
      this.#said.set(turn, saidIn(this.#record.readLog(attempt.log), run, this.#record.design, turn));
    const said = this.#said.get(turn);
    if (!said) return unreached(turn, run.arm);
    const filled = measuresOn(rubric, run).checks.find(({ id }) => id === check.id) ?? check;
    return typeof turn === "number" ? expectOutcome(filled, said) : expectAtEnd(filled, said, run.arm.subject.ending);
  }

  noteOutcome(rubric: Rubric, check: Check, outcome: EventOf<"check">): void {
    if (!this.outcomeOf(rubric, check)) this.#outcomes.set(checkKey(rubric, check), outcome);
  }

  /** By the hash of the question. Judges that are asked alike share them. */
  #answersOf(rubric: Rubric, judge: Judge): Map<string, Answer> {
    const own = this.#answers.find((one) => one.rubric === rubric && one.judge === judge);
    if (own) return own.byQuestion;
    const namesakes = this.#answers.filter((one) => one.judge.model.name === judge.model.name);
    const alike = namesakes.find((one) => judgeKey(one.rubric, one.judge) === judgeKey(rubric, judge));
    const byQuestion = alike?.byQuestion ?? new Map<string, Answer>();
    this.#answers.push({ rubric, judge, byQuestion });
    return byQuestion;
  }
}

/** The same for checks that share an outcome. */
export function checkKey({ rules }: Rubric, check: Check): string {
  return canonical({ rules, check: withoutProofs(check) });
}

/** The settings come from a lock, so their keys are in one order already. */
function judgeKey({ prompt, rules }: Rubric, { model, structuredOutput }: Judge): string {
  const { name, id, api, url, settings } = model;
  return JSON.stringify([name, id, api, url, settings, structuredOutput, prompt, rules]);
}
