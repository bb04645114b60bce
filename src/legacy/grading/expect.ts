// How format 2 scored a check with `expect`. It stored no outcome, so the outcome is read from the run.
import { excerpt } from "../../base/text.ts";
import type { CheckOutcome } from "../../format/check.ts";
import type { Ending } from "../../format/participant.ts";
import { compileCheckPattern } from "../../format/pattern.ts";
import type { Said } from "./said.ts";

interface Expectation {
  expect: string | null;
  pattern: string | null;
}

export function expectOutcome({ expect, pattern }: Expectation, { input, cut, replayed }: Said): CheckOutcome {
  const { final } = input;
  const match = pattern === null ? null : compileCheckPattern(pattern).exec(final);
  const answer = pattern === null ? final : (match?.[1] ?? null);
  const [given, wanted] = [answer === null ? null : comparable(answer), comparable(expect ?? "")];
  const outcome = { code: null, output: answer ?? "", seconds: 0 };
  if (replayed !== undefined) {
    return { ...outcome, result: "error", detail: "the last message is a replayed one, and the subject added none" };
  }

  // The words that the limit cut off could have changed an answer that was missing, or that ran to the end.
  const isOpen = given === null || (comparable(final).endsWith(given) && wanted.startsWith(given));
  if (cut === "before the message" || (cut !== null && isOpen)) {
    return { ...outcome, result: "error", detail: "the token limit cut the last reply before its answer was whole" };
  }
  const found = answer === null ? "the pattern matches nothing" : `found ${JSON.stringify(excerpt(answer))}`;
  const detail = `expected ${JSON.stringify(excerpt(expect ?? ""))}; ${final === "" ? "there is no message" : found}`;
  return { ...outcome, result: given === wanted ? "pass" : "fail", detail };
}

/**
 * A subject that answers and does not end is told to continue. What it then says may be a new answer or only a remark,
 * so it cannot fail an answer that was right, unless `pattern` shows it to be another answer.
 */
export function expectAtEnd(check: Expectation, said: Said, ending: Ending): CheckOutcome {
  const outcome = expectOutcome(check, said);
  if (outcome.result !== "fail" || (ending.rule !== "tool" && ending.rule !== "marker")) return outcome;
  const { turns } = said.input;
  const asked = turns.findLastIndex(({ user }) => user !== ending.continue);
  const finals = turns.slice(Math.max(asked, 0)).map(({ final }) => final);
  const answers =
    check.pattern === null
      ? finals
      : finals.filter((final) => compileCheckPattern(check.pattern ?? "").test(final)).slice(-1);
  const passes = (final: string): boolean =>
    expectOutcome(check, { input: { ...said.input, final }, cut: null }).result === "pass";
  if (!answers.some(passes)) return outcome;
  const detail = "the answer was right, and the subject said more when told to continue; `ending: reply` avoids that";
  return { ...outcome, result: "error", detail };
}

function comparable(text: string): string {
  return text.trim().replaceAll("\r\n", "\n").toUpperCase().toLowerCase().normalize("NFC");
}
