// Answers the model's calls to locked tools. A caller can only fetch the result of a call that is in a recorded reply.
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
  /** Must see every event that goes to the recorder. */
  calls: ToolCalls;
  hooks: GatewayHooks;
  run: RunTool;
  /** Settles when all pending replies have been recorded. */
  replies(): Promise<void>;
}

/** How long a call waits for an earlier call from the same reply, which the agent may never send. */
const ORDER_MS = 2000;
const POLL_MS = 10;

export class ToolServer {
  readonly #options: ToolServerOptions;
  readonly #taken = new WeakSet<ModelCall>();
  readonly #skipped = new WeakSet<ModelCall>();
  /** Tools share their state, so one runs at a time. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: ToolServerOptions) {
    this.#options = options;
  }

  /**
   * Returns the result of the model's call. Returns null if the model has no such unanswered call or the attempt is
   * over.
   */
  async answer(name: string, input: unknown): Promise<string | null> {
    const open = (): ModelCall[] =>
      this.#options.calls.open.filter((one) => one.tool.name === name && !this.#taken.has(one));
    const findMatchingCall = (): ModelCall | undefined =>
      open().find(({ block }) => sameJson(argumentsIn(block) ?? null, input ?? null));
    // An agent program may start a tool call while the rest of the reply is still streaming.
    if (!findMatchingCall()) await this.#options.replies();
    // The agent program may have changed the arguments. The tool still gets the arguments that the model wrote.
    const call = findMatchingCall() ?? (input === undefined ? undefined : open()[0]);
    if (!call) return null;
    this.#taken.add(call);
    await this.#waitForEarlier(call);
    const result = this.#queue.then(() => this.#produceResult(call));
    this.#queue = result;
    return result;
  }

  /** Makes concurrent calls take effect in the order in which the model wrote them. */
  async #waitForEarlier({ call, index }: ModelCall): Promise<void> {
    const { calls, hooks } = this.#options;
    const deadline = performance.now() + ORDER_MS;
    while (!hooks.recorder.signal.aborted) {
      const earlier = calls.open.filter((one) => one.call === call && one.index < index && one.fits);
      if (performance.now() > deadline) for (const one of earlier) this.#skipped.add(one);
      if (earlier.every((one) => this.#skipped.has(one) && !this.#taken.has(one))) return;
      await sleep(POLL_MS);
    }
  }

  async #produceResult(modelCall: ModelCall): Promise<string | null> {
    const { calls, hooks } = this.#options;
    const { participant, signal, emit } = hooks.recorder;
    const { tool, call, index } = modelCall;
    const result = signal.aborted ? null : (calls.due(modelCall) ?? (await this.#run(modelCall)));
    if (result === null || signal.aborted) return null;
    emit({ type: "tool-result", participant, call, index, tool: tool.name, result });
    return result;
  }

  /** Runs the tool's command. Neither its time nor its failure counts against the participant. */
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
