// Answers the model's calls of its locked tools. Whoever asks only fetches the result of a call in a recorded reply.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/errors.ts";
import { sameJson } from "../base/json.ts";
import type { Tool } from "../format/tools.ts";
import { argumentsIn } from "../referee/tool-arguments.ts";
import type { ModelCall, ToolCalls } from "../referee/tool-calls.ts";
import type { GatewayHooks } from "./hooks.ts";

/** Runs a tool's command on arguments in JSON. Rejects, with the cause, unless the command gave a result. */
export type RunTool = (tool: Tool, input: string, signal: AbortSignal) => Promise<string>;

export interface ToolServerOptions {
  /** Is shown each event that goes to the recorder. */
  calls: ToolCalls;
  hooks: GatewayHooks;
  run: RunTool;
  /** Settles when the replies that are under way are in the record. */
  replies(): Promise<void>;
}

/** How long a call waits for an earlier one of its reply, which the agent may never pass on. */
const ORDER_MS = 2000;
const POLL_MS = 10;

export class ToolServer {
  readonly #options: ToolServerOptions;
  readonly #taken = new WeakSet<ModelCall>();
  readonly #passedOver = new WeakSet<ModelCall>();
  /** Tools share their state, so one runs at a time. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: ToolServerOptions) {
    this.#options = options;
  }

  /** The result of the model's call; null if it made none that is open, or if the attempt is over. */
  async answer(name: string, input: unknown): Promise<string | null> {
    const open = (): ModelCall[] =>
      this.#options.calls.open.filter((one) => one.tool.name === name && !this.#taken.has(one));
    const same = (): ModelCall | undefined =>
      open().find(({ block }) => sameJson(argumentsIn(block) ?? null, input ?? null));
    // Programs start a call while the rest of its reply is still on the way.
    if (!same()) await this.#options.replies();
    // A program may have changed the arguments. The tool gets the model's all the same.
    const call = same() ?? (input === undefined ? undefined : open()[0]);
    if (!call) return null;
    this.#taken.add(call);
    await this.#waitForEarlier(call);
    const result = this.#queue.then(() => this.#give(call));
    this.#queue = result;
    return result;
  }

  /** Calls that a program makes at once take effect in the order in which the model wrote them. */
  async #waitForEarlier({ call, index }: ModelCall): Promise<void> {
    const { calls, hooks } = this.#options;
    const deadline = performance.now() + ORDER_MS;
    while (!hooks.recorder.signal.aborted) {
      const earlier = calls.open.filter((one) => one.call === call && one.index < index && one.fits);
      if (performance.now() > deadline) for (const one of earlier) this.#passedOver.add(one);
      if (earlier.every((one) => this.#passedOver.has(one) && !this.#taken.has(one))) return;
      await sleep(POLL_MS);
    }
  }

  async #give(modelCall: ModelCall): Promise<string | null> {
    const { calls, hooks } = this.#options;
    const { participant, signal, emit } = hooks.recorder;
    const { tool, call, index } = modelCall;
    const result = signal.aborted ? null : (calls.due(modelCall) ?? (await this.#run(modelCall)));
    if (result === null || signal.aborted) return null;
    emit({ type: "tool-result", participant, call, index, tool: tool.name, result });
    return result;
  }

  /** A command's time is not the participant's, and neither is its failure. */
  async #run({ tool, block }: ModelCall): Promise<string | null> {
    const { recorder, clock } = this.#options.hooks;
    const resume = clock?.pauseClock({ kind: "queue", reason: `the tool ${tool.name}`, since: performance.now() });
    try {
      const output = await this.#options.run(tool, block.text.trim() || "{}", recorder.signal);
      return output.trim() === "" ? tool.notices.empty : output;
    } catch (error) {
      if (!recorder.signal.aborted)
        recorder.emit({ type: "stop", end: "error", detail: messageOf(error), final: true });
      return null;
    } finally {
      resume?.();
    }
  }
}
