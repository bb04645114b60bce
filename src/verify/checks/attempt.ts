// Holds the events of an attempt, and the decisions stored with them, to the lock and to the recorded bytes.

import { sha256 } from "../../base/hash.ts";
import { sameJson } from "../../base/json.ts";
import { excerpt } from "../../base/text.ts";
import { participantsOf } from "../../format/design.ts";
import type { End, Event, EventOf, Piece } from "../../format/events.ts";
import { MAIN, stopIn } from "../../format/events.ts";
import type { Participant } from "../../format/participant.ts";
import { readingOf } from "../../legacy/logs/readings.ts";
import type { LogState } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import { refusalByName } from "../../referee/addresses.ts";
import type { LogReading } from "../../referee/log-reading.ts";
import type { Screening } from "../../referee/policy.ts";
import { Referee } from "../../referee/referee.ts";
import { textOf } from "../../referee/sources.ts";
import type { HostAction } from "../../referee/turns.ts";
import type { Findings } from "../findings.ts";
import { CallChecker, nameOf } from "./calls.ts";
import { checkGiven } from "./given.ts";
import { ReplayChecker } from "./replay.ts";

type ActionEvent = EventOf<HostAction["type"]>;

/** What the host may bring about at any time, for reasons that the wire does not show. */
const HOST_ENDS: End[] = ["error", "interrupted", "crashed", "limit:resources", "limit:minutes"];

export function* checkAttempt(record: StoredRecord, { work, format }: LogState, events: Event[]): Findings {
  const arm = record.runs.find(({ id }) => id === work.run)?.arm;
  if (!arm) return;
  const reading = readingOf(format.number);
  const referee = new Referee(record.design, arm, { diagnosesFaults: false });
  const calls = new CallChecker(events, reading);
  const endedByFault = isEndedByFault(events);
  const replays = new ReplayChecker(referee.replay);
  const participants = new Map(participantsOf(arm).map((one) => [one.name, one]));
  const participantOf = ({ participant }: { participant: string }): Participant => {
    const found = participants.get(participant);
    if (!found) throw new Error(`the arm has no participant ${participant}`);
    return found;
  };
  let speaker: string | null = null;
  let relayDue = false;
  yield* checkGiven(arm, events);

  for (const [index, event] of events.entries()) {
    let screening: Screening | null = null;
    switch (event.type) {
      case "turn":
      case "handover":
      case "relay":
        if (speaker !== null) yield { code: "course", message: `a ${event.type} comes within a turn of ${speaker}` };
        yield* checkAction(event, referee.nextAction(), reading);
        if (event.type === "turn") speaker = event.participant;
        if (event.type === "turn") relayDue = event.message.some(isRelayed);
        break;
      case "given":
        if (referee.tallies.some(({ turns }) => turns > 0)) {
          yield { code: "course", message: `what ${event.participant} was given is listed after the first turn` };
        }
        break;
      case "rest":
        if (speaker !== event.participant) yield { code: "course", message: `${event.participant} rests out of turn` };
        speaker = null;
        break;
      case "request": {
        const { model, webTools } = participantOf(event);
        screening = yield* calls.request(event, model, webTools);
        // A provider's fault is why the last requests of such an attempt were withheld.
        if (!screening || (endedByFault && event.verdict === "withheld")) break;
        yield* checkRuling(event, screening, { referee, reading, participant: participantOf(event), relayDue });
        break;
      }
      case "reply":
        yield* calls.reply(event, participantOf(event).model);
        break;
      case "retry":
        yield* calls.retry(event, participantOf(event).model);
        break;
      case "tool-result":
        yield* checkToolResult(event, referee);
        break;
      case "check":
      case "votes":
        yield { code: "log", message: `an event of type ${event.type} is no part of such a log` };
        break;
      case "connect":
        if (event.verdict === "allowed" && refusalByName(participantOf(event).network, event, []) !== null) {
          yield {
            code: "course",
            message: `${event.participant} reached ${event.host}, which its network does not admit`,
          };
        }
        break;
      case "stop":
        if (!HOST_ENDS.includes(event.end)) yield* checkAction(event, referee.nextAction(), reading);
        break;
      case "end":
        if (index < events.length - 1) yield { code: "course", message: "events follow the end" };
        if (!endedByFault) yield* checkEnd(event, referee);
        yield* calls.unanswered();
        break;
    }
    yield* replays.see(event);
    referee.see(event, screening?.request ?? null);
  }
}

function* checkAction(event: ActionEvent, due: HostAction | null, reading: LogReading): Findings {
  const relayed = event.type === "relay" || (event.type === "turn" && event.message.some(isRelayed));
  const code = relayed ? "relay" : "course";
  if (event.type === "relay" && due?.type === "relay") {
    const { paths, ...wanted } = due;
    const name = describe(due);
    if (!matches(event, wanted)) yield { code, message: `${name} is not what the model of ${due.from} said` };
    if (event.sha256 !== sha256(event.text)) yield { code, message: `${name} does not match its SHA-256` };
    const unlocked = event.files.find(({ path }) => !paths.some((locked) => `${path}/`.startsWith(`${locked}/`)));
    if (unlocked) yield { code, message: `${name} carries ${unlocked.path}, which the lock does not let cross` };
    return;
  }
  const isSameMessage =
    event.type === "turn" && due?.type === "turn" && reading.messageAgrees(event.message, due.message);
  if (due === null || !matches(event, isSameMessage ? { ...due, message: event.message } : due)) {
    yield { code, message: `there is ${describe(event)}, but the lock and the replies call for ${describe(due)}` };
  }
}

function matches(event: Event, wanted: object): boolean {
  return sameJson({ ...event, ...wanted }, event);
}

function isRelayed({ source }: Piece): boolean {
  return source === "relay";
}

function describe(action: HostAction | ActionEvent | null): string {
  switch (action?.type) {
    case "turn":
      return `turn ${action.turn} of ${action.participant} with ${JSON.stringify(excerpt(textOf(action.message)))}`;
    case "relay":
      return `the message from ${action.from} to ${action.to} in round ${action.round}`;
    case "handover":
      return `a hand-over by ${action.by} in round ${action.round}`;
    case "stop":
      return `the end ${action.end}`;
    default:
      return "nothing more";
  }
}

/**
 * Whether the attempt claims no result because of a provider, and its replies allow that. A failed reply can show any
 * fault, and a whole one a fault of the set-up, such as a server that dropped input.
 */
function isEndedByFault(events: Event[]): boolean {
  const { end, setup } = stopIn(events);
  return end === "error" && events.some((event) => event.type === "reply" && (setup || !event.complete));
}

interface RulingContext {
  referee: Referee;
  reading: LogReading;
  participant: Participant;
  /** The message of this turn holds a relayed text. */
  relayDue: boolean;
}

/** The thread is taken from the log, and only checked where the request itself states it. */
function* checkRuling(event: EventOf<"request">, screening: Screening, context: RulingContext): Findings {
  const { referee, reading, participant, relayDue } = context;
  const { placement, headers, verdict } = event;
  // What is refused may become less in later releases, and a refused request told the model nothing.
  if (verdict === "refused" && placement === null) return;
  const stated = screening.request && referee.threadsOf(participant.name).statedKind(screening.request.blocks, headers);
  // A request that was not forwarded has no stored thread, so it must earn its verdict in one thread or another.
  const rulings = (placement ? [placement.thread] : [undefined, MAIN]).map((thread) =>
    referee.rule(participant.name, screening, headers, thread),
  );
  const due = rulings.find((ruling) => ruling.verdict === verdict);
  if (!due) {
    const { verdict: wanted, reason } = rulings[0] ?? event;
    yield {
      code: wanted === "violation" && relayDue ? "relay" : "request",
      message: `${nameOf(event)} was ${verdict}, but its bytes call for ${wanted}${reason ? `: ${reason}` : ""}`,
    };
    return;
  }
  const isPlaced =
    placement && due.placement
      ? placement.thread.startsWith(stated ?? "") && reading.placementAgrees(placement, due.placement, participant)
      : placement === due.placement;
  if (!isPlaced || !sameJson([due.web, due.replayed ?? false], [event.web, event.replayed ?? false])) {
    yield { code: "request", message: `what the log says of ${nameOf(event)} is not what its bytes say` };
  }
}

function* checkToolResult(event: EventOf<"tool-result">, referee: Referee): Findings {
  const toolCalls = referee.toolCallsOf(event.participant);
  const call = toolCalls.unanswered(event);
  const name = `the result of ${excerpt(event.tool)} after call ${event.call} of ${event.participant}`;
  if (call?.tool.name !== event.tool) yield { code: "course", message: `${name} answers no open call of the model's` };
  else if ((toolCalls.due(call) ?? event.result) !== event.result) {
    yield { code: "course", message: `${name} is not the one that the lock has next` };
  }
}

function* checkEnd(event: EventOf<"end">, { stop }: Referee): Findings {
  if (stop?.end !== event.end || stop.setup !== event.setup || stop.final !== event.final) {
    yield {
      code: "course",
      message: `the attempt ends with ${event.end}, but its events show ${stop?.end ?? "no end"}`,
    };
  }
}
