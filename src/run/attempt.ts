// One attempt: start the participants, take each action that the referee asks for, keep the workspaces.

import { statePathsOf } from "../agents/agents.ts";
import { Collector } from "../agents/collect.ts";
import { give, type SetupOutcome, setupMinutes } from "../agents/given.ts";
import { type ParticipantHandle, startParticipant } from "../agents/participant.ts";
import type { Repositories } from "../agents/repositories.ts";
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { needsSandbox } from "../agents/tool-runner.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import type { FileEntry, KeepBlob, StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { asGiven, deltaOf } from "../base/listings.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { counts } from "../format/ends.ts";
import { type Stop, SUBJECT } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import { isRepository } from "../format/repository.ts";
import type { GatewayHooks, RequestPolicy, Wait } from "../gateway/hooks.ts";
import type { Providers } from "../gateway/providers.ts";
import type { Upstream } from "../gateway/upstream.ts";
import type { Endpoint } from "../referee/addresses.ts";
import { blame, scaffoldOf, totalLimit } from "../referee/referee.ts";
import { textOf } from "../referee/sources.ts";
import type { HostAction } from "../referee/turns.ts";
import { type Loss, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import { withPosition } from "../scripted/position.ts";
import { Clock } from "./clock.ts";
import type { Journal } from "./journal.ts";

/** What all attempts of one command share. */
export interface RunContext {
  sandboxFactory: SandboxFactory;
  providers: Providers;
  barred: Endpoint[];
  streamBlob: StreamBlob;
  keepBlob: KeepBlob;
  repositories: Repositories;
  oneAtATime(work: () => Promise<void>): Promise<void>;
  /** Asked before each model call. */
  withinBudget(): boolean;
}

interface Started {
  participant: Participant;
  sandbox: Sandbox;
  toolSandbox: Sandbox | null;
}

interface Member extends ParticipantHandle {
  participant: Participant;
  clock: Clock;
  collector: Collector;
  /** Its workspace as last kept, or else as given. */
  listing: FileEntry[];
  /** Of its latest message. */
  position: { turn: number; conversation: number };
}

const TOO_LARGE: Stop = { end: "limit:resources", detail: "a request is larger than the limit of 32 MiB" };

export class Attempt {
  /** Why the attempt is held up at the moment. */
  waiting: string | null = null;
  readonly #design: Design;
  readonly #arm: Arm;
  readonly #journal: Journal;
  readonly #context: RunContext;
  readonly #sandboxes: Sandbox[] = [];
  readonly #members = new Map<string, Member>();
  readonly #losses = new Map<string, Loss>();

  constructor(design: Design, arm: Arm, journal: Journal, context: RunContext) {
    this.#design = design;
    this.#arm = arm;
    this.#journal = journal;
    this.#context = context;
  }

  /** Rejects only if the record cannot be written. */
  async run(): Promise<Stop> {
    const journal = this.#journal;
    try {
      const participants = participantsOf(this.#arm);
      const started: Started[] = [];
      const startAll = async (): Promise<void> => {
        for (const participant of participants) started.push(await this.#startSandboxes(participant));
      };
      // Under a cluster's quota, runs that each held one sandbox could wait for their next for ever.
      await (participants.length > 1 || participants.some(needsSandbox)
        ? this.#context.oneAtATime(startAll)
        : startAll());
      for (const one of started) await this.#startMember(one);
      for (let action = journal.nextAction(); action; action = journal.nextAction()) await this.#make(action);
    } catch (error) {
      journal.stop(hostFault(error));
    }
    for (const member of this.#members.values()) await this.#leave(member);
    const closing = Promise.all(this.#sandboxes.map((sandbox) => sandbox.close()));
    return journal.close().finally(() => closing);
  }

  async #startSandboxes(participant: Participant): Promise<Started> {
    const { name } = participant;
    const { sandboxFactory } = this.#context;
    const journal = this.#journal;

    const began = performance.now();
    const onWait = (reason: string): void => {
      this.waiting = reason;
    };
    const minutes = participantsOf(this.#arm).reduce(
      (sum, one) => sum + (one.limits.minutes ?? 1440) + setupMinutes(one),
      0,
    );
    const sandbox = await sandboxFactory.start(participant, { signal: journal.signal, onWait, minutes });
    this.#sandboxes.push(sandbox);
    const toolSandbox = needsSandbox(participant)
      ? await sandboxFactory.start({ ...participant, agent: null }, { signal: journal.signal, onWait, minutes })
      : null;
    if (toolSandbox) this.#sandboxes.push(toolSandbox);
    if (this.waiting !== null) {
      const seconds = Math.round(performance.now() - began) / 1000;
      journal.emit({ type: "wait", participant: name, reason: this.waiting, seconds });
      this.waiting = null;
    }
    void sandbox.lost.then((loss) => {
      this.#losses.set(name, loss);
      const hasBegun = journal.referee.tallies.some(({ turns }) => turns > 0);
      journal.stop(hasBegun ? blame(name, loss) : { end: "error", detail: `before the first turn: ${loss.detail}` });
    });
    return { participant, sandbox, toolSandbox };
  }

  async #startMember({ participant, sandbox, toolSandbox }: Started): Promise<void> {
    const { name, model } = participant;
    const { providers, barred, streamBlob, keepBlob } = this.#context;
    const journal = this.#journal;
    const collector = new Collector(sandbox, participant.sandbox, keepBlob, statePathsOf(participant.agent.name));
    const listing = await this.#give(participant, sandbox, collector);
    const clock = new Clock();
    const position = { turn: 0, conversation: 1 };
    const upstream = providers.upstream(model);
    const hooks = this.#hooksOf(name, clock);
    let forked: Promise<void> | undefined;
    const send: Upstream["send"] = async (request) => {
      if (hooks.replay?.isAtFork) forked ??= this.#fork(collector, listing, clock);
      if (forked) await forked;
      return upstream.send(providers.own.length > 0 ? withPosition(request, position) : request);
    };
    const handle = await startParticipant({
      participant,
      sandbox,
      toolSandbox,
      toolCalls: journal.referee.toolCallsOf(name),
      hooks,
      upstream: { ...upstream, send },
      barred,
      streamBlob,
    });
    const member = { ...handle, participant, clock, position, collector, listing };
    this.#members.set(name, member);
  }

  /** Returns the workspace at the start, and records it where the lock does not list it all. */
  async #give(participant: Participant, sandbox: Sandbox, collector: Collector): Promise<FileEntry[]> {
    const { name, workspace, setup } = participant;
    const { emit, signal } = this.#journal;
    const onSetup = (outcome: SetupOutcome): void => emit({ type: "setup", participant: name, ...outcome });
    const put = await give(sandbox, participant, { repositories: this.#context.repositories, signal, onSetup });
    const { files, ...outside } = await collector.given(participant, put);
    if (setup || participant.sandbox.root || workspace.some(isRepository)) {
      emit({ type: "given", participant: name, ...deltaOf(asGiven(workspace), files), ...outside });
    }
    return files;
  }

  /** Neither the files that the prefix made nor its time are the subject's. */
  async #fork(collector: Collector, given: FileEntry[], clock: Clock): Promise<void> {
    try {
      this.#journal.emit({ type: "fork", participant: SUBJECT, ...deltaOf(given, await collector.workspace()) });
      clock.reset();
    } catch (error) {
      this.#journal.stop(hostFault(error));
    }
  }

  #hooksOf(participant: string, clock: Clock): GatewayHooks {
    const { signal, emit } = this.#journal;
    return {
      recorder: { participant, signal, emit },
      policy: this.#policyOf(participant),
      replay: participant === SUBJECT ? this.#journal.referee.replay : null,
      clock: { pauseClock: (wait) => this.#wait(clock, wait), extendDeadline: () => clock.extendDeadline() },
    };
  }

  #policyOf(participant: string): RequestPolicy {
    const journal = this.#journal;
    return {
      rule: (screening, headers) => {
        const ruling = journal.referee.rule(participant, screening, headers);
        if (ruling.verdict !== "forwarded" || this.#context.withinBudget()) return ruling;
        journal.stop({ end: "interrupted", detail: "the budget is spent" });
        return journal.referee.rule(participant, screening, headers);
      },
      tooLarge: () => journal.stop(blame(participant, TOO_LARGE)),
    };
  }

  #wait(clock: Clock, { reason, since }: Wait): () => void {
    const resume = clock.pause(since);
    this.waiting = reason;
    return () => {
      this.waiting = null;
      resume();
    };
  }

  async #make(action: HostAction): Promise<void> {
    const { emit } = this.#journal;
    if (action.type === "handover" || action.type === "stop") return emit(action);
    if (action.type === "turn") return this.#turn(action);
    const { paths, ...relay } = action;
    const files = paths.length > 0 ? await this.#copyFiles(action.to, paths) : [];
    emit({ ...relay, sha256: sha256(action.text), files });
  }

  async #turn(action: Extract<HostAction, { type: "turn" }>): Promise<void> {
    const journal = this.#journal;
    const { participant: name, turn, conversation } = action;
    const member = this.#member(name);
    if (conversation > member.position.conversation) {
      await member.agent.newConversation(scaffoldOf(this.#design, member.participant).sessions ?? []);
      if (journal.signal.aborted) return;
    }
    Object.assign(member.position, { turn, conversation });
    const { seconds, limit } = this.#timeLeft(member.participant);
    journal.emit(action);
    const graceSeconds = 60 * (member.participant.limits.minutes ?? this.#arm.total.minutes ?? 0);
    member.clock.start({ seconds, graceSeconds, expired: () => journal.stop(limit) });
    let outcome = { ok: false, detail: "" };
    try {
      outcome = await member.agent.turn(textOf(action.message), journal.signal);
    } catch (error) {
      journal.stop(hostFault(error));
    }
    journal.emit({ type: "rest", participant: name, ...outcome, seconds: member.clock.stop() });

    // The draft before any critique is graded apart, and a user's own agent can make files with no tool call.
    const draft = turn === 1 && this.#arm.partners.length > 0;
    const isKept = (name === SUBJECT && (draft || this.#keepsTurns())) || member.participant.agent.name === "command";
    if (!journal.signal.aborted && isKept) await this.#keep(member, false);
  }

  /** Whether a measure may ask for the files as they stood after any turn. */
  #keepsTurns(): boolean {
    const { items, checks } = this.#design.measures;
    return this.#arm.subject.messages.length > 0 || [...items, ...checks].some(({ turn }) => typeof turn === "number");
  }

  #timeLeft({ name, limits }: Participant): { seconds: number; limit: Stop } {
    const { tallies } = this.#journal.referee;
    const left = (minutes: number | null, only?: string): number => {
      const used = tallies.filter(({ participant }) => participant === (only ?? participant));
      return (minutes ?? Number.POSITIVE_INFINITY) * 60 - used.reduce((sum, { seconds }) => sum + seconds, 0);
    };
    const [own, shared] = [left(limits.minutes, name), left(this.#arm.total.minutes)];
    const limit = shared < own ? totalLimit("limit:minutes") : blame(name, { end: "limit:minutes", detail: "" });
    return { seconds: Math.min(own, shared), limit };
  }

  /** Makes the partner's copies of `paths` the same as the subject's. Links do not cross. */
  async #copyFiles(partner: string, paths: string[]): Promise<FileEntry[]> {
    const { streamBlob, keepBlob } = this.#context;
    const { disk } = this.#arm.subject.sandbox;
    const found = await this.#member(SUBJECT).sandbox.collect(WORKSPACE, keepBlob, { disk, paths });
    const files = found.filter(({ type }) => type === "file" || type === "folder");
    const { sandbox } = this.#member(partner);
    // The last copy may hold read-only folders.
    const remove = 'for path; do [ -L "$path" ] || chmod -R u+rwX -- "$path"; done; rm -rf -- "$@"';
    await sandbox.exec({ argv: ["bash", "-c", remove, "rm", ...paths], outputBytes: 0, seconds: 60 });
    await sandbox.put(WORKSPACE, files, streamBlob);
    return files;
  }

  async #keep(member: Member, final: boolean): Promise<void> {
    const { name } = member.participant;
    const files = await member.collector.workspace();
    const outside =
      (final || this.#keepsTurns()) && name === SUBJECT ? await member.collector.outside() : { home: null };
    const turn = this.#journal.referee.tallies.find(({ participant }) => participant === name)?.turns ?? 0;
    this.#journal.emit({
      type: "workspace",
      participant: name,
      turn,
      final,
      ...deltaOf(member.listing, files),
      ...outside,
    });
    member.listing = files;
  }

  /** Lets the last calls reach the record, then keeps the workspace as it stands with nothing running. */
  async #leave(member: Member): Promise<void> {
    const { emit, referee } = this.#journal;
    const { name } = member.participant;
    await member.drain();
    if (referee.stop === null || referee.stop.end === "interrupted") return;
    try {
      await member.sandbox.halt();
      await this.#keep(member, true);
    } catch (error) {
      // A sandbox that the subject itself brought down leaves no workspace, and the end stands.
      const loss = this.#losses.get(name);
      if (counts(referee.stop.end) && loss?.end !== referee.stop.end) {
        emit({ type: "stop", ...(loss ?? hostFault(error)) });
      }
    }
  }

  #member(name: string): Member {
    const member = this.#members.get(name);
    if (!member) throw new Error(`${name} has no sandbox`);
    return member;
  }
}

function hostFault(error: unknown): Stop {
  const stop: Stop = { end: "error", detail: messageOf(error) };
  return error instanceof PInspectError ? { ...stop, setup: true } : stop;
}
