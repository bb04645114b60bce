// Follows the calls that a participant's model makes of its locked tools. Only a recorded reply can make one.
import { type Event, type EventOf, MAIN } from "../format/events.ts";
import type { Scaffold } from "../format/scaffold.ts";
import type { Tool } from "../format/tools.ts";
import type { Block } from "../wire/types.ts";
import { acceptsArguments, argumentsIn } from "./tool-arguments.ts";

export interface ModelCall {
  tool: Tool;
  /** The request that the reply answers, and the call's place among that reply's blocks. */
  call: number;
  index: number;
  block: Block;
  thread: string;
  /** Whether the arguments are valid. A call with invalid arguments gets a notice and has no other effect. */
  fits: boolean;
}

/** The locked tool that a block calls. */
export type ToolOf = (block: Block) => Tool | undefined;

/** Returns a tool's plain name, given the name under which the agent program listed it to the model. */
export function plainName(listed: string, scaffold: Pick<Scaffold, "tools"> | undefined): string {
  return scaffold?.tools.find((one) => one.listed === listed)?.name ?? listed;
}

export function toolFinder(tools: Tool[], scaffold: Pick<Scaffold, "tools"> | undefined): ToolOf {
  const byListed = new Map(scaffold?.tools.map(({ name, listed }) => [listed, tools.find((one) => one.name === name)]));
  return ({ kind, name }) => (kind === "call" ? byListed.get(name ?? "") : undefined);
}

/** Whether a block is a call that ends the run, if the main thread makes it. */
export function isEnding(block: Block, toolOf: ToolOf): boolean {
  const tool = toolOf(block);
  return tool?.ends === true && acceptsArguments(tool, argumentsIn(block));
}

export class ToolCalls {
  /** The tools that were called with arguments that fit. */
  readonly called = new Set<string>();
  /** The number of calls whose arguments did not fit. */
  invalidCalls = 0;
  readonly #toolOf: ToolOf;
  readonly #threads = new Map<number, string>();
  readonly #unanswered = new Map<string, ModelCall>();
  /** The calls in each thread's latest reply, until that thread sends its next request. */
  readonly #latest = new Map<string, ModelCall[]>();
  /** How many results each tool has given. */
  readonly #given = new Map<string, number>();

  constructor(toolOf: ToolOf) {
    this.#toolOf = toolOf;
  }

  /** The calls whose threads wait for their results, in the order in which the model wrote them. */
  get open(): ModelCall[] {
    return [...this.#latest.values()].flat().filter((one) => this.unanswered(one));
  }

  unanswered({ call, index }: { call: number; index: number }): ModelCall | undefined {
    return this.#unanswered.get(`${call} ${index}`);
  }

  /** The locked text that this call must get if it is answered next; null if the tool's `run` decides. */
  due({ tool, fits }: ModelCall): string | null {
    if (!fits) return tool.notices.badArguments;
    return tool.results[Math.min(this.#given.get(tool.name) ?? 0, tool.results.length - 1)] ?? null;
  }

  /** Call this with each of the participant's own events. */
  see(event: Event): void {
    if (event.type === "request" && event.placement) {
      this.#threads.set(event.call, event.placement.thread);
      this.#latest.delete(event.placement.thread);
    }
    if (event.type === "reply") this.#seeReply(event);
    const answered = event.type === "tool-result" && this.unanswered(event);
    if (!answered) return;
    this.#unanswered.delete(`${answered.call} ${answered.index}`);
    if (answered.fits) this.#given.set(answered.tool.name, (this.#given.get(answered.tool.name) ?? 0) + 1);
  }

  #seeReply({ call, blocks, complete }: EventOf<"reply">): void {
    // While a scaffold is captured, requests have no threads.
    const thread = this.#threads.get(call) ?? MAIN;
    this.#threads.delete(call);
    // A side call may come from the subject's shell.
    if (!complete || (thread !== MAIN && !thread.startsWith("sub-agent"))) return;
    const calls = blocks.flatMap((block, index): ModelCall[] => {
      const tool = this.#toolOf(block);
      return tool ? [{ tool, call, index, block, thread, fits: acceptsArguments(tool, argumentsIn(block)) }] : [];
    });
    if (calls.length > 0) this.#latest.set(thread, calls);
    for (const one of calls) {
      this.#unanswered.set(`${call} ${one.index}`, one);
      if (one.fits) this.called.add(one.tool.name);
      else this.invalidCalls++;
    }
  }
}
