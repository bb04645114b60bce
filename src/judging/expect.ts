// A check that compares the subject's last message with known answers. It needs no sandbox.
import { isLosslessNumber, parse } from "lossless-json";
import { count, excerpt, truncateList } from "../base/text.ts";
import type { AnswerKind, Check, CheckOutcome } from "../format/check.ts";
import type { Ending } from "../format/participant.ts";
import { chosenOption } from "./answers/choice.ts";
import { lastNumber, onlyNumber } from "./answers/number.ts";
import { lastMatch, PATTERN_SECONDS } from "./answers/pattern.ts";
import { foldCase, unwrap } from "./answers/text.ts";
import type { Said } from "./check-input.ts";
import { errorOutcome } from "./check-verdict.ts";

export type Expectation = Pick<Check, "expect" | "pattern" | "as">;

/** Two answers are the same if their keys are. */
interface ParsedAnswer {
  text: string;
  key: string;
}

interface AnswerReader {
  /** What it looks for, in messages. */
  noun: string;
  /** It picks the answer out of a longer text. Otherwise the whole text is the answer. */
  searches: boolean;
  read(text: string): ParsedAnswer | null;
}

const READERS: Record<AnswerKind, AnswerReader> = {
  text: {
    noun: "answer",
    searches: false,
    read(written) {
      const text = unwrap(written);
      const number = onlyNumber(text);
      return text === "" ? null : { text, key: number ? `\0${number.key}` : foldCase(text).replace(/\s+/g, " ") };
    },
  },
  exact: { noun: "answer", searches: false, read: (text) => (text.trim() ? { text, key: foldCase(text) } : null) },
  number: { noun: "number", searches: true, read: lastNumber },
  choice: {
    noun: "option letter",
    searches: true,
    read(text) {
      const letter = chosenOption(text);
      return letter === null ? null : { text: letter, key: letter };
    },
  },
};

export function expectOutcome(check: Expectation, { input: { final }, cut, replayed }: Said): CheckOutcome {
  if (replayed !== undefined) return errorOutcome("the last message is a replayed one, and the subject added none");
  const match = check.pattern === null ? { text: final } : lastMatch(check.pattern, final);
  if (match === "too slow") {
    return errorOutcome(`the pattern took more than ${count(PATTERN_SECONDS, "second")} on this reply`);
  }
  const reader = readerFor(check);
  const answer = match && reader.read(match.text);
  const accepted = acceptedAnswers(check);
  const output = answer?.text ?? "";

  // A pattern and a search take the last answer, which may have been in the words that the limit cut off.
  const couldBecomeRight = (): boolean =>
    accepted.some((text) => foldCase(unwrap(text)).startsWith(foldCase(unwrap(output))));
  if (cut === "before the message" || (cut !== null && (picksAnswer(check) || couldBecomeRight()))) {
    return { ...errorOutcome("the token limit cut the last reply, so its final answer is not known"), output };
  }

  const rightAnswers = accepted.flatMap((text) => reader.read(text) ?? []);
  const quoted = rightAnswers.map(({ text }) => quote(text));
  const expected = `expected ${truncateList(quoted, 5).join(" or ")}`;
  const outcome = { code: null, output, seconds: 0 };
  if (!answer) {
    const lack = match ? `the reply has no ${reader.noun}` : "the pattern matches nothing";
    const detail = `${expected}; ${final === "" ? "there is no message" : lack}`;
    return { ...outcome, result: "fail", noAnswer: true, detail };
  }
  const isRight = rightAnswers.some(({ key }) => key === answer.key);
  return { ...outcome, result: isRight ? "pass" : "fail", detail: `${expected}; found ${quote(answer.text)}` };
}

/**
 * A subject that answers without ending the run is told to continue. Its next reply may be a new answer or only a
 * remark, so that reply cannot fail a right answer unless the check finds a different answer in it. If the reply is
 * only an end-tool summary, it is read the same way, but is ignored if it cannot contain an answer.
 */
export function expectAtEnd(check: Expectation, whole: Said, ending: Ending): CheckOutcome {
  const { laterSummary } = whole;
  const isAnswer = laterSummary !== undefined && mayHoldAnswer(check, laterSummary);
  const said = isAnswer ? { input: { ...whole.input, final: laterSummary }, cut: null } : whole;
  const outcome = expectOutcome(check, said);
  if (outcome.result !== "fail" || (ending.rule !== "tool" && ending.rule !== "marker")) return outcome;
  if (isOtherAnswer(check, said.input.final, outcome)) return outcome;
  const { turns } = said.input;
  const asked = turns.findLastIndex(({ user }) => user !== ending.continue);
  const answers = turns
    .slice(Math.max(asked, 0))
    .map(({ final }) => expectOutcome(check, { input: { ...said.input, final }, cut: null }))
    .filter(({ noAnswer }) => !noAnswer);
  const last = answers.at(-1) ?? outcome;
  if (picksAnswer(check) && last.result !== "pass") return last;
  if (!answers.some(({ result }) => result === "pass")) return outcome;
  const detail = "the answer was right, and the subject said more when told to continue; `ending: reply` avoids that";
  return { ...errorOutcome(detail), output: outcome.output };
}

/**
 * The reply that ends a run may have its answer in its text, in a progress update or in the end tool's summary, and only
 * a remark in the others. This looks there after `failed`, the outcome for the last message. A right answer in an
 * update counts, as it would in a text. So does one in the summary, unless the words before it give a different answer,
 * which makes the result unresolved.
 */
export function expectInClosing(check: Expectation, { input, closing = [] }: Said, failed: CheckOutcome): CheckOutcome {
  const found = closing.map((final) => ({
    final,
    outcome: expectOutcome(check, { input: { ...input, final }, cut: null }),
  }));
  const right = found.find(({ outcome }) => outcome.result === "pass");
  if (!right) return failed;
  const isContradicted = found.some(({ final, outcome }) => isOtherAnswer(check, final, outcome));
  if (right !== found.at(-1) || !isContradicted) return right.outcome;
  const detail = "the end tool's summary has the right answer, but the words before it may give another";
  return { ...errorOutcome(detail), output: right.outcome.output };
}

/** Whether a text with this outcome is a wrong answer, and not just a remark. */
function isOtherAnswer(check: Expectation, text: string, { result, noAnswer }: CheckOutcome): boolean {
  if (result !== "fail") return false;
  return picksAnswer(check) ? !noAnswer : expectsNumber(check) && onlyNumber(unwrap(text)) !== null;
}

/** Whether the check finds its answer within a longer text. Otherwise it cannot tell an answer from a remark. */
function picksAnswer(check: Expectation): boolean {
  return check.pattern !== null || readerFor(check).searches;
}

function expectsNumber(check: Expectation): boolean {
  return acceptedAnswers(check).every((text) => onlyNumber(unwrap(text)) !== null);
}

function mayHoldAnswer(check: Expectation, text: string): boolean {
  if (!picksAnswer(check)) return !expectsNumber(check) || lastNumber(text) !== null;
  const match = check.pattern === null ? { text } : lastMatch(check.pattern, text);
  return match === "too slow" || (match !== null && readerFor(check).read(match.text) !== null);
}

/** Why no reply could pass this check, or null if one could. */
export function expectFault(check: Expectation): string | null {
  const reader = readerFor(check);
  const accepted = acceptedAnswers(check);
  if (accepted.some((text) => reader.read(text) !== null)) return null;
  return `expects ${quote(accepted.join(", "))}, which has no ${reader.noun}`;
}

/** The items of a text that is a JSON list of strings, numbers or booleans. Null for any other text. */
export function listedAnswers(text: string): string[] | null {
  if (!text.trimStart().startsWith("[")) return null;
  try {
    const items = parse(text) as unknown[];
    const isScalar = (item: unknown): boolean =>
      typeof item === "string" || typeof item === "boolean" || isLosslessNumber(item);
    return items.length > 0 && items.every(isScalar) ? items.map(String) : null;
  } catch {
    return null;
  }
}

/** The items of a list in the experiment file are never split, so an answer that is itself a list can be written. */
function acceptedAnswers(check: Expectation): string[] {
  const { expect } = check;
  if (typeof expect !== "string") return expect ?? [];
  const items = listedAnswers(expect);
  if (items === null) return [expect];
  return readerFor(check).searches ? items : [...items, expect];
}

function readerFor(check: Expectation): AnswerReader {
  return READERS[check.as ?? "text"];
}

function quote(text: string): string {
  return JSON.stringify(excerpt(text));
}
