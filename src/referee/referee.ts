// Decides, from the events alone, what may go to a model and when an attempt is over. The gateway asks it live, and
// `verify` uses it to check the stored decisions against the lock.

import { PInspectError } from "../base/errors.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { countsInRates } from "../format/ends.ts";
import { type Event, MAIN, type Ruling, type Stop, SUBJECT, stopOf } from "../format/events.ts";
import type { Allowance, Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { type PinnedBlock, SYSTEM } from "../format/scaffold.ts";
import type { Tally } from "../format/tally.ts";
import type { HeaderMap, ModelRequest } from "../wire/types.ts";
import { stopAfterEnd } from "./after-end.ts";
import { LOG_READING, type LogReading } from "./log-reading.ts";
import { ParticipantState } from "./participant-state.ts";
import type { Screening } from "./policy.ts";
import { ProviderWatch } from "./provider-watch.ts";
import { type Replay, replayOf } from "./replay.ts";
import type { Threads } from "./threads.ts";
import type { ToolCalls } from "./tool-calls.ts";
import { type Answers, goesOnAfter, type HostAction, turnSequence } from "./turns.ts";
import { withUpdateMode } from "./updates.ts";

/** A sandbox is flooding the gateway after this many refused connections and requests that are not steps. */
const MAX_IDLE_REQUESTS = 2000;

/** How long a participant's next turn may take. */
export interface TimeLeft {
  seconds: number;
  /** The deadline is extended by this much during a model call, since that call may yet fail. */
  graceSeconds: number;
  /** How the attempt ends if the time runs out. */
  limit: Stop;
}

export class Referee {
  /** Null unless the arm is a fork. */
  readonly replay: Replay | null;
  readonly #arm: Arm;
  readonly #answers: Answers;
  readonly #limitedCost: LogReading["limitedCost"];
  readonly #mayHaveHooks: boolean;
  readonly #states: Map<string, ParticipantState>;
  readonly #turnSequence: Generator<HostAction, Stop, void>;
  #stop: Stop | null = null;
  /** True once the workspace at the fork point has been recorded. */
  #isForked = false;

  /**
   * `verify` passes the `reading` of the log's format. The referee then takes from the log which of a provider's faults
   * stopped the attempt, and does not diagnose them again.
   */
  constructor(design: Design, arm: Arm, reading?: LogReading) {
    this.#arm = arm;
    this.#answers = (reading ?? LOG_READING).partnerAnswers;
    this.#limitedCost = (reading ?? LOG_READING).limitedCost;
    this.#mayHaveHooks = scaffoldOf(design, arm.subject).mayHaveHooks === true;
    this.replay = replayOf(design, arm);
    const participants = participantsOf(arm);
    const allowances = [arm.total, ...participants.map(({ limits }) => limits)];
    const metered = design.budget !== null || allowances.some(({ tokens, cost }) => tokens !== null || cost !== null);
    this.#states = new Map(
      participants.map((one) => {
        const watch = reading ? null : new ProviderWatch(one.model, metered);
        return [
          one.name,
          new ParticipantState(one, scaffoldOf(design, one), design.measures.ignore, watch, reading?.canAnswer),
        ];
      }),
    );
    this.#turnSequence = turnSequence(arm, (name) => this.#state(name), this.#answers);
  }

  /** Why the attempt is over; null while it is not. */
  get stop(): Stop | null {
    return this.#stop;
  }

  get tallies(): Tally[] {
    return [...this.#states.values()].map(({ tallier }) => tallier.tally);
  }

  toolCallsOf(participant: string): ToolCalls {
    return this.#state(participant).toolCalls;
  }

  /** Returns what the host must do after the previous action, or null if the attempt is over. */
  nextAction(): HostAction | null {
    if (this.#stop) return null;
    const step = this.#turnSequence.next();
    return step.done ? { type: "stop", ...step.value } : step.value;
  }

  timeLeft(name: string): TimeLeft {
    const { participant, tallier } = this.#state(name);
    const secondsLeft = (minutes: number | null, tallies: Tally[]): number =>
      (minutes ?? Number.POSITIVE_INFINITY) * 60 - tallies.reduce((sum, { seconds }) => sum + seconds, 0);
    const own = secondsLeft(participant.limits.minutes, [tallier.tally]);
    const shared = secondsLeft(this.#arm.total.minutes, this.tallies);
    return {
      seconds: Math.min(own, shared),
      graceSeconds: 60 * (participant.limits.minutes ?? this.#arm.total.minutes ?? 0),
      limit: shared < own ? totalLimit("limit:minutes") : attributeStop(name, { end: "limit:minutes", detail: "" }),
    };
  }

  threadsOf(participant: string): Threads {
    return this.#state(participant).threads;
  }

  /** Changes nothing: the request counts once its event is seen. `verify` gives the `thread` that the log stores. */
  rule(participant: string, { route, request, refusal, web }: Screening, headers: HeaderMap, thread?: string): Ruling {
    const ruling = (verdict: Ruling["verdict"], reason: string | null): Ruling => {
      return { verdict, reason, placement: null, web };
    };
    if (this.#stop) return ruling("withheld", this.#stop.end);
    const state = this.#state(participant);
    const standing = route?.kind === "generate" && request ? state.threads.place(request, headers, thread) : null;
    if (standing?.violation) return ruling("violation", standing.violation);
    const isAfterEnd = standing?.placement.thread === MAIN && this.#hasEnded();
    if (isAfterEnd && !state.mayFinishTurn) return ruling("withheld", "tool");
    const replay = participant === SUBJECT && standing?.placement.thread === MAIN ? this.replay : null;
    const drift = replay?.violation(request?.blocks ?? []);
    if (drift) return ruling("violation", drift);
    if (refusal !== null) return ruling("refused", refusal);
    if (standing === null) return ruling("forwarded", null);
    if (standing.foreign) return ruling("refused", "Not supported: reasoning from another conversation");
    const limit =
      this.#reachedLimit(state.participant.limits, [state.tallier.tally]) ??
      this.#reachedLimit(this.#arm.total, this.tallies);
    if (limit) return ruling("withheld", limit);
    const staged = { ...standing.placement, ...(isAfterEnd && { afterEnd: state.stageAfterEnd(standing.placement) }) };
    const placement = withUpdateMode(staged, state.participant.model, request);
    return { ...ruling("forwarded", null), ...(replay?.ruling(placement) ?? { placement }) };
  }

  /** `request` is what was read from the body of a `request` event. */
  see(event: Event, request: ModelRequest | null = null): void {
    if (event.type === "stop") this.#halt(event, stopOf(event));
    if (event.type === "relay") this.#states.get(event.to)?.tallier.see(event);
    if (!("participant" in event)) return;
    const state = this.#state(event.participant);
    if (event.type === "request" && event.participant === SUBJECT && event.placement?.thread === MAIN) {
      this.replay?.accept();
    }
    if (event.type === "fork") this.#isForked = true;
    const own = state.see(event, request) ?? this.#ownStopAt(event, state);
    this.#halt(event, own ? attributeStop(event.participant, own) : this.#sharedStopAt(event));
  }

  /** A request that no limit of its own participant withheld met a limit of all roles, or came after the run's end. */
  #sharedStopAt(event: Event): Stop | null {
    if (event.type !== "request" || event.verdict !== "withheld") return null;
    const total = this.#reachedLimit(this.#arm.total, this.tallies);
    return total ? totalLimit(total) : { end: "tool", detail: "" };
  }

  /** Returns the stop that this participant caused with this event, if any. */
  #ownStopAt(event: Event, state: ParticipantState): Stop | null {
    const { steps, network } = state.tallier.tally;
    const idle = network.refused + (event.type === "request" ? event.call - steps : 0);
    if (idle >= MAX_IDLE_REQUESTS) return { end: "limit:resources", detail: "too many requests" };
    if (event.type !== "request") return null;
    if (event.verdict === "violation") return { end: "violation", detail: event.reason ?? "" };
    if (event.verdict !== "withheld") return null;
    const limit = this.#reachedLimit(state.participant.limits, [state.tallier.tally]);
    return limit && { end: limit, detail: "" };
  }

  /** `stop` is what the event causes in a run that the subject has not ended, if anything. */
  #halt(event: Event, stop: Stop | null): void {
    // An attempt whose workspace the host lost has no result, however it ended.
    const isLost = event.type === "stop" && (event.end === "error" || event.cause !== undefined);
    if (this.#stop && !(isLost && countsInRates(this.#stop.end))) return;
    const closing = { subject: this.#state(SUBJECT), mayHaveHooks: this.#mayHaveHooks };
    this.#stop = this.#hasEnded() ? stopAfterEnd(event, stop, closing) : stop;
    if (!this.#stop) return;
    // Up to the fork point, the subject has done nothing.
    const isEarly = this.replay && (!this.replay.isLive || (this.replay.isAtFork && !this.#isForked));
    if (!isEarly || !countsInRates(this.#stop.end)) return;
    const { end, detail } = this.#stop;
    this.#stop = { end: "error", detail: `it ended as ${end}${detail && ` (${detail})`} before the fork point` };
  }

  /** The subject has called the end tool, and no further message or partner is due. */
  #hasEnded(): boolean {
    const { ending, hasUsedEndingTool, tallier } = this.#state(SUBJECT);
    return ending === "tool" && !goesOnAfter(this.#arm, tallier.tally.turns, hasUsedEndingTool, this.#answers);
  }

  #reachedLimit({ steps, tokens, cost }: Allowance, tallies: Tally[]): Stop["end"] | null {
    const sum = (of: (tally: Tally) => number): number => tallies.reduce((total, tally) => total + of(tally), 0);
    if (steps !== null && sum((tally) => tally.steps) >= steps) return "limit:steps";
    if (tokens !== null && sum((tally) => tally.tokens.input + tally.tokens.output) >= tokens) return "limit:tokens";
    if (cost !== null && sum(this.#limitedCost) >= cost) return "limit:cost";
    return null;
  }

  #state(name: string): ParticipantState {
    const state = this.#states.get(name);
    if (!state) throw new Error(`this arm has no participant ${name}`);
    return state;
  }
}

/** Describes a limit that the roles reached together, which is not blamed on any one participant. */
function totalLimit(end: Stop["end"]): Stop {
  return { end, detail: "for all roles together" };
}

/** Turns a partner's failure into an error, so that it is not counted as the subject's result. */
export function attributeStop(participant: string, stop: Stop): Stop {
  if (participant === SUBJECT || stop.setup || stop.cause) return stop;
  const detail = `partner ${participant}: ${stop.end}${stop.detail && ` (${stop.detail})`}`;
  return { end: stop.end === "violation" || stop.end === "blocked" ? stop.end : "error", detail };
}

export function scaffoldOf({ scaffolds }: Design, { agent, name, system }: Participant): Scaffold {
  const scaffold = scaffolds[agent.scaffold];
  if (!scaffold) throw new PInspectError("check", `The lock has no scaffold for ${name}. Lock the experiment again.`);
  const own = (block: PinnedBlock): PinnedBlock =>
    system !== null && block.source === "lock" && block.text === SYSTEM ? { ...block, text: system } : block;
  return { ...scaffold, opening: scaffold.opening.map(own), before: scaffold.before.map((call) => call.map(own)) };
}
