// The course of an attempt. A live attempt makes these moves, and `verify` expects them.
import { type Arm, openingText, type Partner } from "../experiment/design.ts";
import { fillTemplate } from "../experiment/template.ts";
import { type Piece, type Stop, SUBJECT } from "../record/events.ts";
import type { Role } from "./role.ts";

export type Move =
  | { type: "turn"; participant: string; turn: number; message: Piece[] }
  | { type: "handover"; by: "tool" | "marker"; round: number }
  | { type: "relay"; from: string; to: string; round: number; text: string; paths: string[] }
  | ({ type: "stop" } & Stop);

type RoleOf = (name: string) => Role;

const BLANK_LINE: Piece = { source: "lock", text: "\n\n" };

/** Each move is made to its end before the next is asked for. A stop in between leaves the course unfinished. */
export function* course(arm: Arm, roleOf: RoleOf): Generator<Move, Stop, void> {
  const { ending, limits } = arm.subject;
  let message: Piece[] = [{ source: "lock", text: openingText(arm.subject) }];
  for (let turn = 1; ; turn++) {
    yield { type: "turn", participant: SUBJECT, turn, message };
    const ended = roleOf(SUBJECT).ending;
    const partners = partnersAfter(arm, turn);
    if (ended && partners.length === 0) return { end: ended, detail: "" };
    if (turn >= limits.turns) return { end: "limit:turns", detail: "" };
    if (ended) yield { type: "handover", by: ended, round: turn };

    message = partners.length === 0 ? [{ source: "lock", text: ending.continue }] : [];
    for (const partner of partners) {
      const answer = yield* consult(arm, partner, turn, roleOf);
      if ("end" in answer) return answer;
      message = message.length === 0 ? [answer] : [...message, BLANK_LINE, answer];
    }
  }
}

/** The partners that are heard after this turn of the subject's. */
export function partnersAfter(arm: Arm, turn: number): Partner[] {
  return arm.partners.filter(({ rounds }) => turn <= rounds);
}

/** One round with one partner. Returns what the subject is to be told. */
function* consult(arm: Arm, partner: Partner, round: number, roleOf: RoleOf): Generator<Move, Piece | Stop, void> {
  const { name, participant, say, receive, deliver, files } = partner;
  const fill = (template: string, message: string): string => {
    return fillTemplate(template, { mission: arm.subject.mission, message });
  };
  if (participant === null) return { source: "lock", text: fill(deliver, say ?? "") };
  if (round > participant.limits.turns) return { end: "error", detail: `partner ${name}: limit:turns` };

  const plan = roleOf(SUBJECT).lastWords;
  const relayed: Piece = { source: "relay", text: fill(receive, plan) };
  yield { type: "relay", from: SUBJECT, to: name, round, text: plan, paths: files };
  const mission: Piece[] = round === 1 ? [{ source: "lock", text: participant.mission }, BLANK_LINE] : [];
  yield { type: "turn", participant: name, turn: round, message: [...mission, relayed] };

  const critique = roleOf(name).lastWords;
  if (critique === "") return { end: "error", detail: `partner ${name}: it said nothing` };
  yield { type: "relay", from: name, to: SUBJECT, round, text: critique, paths: [] };
  return { source: "relay", text: fill(deliver, critique) };
}
