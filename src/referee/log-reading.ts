// The parts of reading a log's bytes that differ between formats. `verify` uses them.

import { sameJson } from "../base/json.ts";
import { fromParts } from "../format/body.ts";
import type { Event, EventOf, Piece, Placement } from "../format/events.ts";
import type { Model, Price } from "../format/model.ts";
import type { Participant } from "../format/participant.ts";
import { type Tally, workCostOf } from "../format/tally.ts";
import type { ModelReply, Wire } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";
import { type CanAnswer, canAnswer } from "./sources.ts";
import { Tallier, type TallySetting } from "./tally.ts";
import { type Answers, partnerAnswers } from "./turns.ts";

export interface LogReading {
  wire(model: Model): Wire;
  /** Whether a stored reply agrees with what its bytes say. */
  replyAgrees(stored: EventOf<"reply">, read: ModelReply): boolean;
  retryAgrees(stored: EventOf<"retry">, read: ModelReply): boolean;
  /** Whether the stored blocks and their sources agree with the request's bytes and the lock. */
  placementAgrees(stored: Placement, read: Placement, participant: Participant): boolean;
  canAnswer: CanAnswer;
  partnerAnswers: Answers;
  /** The dollars that count towards a limit. */
  limitedCost(tally: Tally): number;
  /** Whether the message of a `turn` event is the one that the lock and the replies call for. */
  messageAgrees(stored: Piece[], due: Piece[]): boolean;
  tally(events: Event[], participant: string, price: Price | null, setting?: Partial<TallySetting>): Tally;
}

export const LOG_READING: LogReading = {
  wire: wireFor,
  replyAgrees: (stored, read) => sameJson(replyFacts(stored), replyFacts(read)),
  retryAgrees: (stored, read) => sameJson(stored.usage, read.usage),
  placementAgrees: (stored, read) => sameJson(stored, read),
  canAnswer,
  partnerAnswers,
  limitedCost: (tally) => workCostOf(tally).knownCost,
  messageAgrees: sameJson,
  tally(events, participant, price, setting) {
    const tallier = new Tallier(participant, price, setting);
    for (const event of events) tallier.see(event);
    return tallier.tally;
  },
};

/** The kind of a provider's error was decided when it arrived, so only the presence of an error is compared here. */
function replyFacts(reply: ModelReply): unknown {
  const { blocks, complete, stop, usage, hosted, model, host, fault, refusal, blocked = null, overflow } = reply;
  return [blocks, complete, stop, usage, hosted, model, host, fault ? "fault" : [refusal, blocked, overflow]];
}

/** What the recorded bytes of a reply or of a failed try say. */
export function readReply({ status, headers, body, broken }: EventOf<"reply" | "retry">, wire: Wire): ModelReply {
  const reader = wire.replyReader(status, headers["content-type"] ?? "");
  reader.push(fromParts(body));
  return reader.end(broken !== null);
}
