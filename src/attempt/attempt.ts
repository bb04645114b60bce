// The loop that drives agents: it starts the participants, then takes each action that the referee asks for.
// Runs use it, and so does `lock`, to capture a scaffold and to replay a fork's prefix.

import { statePathsOf } from "../agents/agents.ts";
import { Collector } from "../agents/collect.ts";
import { prepareWorkspace, type SetupOutcome, setupMinutes } from "../agents/given.ts";
import { type ParticipantHandle, startParticipant } from "../agents/participant.ts";
import type { Repositories } from "../agents/repositories.ts";
import type { SandboxFactory, SandboxSpec } from "../agents/sandbox-factory.ts";
import { needsSandbox } from "../agents/tool-runner.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { asGiven, computeDelta } from "../base/listings.ts";
import { countsInRates } from "../format/ends.ts";
import { type Stop, SUBJECT } from "../format/events.ts";
import { isRepository } from "../format/repository.ts";
import type { GatewayHooks, RequestPolicy, Wait } from "../gateway/hooks.ts";
import type { Providers } from "../gateway/providers.ts";
import type { Upstream } from "../gateway/upstream.ts";
import type { Endpoint } from "../referee/addresses.ts";
import { attributeStop } from "../referee/referee.ts";
import { messageText } from "../referee/sources.ts";
import type { HostAction } from "../referee/turns.ts";
import { type Loss, type Sandbox, SandboxLostError } from "../sandbox/types.ts";
import { withPosition } from "../scripted/position.ts";
import { Clock } from "./clock.ts";
import type { Journal } from "./journal.ts";
import { Pacer, type Surroundings } from "./pacer.ts";
import { type AttemptPlan, EVERY_TURN, type ResolvedParticipant } from "./plan.ts";

/** What all attempts of one command share. */
export interface AttemptContext {
  sandboxFactory: SandboxFactory;
  providers: Providers;
  barred: Endpoint[];
  streamBlob: StreamBlob;
  repositories: Repositories;
  /** Runs `work` when no other attempt is running such work. */
  oneAtATime?(work: () => Promise<void>): Promise<void>;
  /** Absent in the attempts that `lock` makes. */
  surroundings?: Surroundings;
  /** This is called with the reason when the start of a sandbox is delayed. */
  onWait?: ((reason: string) => void) | undefined;
}

interface StartedSandboxes {
  participant: ResolvedParticipant;
  sandbox: Sandbox;
  toolSandbox: Sandbox | null;
}

interface Member extends ParticipantHandle {
  participant: ResolvedParticipant;
  clock: Clock;
  pacer: Pacer | null;
  collector: Collector | null;
  /** The turn and the conversation of its latest message. */
  position: { turn: number; conversation: number };
}

const TOO_LARGE: Stop = { end: "limit:resources", detail: "a request is larger than the limit of 32 MiB" };
const OUT_OF_MEMORY: Stop = { end: "limit:resources", detail: "the agent program was killed at the limit of memory" };
/** How long a sandbox is reserved for a participant that has no time limit. */
const UNLIMITED_MINUTES = 24 * 60;

export class Attempt {
  /** Why the attempt is delayed at the moment. */
  waiting: string | null = null;
  /** The first exception on the host. The log only holds its message. */
  error: unknown = null;
  /** The participants whose sandboxes were lost, by name. */
  readonly losses = new Map<string, Loss>();
  /** The participants that have started, by name. */
  readonly members = new Map<string, Member>();
  readonly #plan: AttemptPlan;
  readonly #journal: Journal;
  readonly #context: AttemptContext;
  readonly #sandboxes: Sandbox[] = [];

  constructor(plan: AttemptPlan, journal: Journal, context: AttemptContext) {
    this.#plan = plan;
    this.#journal = journal;
    this.#context = context;
  }

  /** Rejects only if the log cannot be written. */
  async run(): Promise<Stop> {
    const journal = this.#journal;
    const { participants, afterLastTurn } = this.#plan;
    const { oneAtATime } = this.#context;
    try {
      const started: StartedSandboxes[] = [];
      const startAll = async (): Promise<void> => {
        for (const participant of participants) started.push(await this.#startSandboxes(participant));
      };
      // Under a cluster's quota, attempts that each held one sandbox could wait forever for their second.
      const needsSeveral = participants.length > 1 || participants.some(needsSandbox);
      await (needsSeveral && oneAtATime ? oneAtATime(startAll) : startAll());
      for (const sandboxes of started) await this.#startMember(sandboxes);
      for (let action = journal.nextAction(); action; action = journal.nextAction()) await this.#take(action);
      await afterLastTurn?.(this.#member(SUBJECT));
    } catch (error) {
      this.#fail(error);
    }
    for (const member of this.members.values()) await this.#finishMember(member);
    const closing = Promise.all(this.#sandboxes.map((sandbox) => sandbox.close()));
    return journal.close().finally(() => closing);
  }

  async #startSandboxes(participant: ResolvedParticipant): Promise<StartedSandboxes> {
    const { name } = participant;
    const journal = this.#journal;
    const began = performance.now();
    const sandbox = await this.#startSandbox(participant);
    const toolSandbox = needsSandbox(participant)
      ? await this.#startSandbox({ sandbox: participant.sandbox, agent: null })
      : null;
    if (this.waiting !== null) {
      const seconds = Math.round(performance.now() - began) / 1000;
      journal.emit({ type: "wait", participant: name, reason: this.waiting, seconds });
      this.waiting = null;
    }
    void sandbox.lost.then((loss) => {
      this.losses.set(name, loss);
      const hasBegun = [...this.members.values()].some(({ position }) => position.turn > 0);
      const early: Loss = { ...loss, end: "error", detail: `before the first turn: ${loss.detail}` };
      journal.stop(attributeStop(name, stopForLoss(hasBegun ? loss : early)));
    });
    void toolSandbox?.lost.then((loss) => loss.crowded && journal.stop(stopForLoss(loss)));
    return { participant, sandbox, toolSandbox };
  }

  async #startSandbox(spec: SandboxSpec): Promise<Sandbox> {
    const minutes = this.#plan.participants.reduce(
      (sum, one) => sum + (one.limits.minutes ?? UNLIMITED_MINUTES) + setupMinutes(one),
      0,
    );
    const onWait = (reason: string): void => {
      this.waiting = reason;
      this.#context.onWait?.(reason);
    };
    const sandbox = await this.#context.sandboxFactory.start(spec, { signal: this.#journal.signal, onWait, minutes });
    this.#sandboxes.push(sandbox);
    return sandbox;
  }

  async #startMember({ participant, sandbox, toolSandbox }: StartedSandboxes): Promise<void> {
    const { name, model } = participant;
    const { providers, barred, streamBlob, surroundings } = this.#context;
    const { emit, signal, referee } = this.#journal;
    const collector = await this.#provision(participant, sandbox);
    const clock = new Clock(() => pacer?.delay() ?? sandbox.load.delay);
    const pacer: Pacer | null = surroundings
      ? new Pacer({
          participant: name,
          isProgram: participant.agent.name !== "bare",
          sandboxes: toolSandbox ? [sandbox, toolSandbox] : [sandbox],
          journal: this.#journal,
          surroundings,
          pause: (reason) => this.#pauseClock(clock, { reason, since: performance.now() }),
        })
      : null;
    const position = { turn: 0, conversation: 1 };
    const upstream = providers.upstream(model);
    const hooks: GatewayHooks = {
      recorder: { participant: name, signal, emit },
      policy: this.#requestPolicy(name),
      pacer,
      hasFailedBefore: surroundings?.hasFailedBefore,
      replay: name === SUBJECT ? referee.replay : null,
      clock: { pauseClock: (wait) => this.#pauseClock(clock, wait), extendDeadline: () => clock.extendDeadline() },
    };
    let forked: Promise<void> | undefined;
    const send: Upstream["send"] = async (request) => {
      if (hooks.replay?.isAtFork && collector) forked ??= this.#recordFork(collector, clock).catch(this.#fail);
      if (forked) await forked;
      return upstream.send(providers.own.length > 0 ? withPosition(request, position) : request);
    };
    const handle = await startParticipant({
      participant: name === SUBJECT ? { ...participant, commands: this.#plan.commands } : participant,
      sandbox,
      toolSandbox,
      toolCalls: referee.toolCallsOf(name),
      hooks,
      upstream: { ...upstream, send },
      barred,
      streamBlob,
    });
    this.members.set(name, { ...handle, participant, clock, pacer, position, collector });
  }

  /** Copies the participant's files in and runs its setup. The result is recorded if the lock does not list it all. */
  async #provision(participant: ResolvedParticipant, sandbox: Sandbox): Promise<Collector | null> {
    const { name, agent, workspace, setup } = participant;
    const { emit, signal } = this.#journal;
    const onSetup = (outcome: SetupOutcome): void => emit({ type: "setup", participant: name, ...outcome });
    const files = await prepareWorkspace(sandbox, participant, {
      repositories: this.#context.repositories,
      signal,
      onSetup,
    });
    const { keepBlob } = this.#plan;
    if (!keepBlob) return null;
    const collector = new Collector(sandbox, participant.sandbox, keepBlob, statePathsOf(agent.name));
    const { given, givenOutside } = await collector.start(participant, files);
    if (setup || participant.home || participant.sandbox.root || workspace.some(isRepository)) {
      emit({ type: "given", participant: name, ...computeDelta(asGiven(workspace), given), ...givenOutside });
    }
    return collector;
  }

  /** Neither the files that a fork's prefix made nor the time that it took are attributed to the subject. */
  async #recordFork(collector: Collector, clock: Clock): Promise<void> {
    const changes = computeDelta(collector.snapshot.given, await collector.workspace());
    this.#journal.emit({ type: "fork", participant: SUBJECT, ...changes });
    clock.reset();
  }

  #requestPolicy(participant: string): RequestPolicy {
    const journal = this.#journal;
    return {
      rule: (screening, headers) => journal.referee.rule(participant, screening, headers),
      tooLarge: () => journal.stop(attributeStop(participant, TOO_LARGE)),
    };
  }

  #pauseClock(clock: Clock, { reason, since }: Omit<Wait, "kind">): () => void {
    const resume = clock.pause(since);
    this.waiting = reason;
    return () => {
      this.waiting = null;
      resume();
    };
  }

  async #take(action: HostAction): Promise<void> {
    const { emit } = this.#journal;
    if (action.type === "handover" || action.type === "stop") return emit(action);
    if (action.type === "turn") return this.#takeTurn(action);
    const { paths, ...relay } = action;
    const source = paths.length > 0 ? this.#member(action.from).collector : null;
    const files = (await source?.copyTo(this.#member(action.to).sandbox, paths, this.#context.streamBlob)) ?? [];
    emit({ ...relay, sha256: sha256(action.text), files });
  }

  async #takeTurn(action: Extract<HostAction, { type: "turn" }>): Promise<void> {
    const journal = this.#journal;
    const { participant: name, turn, conversation } = action;
    const member = this.#member(name);
    const { participant, agent, clock, pacer, position } = member;
    if (conversation > position.conversation) {
      await agent.newConversation(await this.#plan.savedSessions(member));
      if (journal.signal.aborted) return;
    }
    Object.assign(position, { turn, conversation });
    const { limit, ...timeLeft } = journal.referee.timeLeft(name);
    journal.emit(action);
    pacer?.beginTurn();
    clock.start({ ...timeLeft, expired: () => journal.stop(limit) });
    let outcome = { ok: false, detail: "" };
    try {
      const { outOfMemory, ...rest } = await agent.turn(messageText(action.message), journal.signal);
      outcome = rest;
      if (outOfMemory && !journal.signal.aborted) journal.stop(attributeStop(name, OUT_OF_MEMORY));
    } catch (error) {
      this.#fail(error);
    }
    journal.emit({
      type: "rest",
      participant: name,
      ...outcome,
      seconds: clock.stop(),
      ...(pacer && { load: pacer.endTurn() }),
    });
    const isMeasured = name === SUBJECT && turn <= (this.#plan.recordedTurns ?? 0);
    // A user's own agent can change files without a tool call, so its requests may not show the changes.
    const isNeeded = isMeasured || participant.agent.name === "command";
    if (isNeeded && !journal.signal.aborted) await this.#recordWorkspace(member, false);
  }

  async #recordWorkspace({ participant: { name }, collector, position }: Member, final: boolean): Promise<void> {
    const withOutside = name === SUBJECT && (final || this.#plan.recordedTurns === EVERY_TURN);
    const changes = await collector?.update({ withOutside });
    if (changes) this.#journal.emit({ type: "workspace", participant: name, turn: position.turn, final, ...changes });
  }

  /** Waits until the last calls are in the log, then stops all processes and records the final workspace. */
  async #finishMember(member: Member): Promise<void> {
    const { emit, referee } = this.#journal;
    await member.drain();
    member.pacer?.close();
    if (!member.collector || referee.stop === null || referee.stop.end === "interrupted") return;
    try {
      await member.sandbox.halt();
      await this.#recordWorkspace(member, true);
    } catch (error) {
      this.error ??= error;
      // If the subject itself brought its sandbox down, there is no final workspace, but the attempt keeps its end.
      const loss = this.losses.get(member.participant.name);
      if (countsInRates(referee.stop.end) && loss?.end !== referee.stop.end) {
        emit({ type: "stop", ...(loss ? stopForLoss(loss) : hostFault(error)) });
      }
    }
  }

  readonly #fail = (error: unknown): void => {
    this.error ??= error;
    this.#journal.stop(hostFault(error));
  };

  #member(name: string): Member {
    const member = this.members.get(name);
    if (!member) throw new Error(`${name} has no sandbox`);
    return member;
  }
}

function stopForLoss({ end, detail, crowded }: Loss): Stop {
  return crowded ? { end: "interrupted", cause: "crowded", detail } : { end, detail };
}

function hostFault(error: unknown): Stop {
  if (error instanceof SandboxLostError)
    return stopForLoss({ end: "error", detail: error.message, crowded: error.crowded });
  const stop: Stop = { end: "error", detail: messageOf(error) };
  return error instanceof PInspectError ? { ...stop, setup: true } : stop;
}
