// One attempt: seat the participants, make each move that the referee asks for, keep the workspaces.

import type { Endpoint } from "../audit/addresses.ts";
import type { Move } from "../audit/course.ts";
import { ALL_ROLES, blame } from "../audit/referee.ts";
import { textOf } from "../audit/sources.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import type { FileEntry, ReadBlob, WriteBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { type Arm, type Participant, participantsOf } from "../experiment/design.ts";
import type { Desk } from "../gateway/desk.ts";
import type { Providers } from "../gateway/providers.ts";
import { type Stop, SUBJECT } from "../record/events.ts";
import { counts } from "../record/runs.ts";
import { type Loss, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import { Clock } from "./clock.ts";
import type { Equipment } from "./equipment.ts";
import type { Journal } from "./journal.ts";
import { type Seat, takeSeat } from "./seat.ts";

/** What all attempts of one command share. */
export interface Bench {
  equipment: Equipment;
  providers: Providers;
  barred: Endpoint[];
  readBlob: ReadBlob;
  writeBlob: WriteBlob;
  oneAtATime(work: () => Promise<void>): Promise<void>;
  /** Asked before each model call. */
  overBudget(): boolean;
}

interface Place extends Seat {
  participant: Participant;
  clock: Clock;
}

export class Attempt {
  /** Why the attempt is held up at the moment. */
  waiting: string | null = null;
  readonly #arm: Arm;
  readonly #journal: Journal;
  readonly #bench: Bench;
  readonly #sandboxes: Sandbox[] = [];
  readonly #places = new Map<string, Place>();
  readonly #losses = new Map<string, Loss>();

  constructor(arm: Arm, journal: Journal, bench: Bench) {
    this.#arm = arm;
    this.#journal = journal;
    this.#bench = bench;
  }

  /** Rejects only if the record cannot be written. */
  async run(): Promise<Stop> {
    const journal = this.#journal;
    try {
      const participants = participantsOf(this.#arm);
      const seatAll = async (): Promise<void> => {
        for (const participant of participants) await this.#seat(participant);
      };
      // Under a cluster's quota, runs that each held one sandbox could wait for their next for ever.
      await (participants.length > 1 ? this.#bench.oneAtATime(seatAll) : seatAll());
      for (let move = journal.nextMove(); move; move = journal.nextMove()) await this.#make(move);
    } catch (error) {
      journal.stop(hostFault(error));
    }
    for (const place of this.#places.values()) await this.#leave(place);
    const closing = Promise.all(this.#sandboxes.map((sandbox) => sandbox.close()));
    return journal.close().finally(() => closing);
  }

  async #seat(participant: Participant): Promise<void> {
    const { name, model } = participant;
    const { equipment, providers, barred, readBlob } = this.#bench;
    const journal = this.#journal;

    const began = performance.now();
    const onWait = (reason: string): void => {
      this.waiting = reason;
    };
    const minutes = participantsOf(this.#arm).reduce((sum, { limits }) => sum + (limits.minutes ?? 1440), 0);
    const sandbox = await equipment.start(participant, { signal: journal.signal, onWait, minutes });
    this.#sandboxes.push(sandbox);
    if (this.waiting !== null) {
      const seconds = Math.round(performance.now() - began) / 1000;
      journal.emit({ type: "wait", participant: name, reason: this.waiting, seconds });
      this.waiting = null;
    }
    void sandbox.lost.then((loss) => {
      this.#losses.set(name, loss);
      journal.stop(blame(name, loss));
    });

    const clock = new Clock();
    const seat = await takeSeat({
      participant,
      sandbox,
      desk: this.#deskOf(name, clock),
      upstream: providers.upstream(model),
      barred,
      readBlob,
    });
    this.#places.set(name, { ...seat, participant, clock });
  }

  #deskOf(participant: string, clock: Clock): Desk {
    const journal = this.#journal;
    return {
      participant,
      signal: journal.signal,
      emit: journal.emit,
      rule: (screening, headers) => {
        const ruling = journal.referee.rule(participant, screening, headers);
        if (ruling.verdict !== "forwarded" || !this.#bench.overBudget()) return ruling;
        journal.stop({ end: "interrupted", detail: "the budget is spent" });
        return journal.referee.rule(participant, screening, headers);
      },
      doubt: () => clock.doubt(),
      overwhelmed: (detail) => journal.stop(blame(participant, { end: "limit:resources", detail })),
      hold: (reason, since) => {
        const release = clock.hold(since);
        this.waiting = reason;
        return () => {
          this.waiting = null;
          release();
        };
      },
    };
  }

  async #make(move: Move): Promise<void> {
    const { emit } = this.#journal;
    if (move.type === "handover" || move.type === "stop") return emit(move);
    if (move.type === "turn") return this.#turn(move);
    const { paths, ...relay } = move;
    const files = paths.length > 0 ? await this.#copyFiles(move.to, paths) : [];
    emit({ ...relay, sha256: sha256(move.text), files });
  }

  async #turn(move: Extract<Move, { type: "turn" }>): Promise<void> {
    const journal = this.#journal;
    const { participant: name, turn } = move;
    const place = this.#place(name);
    const { seconds, limit } = this.#timeLeft(place.participant);
    journal.emit(move);
    const graceSeconds = 60 * (place.participant.limits.minutes ?? this.#arm.total.minutes ?? 0);
    place.clock.start({ seconds, graceSeconds, expired: () => journal.stop(blame(name, limit)) });
    let outcome = { ok: false, detail: "" };
    try {
      outcome = await place.agent.turn(textOf(move.message), journal.signal);
    } catch (error) {
      journal.stop(hostFault(error));
    }
    journal.emit({ type: "rest", participant: name, ...outcome, seconds: place.clock.stop() });

    // The draft before any critique is graded apart, and a user's own agent can make files with no tool call.
    const draft = name === SUBJECT && turn === 1 && this.#arm.partners.length > 0;
    if (!journal.signal.aborted && (draft || place.participant.agent.name === "command"))
      await this.#keep(place, false);
  }

  #timeLeft({ name, limits }: Participant): { seconds: number; limit: Stop } {
    const { tallies } = this.#journal.referee;
    const left = (minutes: number | null, only?: string): number => {
      const used = tallies.filter(({ participant }) => participant === (only ?? participant));
      return (minutes ?? Number.POSITIVE_INFINITY) * 60 - used.reduce((sum, { seconds }) => sum + seconds, 0);
    };
    const [own, shared] = [left(limits.minutes, name), left(this.#arm.total.minutes)];
    return { seconds: Math.min(own, shared), limit: { end: "limit:minutes", detail: shared < own ? ALL_ROLES : "" } };
  }

  /** Makes the partner's copies of `paths` the same as the subject's. Links do not cross. */
  async #copyFiles(partner: string, paths: string[]): Promise<FileEntry[]> {
    const { readBlob, writeBlob } = this.#bench;
    const found = await this.#place(SUBJECT).sandbox.collect(WORKSPACE, writeBlob, paths);
    const files = found.filter(({ type }) => type === "file" || type === "folder");
    const { sandbox } = this.#place(partner);
    await sandbox.exec({ argv: ["rm", "-rf", "--", ...paths], outputBytes: 0, seconds: 60 });
    await sandbox.put(WORKSPACE, files, readBlob);
    return files;
  }

  async #keep({ participant: { name }, sandbox }: Place, final: boolean): Promise<void> {
    const files = await sandbox.collect(WORKSPACE, this.#bench.writeBlob);
    const turn = this.#journal.referee.tallies.find(({ participant }) => participant === name)?.turns ?? 0;
    this.#journal.emit({ type: "workspace", participant: name, turn, final, files });
  }

  /** Lets the last calls reach the record, then keeps the workspace as it stands with nothing running. */
  async #leave(place: Place): Promise<void> {
    const { emit, referee } = this.#journal;
    const { name } = place.participant;
    await place.drain();
    if (referee.stop === null || referee.stop.end === "interrupted") return;
    try {
      await place.sandbox.halt();
      await this.#keep(place, true);
    } catch (error) {
      // A sandbox that the subject itself brought down leaves no workspace, and the end stands.
      const loss = this.#losses.get(name);
      if (counts(referee.stop.end) && (loss?.end ?? "error") === "error") {
        emit({ type: "stop", ...(loss ?? hostFault(error)) });
      }
    }
  }

  #place(name: string): Place {
    const place = this.#places.get(name);
    if (!place) throw new Error(`${name} has no sandbox`);
    return place;
  }
}

function hostFault(error: unknown): Stop {
  const stop: Stop = { end: "error", detail: messageOf(error) };
  return error instanceof PInspectError ? { ...stop, setup: true } : stop;
}
