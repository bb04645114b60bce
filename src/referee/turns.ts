// The sequence of turns in an attempt. A live attempt takes these actions, and `verify` expects them.
import { lockedTurns, mayEnd } from "../format/conversation.ts";
import type { Arm } from "../format/design.ts";
import { type Piece, type Stop, SUBJECT } from "../format/events.ts";
import { openingText, type Partner } from "../format/participant.ts";
import { templatePieces } from "../format/template.ts";
import { holdsMarker } from "./messages.ts";
import type { ParticipantState } from "./participant-state.ts";

export type HostAction =
  | { type: "turn"; participant: string; turn: number; conversation: number; message: Piece[] }
  | { type: "handover"; by: "tool" | "marker"; round: number }
  | { type: "relay"; from: string; to: string; round: number; text: string; paths: string[] }
  | ({ type: "stop" } & Stop);

/** Whether a partner that has rounds left answers the subject's turn. `lastWords` is null until that turn is over. */
export type Answers = (
  partner: Partner,
  turn: { hasUsedEndingTool: boolean; lastWords: string | null },
  round: number,
) => boolean;

type StateOf = (name: string) => ParticipantState;

const locked = (text: string): Piece => ({ source: "lock", text });
const BLANK_LINE = locked("\n\n");

/** The caller completes each action before asking for the next. If the attempt stops, the sequence is abandoned. */
export function* turnSequence(arm: Arm, stateOf: StateOf, answers: Answers): Generator<HostAction, Stop, void> {
  const { mission, messages, ending, limits } = arm.subject;
  const instruction = ending.instruction === null ? [] : [BLANK_LINE, locked(ending.instruction)];
  let message = [locked(mission), ...instruction];
  let conversation = 1;
  for (let turn = 1; ; turn++) {
    yield { type: "turn", participant: SUBJECT, turn, conversation, message };
    const { ending: ended, hasUsedEndingTool, lastWords } = stateOf(SUBJECT);
    const partners = partnersAfter(arm, turn).filter((one) =>
      answers(one, { hasUsedEndingTool, lastWords }, turn - messages.length),
    );
    if (turn >= lockedTurns(arm.subject) && partners.length === 0) {
      if (ended) return { end: ended, detail: "" };
      const user = arm.partners.find((one) => mayEnd(one) && !partnersAfter(arm, turn).includes(one));
      if (user) return { end: "limit:turns", detail: `partner ${user.name} did not end the run within its rounds` };
      if (ending.rule === "reply") return { end: "reply", detail: "" };
    }
    if (turn >= limits.turns) return { end: "limit:turns", detail: "" };
    if (ended) yield { type: "handover", by: ended, round: turn };

    const next = messages[turn - 1];
    if (next) {
      conversation += Number(next.newConversation);
      // A new conversation has no history, so the ending instruction is repeated.
      message = [locked(next.text), ...(next.newConversation ? instruction : [])];
      continue;
    }
    message = partners.length === 0 ? [locked(ending.continue)] : [];
    for (const partner of partners) {
      const answer = yield* consult(arm, partner, turn - messages.length, stateOf);
      if ("end" in answer) return answer;
      message = message.length === 0 ? answer : [...message, BLANK_LINE, ...answer];
    }
  }
}

/** Whether a locked message or a partner's reply follows this turn, even if the subject tries to end the run. */
export function goesOnAfter(arm: Arm, turn: number, hasUsedEndingTool: boolean, answers: Answers): boolean {
  const round = turn - arm.subject.messages.length;
  return (
    round < 1 || partnersAfter(arm, turn).some((one) => answers(one, { hasUsedEndingTool, lastWords: null }, round))
  );
}

/**
 * One of the experiment's own tools with `ends` closes a conversation with a played user. A model cannot be sent an empty
 * message, so a partner sits out a round in which it would get one.
 */
export const partnerAnswers: Answers = (partner, { hasUsedEndingTool, lastWords }, round) => {
  if (mayEnd(partner) && hasUsedEndingTool) return false;
  const isEmpty = lastWords === "" && partner.receive.trim() === "{message}";
  return !(partner.participant && isEmpty && (round > 1 || mayEnd(partner)));
};

/** Rounds begin when the last message is answered. */
function partnersAfter({ subject, partners }: Arm, turn: number): Partner[] {
  return partners.filter(({ rounds }) => turn - subject.messages.length <= rounds);
}

/** One round with one partner. Returns what the subject is to be told. */
function* consult(
  arm: Arm,
  partner: Partner,
  round: number,
  stateOf: StateOf,
): Generator<HostAction, Piece[] | Stop, void> {
  const { name, participant, say, receive, deliver, files } = partner;
  const fill = (template: string, message: Piece): Piece[] => {
    return templatePieces(template, { mission: arm.subject.mission, message });
  };
  if (participant === null) return fill(deliver, locked(say ?? ""));
  if (round > participant.limits.turns) return { end: "error", detail: `partner ${name}: limit:turns` };

  const plan = stateOf(SUBJECT).lastWords;
  const relayed = fill(receive, { source: "relay", text: plan });
  yield { type: "relay", from: SUBJECT, to: name, round, text: plan, paths: files };
  const turn = stateOf(name).tallier.tally.turns + 1;
  const mission = turn === 1 ? [locked(openingText(participant)), BLANK_LINE] : [];
  yield { type: "turn", participant: name, turn, conversation: 1, message: [...mission, ...relayed] };

  const critique = stateOf(name).lastWords;
  if (mayEnd(partner) && holdsMarker(critique, participant.ending.marker)) {
    return { end: "partner", detail: `${name} ended the run in round ${round}` };
  }
  if (critique === "") return { end: "error", detail: `partner ${name}: it said nothing` };
  yield { type: "relay", from: name, to: SUBJECT, round, text: critique, paths: [] };
  return fill(deliver, { source: "relay", text: critique });
}
