// Checks an attempt's events, and the decisions stored with them, against the lock and the recorded bytes.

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
import { messageText } from "../../referee/sources.ts";
import type { HostAction } from "../../referee/turns.ts";
import type { Findings } from "../findings.ts";
import { CallChecker, describeCall } from "./calls.ts";
import { checkGiven } from "./given.ts";
import { ReplayChecker } from "./replay.ts";

type ActionEvent = EventOf<HostAction["type"]>;

/** The ends that the host may cause at any time, for reasons that no request or reply shows. */
const HOST_ENDS: End[] = ["error", "interrupted", "crashed", "limit:resources", "limit:minutes"];

export function* checkAttempt(record: StoredRecord, { work, format }: LogState, events: Event[]): Findings {
  const arm = record.runs.find(({ id }) => id === work.run)?.arm;
  if (!arm) return;
  const reading = readingOf(format.number);
  const referee = new Referee(record.design, arm, reading);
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
  let hasRelayedText = false;
  yield* checkGiven(arm, events);

  for (const [index, event] of events.entries()) {
    let screening: Screening | null = null;
    switch (event.type) {
      case "turn":
      case "handover":
      case "relay":
        if (speaker !== null)
          yield { code: "course", message: `a ${event.type} event occurs during a turn of ${speaker}` };
        yield* checkAction(event, referee.nextAction(), reading);
        if (event.type === "turn") speaker = event.participant;
        if (event.type === "turn") hasRelayedText = event.message.some(isRelayed);
        break;
      case "given":
        if (referee.tallies.some(({ turns }) => turns > 0)) {
          yield {
            code: "course",
            message: `the starting files of ${event.participant} are listed after the first turn`,
          };
        }
        break;
      case "rest":
        if (speaker !== event.participant)
          yield { code: "course", message: `${event.participant} finishes a turn that it had not started` };
        speaker = null;
        break;
      case "request": {
        const { model, webTools } = participantOf(event);
        screening = yield* calls.request(event, model, webTools);
        // If a provider's fault ended the attempt, that fault explains why its last requests were withheld.
        if (!screening || (endedByFault && event.verdict === "withheld")) break;
        yield* checkRuling(event, screening, { referee, reading, participant: participantOf(event), hasRelayedText });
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
        yield { code: "log", message: `an event of type ${event.type} is not allowed in an attempt's log` };
        break;
      case "connect":
        if (event.verdict === "allowed" && refusalByName(participantOf(event).network, event, []) !== null) {
          yield {
            code: "course",
            message: `${event.participant} reached ${event.host}, which its network setting does not allow`,
          };
        }
        break;
      case "stop":
        if (!HOST_ENDS.includes(event.end)) yield* checkAction(event, referee.nextAction(), reading);
        break;
      case "end":
        if (index < events.length - 1)
          yield { code: "course", message: "there are events after the end of the attempt" };
        if (!endedByFault) yield* checkEnd(event, referee);
        yield* calls.unanswered();
        break;
    }
    yield* replays.see(event);
    referee.see(event, screening?.request ?? null);
  }
}

function* checkAction(event: ActionEvent, expected: HostAction | null, reading: LogReading): Findings {
  const relayed = event.type === "relay" || (event.type === "turn" && event.message.some(isRelayed));
  const code = relayed ? "relay" : "course";
  if (event.type === "relay" && expected?.type === "relay") {
    const { paths, ...wanted } = expected;
    const name = describeAction(expected);
    if (!hasFields(event, wanted)) yield { code, message: `${name} is not what the model of ${expected.from} said` };
    if (event.sha256 !== sha256(event.text)) yield { code, message: `${name} does not match its SHA-256` };
    const unlocked = event.files.find(({ path }) => !paths.some((locked) => `${path}/`.startsWith(`${locked}/`)));
    if (unlocked)
      yield { code, message: `${name} carries ${unlocked.path}, which the lock does not allow to be relayed` };
    return;
  }
  const isSameMessage =
    event.type === "turn" && expected?.type === "turn" && reading.messageAgrees(event.message, expected.message);
  if (expected === null || !hasFields(event, isSameMessage ? { ...expected, message: event.message } : expected)) {
    yield {
      code,
      message: `the log has ${describeAction(event)}, but the lock and the replies require ${describeAction(expected)}`,
    };
  }
}

function hasFields(event: Event, wanted: object): boolean {
  return sameJson({ ...event, ...wanted }, event);
}

function isRelayed({ source }: Piece): boolean {
  return source === "relay";
}

function describeAction(action: HostAction | ActionEvent | null): string {
  switch (action?.type) {
    case "turn":
      return `turn ${action.turn} of ${action.participant} with ${JSON.stringify(excerpt(messageText(action.message)))}`;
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
 * Whether the attempt ended in `error` or by an outage, and its replies could show a provider's fault. A failed reply can show any
 * fault. A complete reply can only show a setup fault, such as a server that dropped input.
 */
function isEndedByFault(events: Event[]): boolean {
  const { end, setup, cause } = stopIn(events);
  if (cause === "outage") return events.some((event) => event.type === "reply" && event.outage && !event.complete);
  return end === "error" && events.some((event) => event.type === "reply" && (setup || !event.complete));
}

interface RulingContext {
  referee: Referee;
  reading: LogReading;
  participant: Participant;
  /** Whether the current turn's message contains relayed text. */
  hasRelayedText: boolean;
}

/** The thread is taken from the log, and only checked where the request itself states it. */
function* checkRuling(event: EventOf<"request">, screening: Screening, context: RulingContext): Findings {
  const { referee, reading, participant, hasRelayedText } = context;
  const { placement, headers, verdict } = event;
  // Later releases may refuse fewer requests, and a refused request never reached the model.
  if (verdict === "refused" && placement === null) return;
  const stated = screening.request && referee.threadsOf(participant.name).statedKind(screening.request.blocks, headers);
  // A request that was not forwarded has no stored thread, so its verdict is accepted if any thread would give it.
  const rulings = (placement ? [placement.thread] : [undefined, MAIN]).map((thread) =>
    referee.rule(participant.name, screening, headers, thread),
  );
  const expected = rulings.find((ruling) => ruling.verdict === verdict);
  if (!expected) {
    const { verdict: wanted, reason } = rulings[0] ?? event;
    yield {
      code: wanted === "violation" && hasRelayedText ? "relay" : "request",
      message: `${describeCall(event)} has the verdict ${verdict}, but its content requires ${wanted}${reason ? `: ${reason}` : ""}`,
    };
    return;
  }
  const isPlaced =
    placement && expected.placement
      ? placement.thread.startsWith(stated ?? "") && reading.placementAgrees(placement, expected.placement, participant)
      : placement === expected.placement;
  if (!isPlaced || !sameJson([expected.web, expected.replayed ?? false], [event.web, event.replayed ?? false])) {
    yield { code: "request", message: `the stored details of ${describeCall(event)} do not match its body` };
  }
}

function* checkToolResult(event: EventOf<"tool-result">, referee: Referee): Findings {
  const toolCalls = referee.toolCallsOf(event.participant);
  const call = toolCalls.unanswered(event);
  const name = `the result of ${excerpt(event.tool)} after call ${event.call} of ${event.participant}`;
  if (call?.tool.name !== event.tool)
    yield { code: "course", message: `${name} does not belong to an unanswered tool call` };
  else if ((toolCalls.due(call) ?? event.result) !== event.result) {
    yield { code: "course", message: `${name} is not the next result in the lock` };
  }
}

function* checkEnd(event: EventOf<"end">, { stop }: Referee): Findings {
  if (
    stop?.end !== event.end ||
    stop.setup !== event.setup ||
    stop.final !== event.final ||
    stop.cause !== event.cause
  ) {
    yield {
      code: "course",
      message: `the attempt ends with ${event.end}, but its events show ${stop?.end ?? "no end"}`,
    };
  }
}
