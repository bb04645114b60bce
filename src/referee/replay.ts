// Follows a fork through its prefix: what each request must hold, and what the lock answers.
import { PInspectError } from "../base/errors.ts";
import type { Arm, Design } from "../format/design.ts";
import type { Placement, Ruling, SourcedBlock } from "../format/events.ts";
import { findPrefix, type PrefixStep, prefixToolResults, type Start } from "../format/start.ts";
import type { Block } from "../wire/types.ts";
import { firstDifference, masker } from "./scaffold.ts";

/** Null for an arm that is no fork. */
export function replayOf(design: Design, { id, start, subject }: Arm): Replay | null {
  if (!start) return null;
  const steps = findPrefix(design, start)?.steps ?? [];
  if (steps.length > start.step) return new Replay(start, steps, subject.agent.name === "bare");
  throw new PInspectError("check", `The lock lacks the prefix of arm ${id}. Lock the experiment again.`);
}

export class Replay {
  readonly #start: Start;
  readonly #steps: PrefixStep[];
  readonly #sendsRecorded: boolean;
  /** The main thread's requests so far, and the parent's blocks of the latest. */
  #step = 0;
  #blocks: Block[] = [];

  /** `sendsRecorded`: the agent sends the parent's results, whatever its tools give now. */
  constructor(start: Start, steps: PrefixStep[], sendsRecorded: boolean) {
    this.#start = start;
    this.#steps = steps;
    this.#sendsRecorded = sendsRecorded;
  }

  get step(): number {
    return this.#step;
  }

  /** A request of the main thread has gone to the model. */
  get isLive(): boolean {
    return this.#step > this.#start.step;
  }

  /** The latest request of the main thread is the first live one, and some were replayed. */
  get isAtFork(): boolean {
    return this.#start.step > 0 && this.#step === this.#start.step + 1;
  }

  /** The recorded reply to the main thread's latest request, or null if the live model answers it. */
  get reply(): PrefixStep["reply"] {
    return this.isLive ? null : (this.#steps[this.#step - 1]?.reply ?? null);
  }

  /** The message to add before the next request. */
  get say(): string | null {
    return this.#step === this.#start.step ? this.#start.say : null;
  }

  /** For one call of the latest reply, the parent's result and the result to send now. Null if it is not replayed. */
  result(index: number): { recorded: string; sent: string } | null {
    const results = this.isLive ? [] : prefixToolResults({ steps: this.#steps }, this.#step);
    const recorded = results[index];
    if (recorded === undefined) return null;
    const isLast = this.#step === this.#start.step && index === results.length - 1;
    return { recorded, sent: (isLast ? this.#start.result : null) ?? recorded };
  }

  /** Returns why these blocks cannot be the main thread's next request, or null if they can. */
  violation(sent: Block[]): string | null {
    if (this.isLive) return null;
    const { blocks } = this.#expectedRequest();
    const plain = masker([]);
    const at = blocks.findIndex(({ id, sealed }, index) => id !== sent[index]?.id || sealed !== sent[index]?.sealed);
    const difference =
      firstDifference(blocks.map(plain), sent.map(plain), "the parent") ??
      (at < 0 ? null : `its block ${at + 1}, a ${blocks[at]?.kind}, has another id or signature`);
    return difference && `the request of step ${this.#step + 1} is not the parent's: ${difference}`;
  }

  /** Returns the ruling for the main thread's next request. Call this only if `violation` returned null. */
  ruling(placement: Placement): Pick<Ruling, "placement" | "replayed"> {
    if (this.isLive) return { placement };
    const { blocks, changed } = this.#expectedRequest();
    const doubted = placement.added.filter(({ kind, source }) => kind === "result" && source === "unaccounted");
    const recorded = new Set(this.#sendsRecorded ? doubted.map(({ index }) => index) : []);
    const added = placement.added.flatMap((part, at, all): SourcedBlock[] => {
      const { index } = part;
      if (!changed.includes(index) && !recorded.has(index)) return [part];
      const source = changed.includes(index) ? "lock" : "tool";
      return all[at - 1]?.index === index ? [] : [{ ...part, text: blocks[index]?.text ?? "", source }];
    });
    return { placement: { ...placement, added }, ...(this.#step < this.#start.step && { replayed: true }) };
  }

  /** A request of the main thread was forwarded. */
  accept(): void {
    if (!this.isLive) this.#blocks = this.#parentBlocks();
    this.#step++;
  }

  #parentBlocks(): Block[] {
    const { kept = 0, added = [] } = this.#steps[this.#step] ?? {};
    return [...this.#blocks.slice(0, kept), ...added];
  }

  /** The expected next request, and the indices of the blocks that the fork changed or added. */
  #expectedRequest(): { blocks: Block[]; changed: number[] } {
    const blocks = this.#parentBlocks();
    const { step, say, result } = this.#start;
    const changed: number[] = [];
    if (this.#step !== step) return { blocks, changed };
    const last = blocks.findLastIndex(({ kind }) => kind === "result");
    if (result !== null && blocks[last]) {
      blocks[last] = { ...blocks[last], text: result };
      changed.push(last);
    }
    if (say !== null) changed.push(blocks.push({ kind: "text", role: "user", text: say }) - 1);
    return { blocks, changed };
  }
}
