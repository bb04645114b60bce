// Converts an attempt to conversations, from which the chat-like export formats are built.

import type { Arm, Design } from "../../format/design.ts";
import type { Event } from "../../format/events.ts";
import type { Step } from "../../record/transcript.ts";
import { type ViewStep, viewOf } from "../../record/view.ts";
import { type WholeBlock, wholeBlocks } from "../../referee/parts.ts";
import { isFields } from "../../wire/json.ts";
import type { Block, Usage } from "../../wire/types.ts";

/** A block that a request added, other than a tool definition or a block of the thread's earlier exchanges. */
export interface GivenBlock {
  role: "system" | "user";
  text: string;
  /** The block as it was sent. `sources` has one entry for each consecutive part with the same source. */
  origin: { role: Block["role"]; kind: Block["kind"]; sources: string[] };
}

export interface ExportedCall {
  id: string;
  name: string;
  /** Arguments are kept as text under `input` if they are not a JSON object, repeat a key or are nested too deeply. */
  arguments: Record<string, unknown>;
  /** Null if no result was ever sent to the model. */
  result: string | null;
  /** The sources of the result's parts. */
  sources: string[];
}

/** One model call. */
export interface Exchange {
  step: Step;
  given: GivenBlock[];
  /** The tool definitions that this request added. */
  tools: Block[];
  /** The number of earlier blocks that this request left out. */
  dropped: number;
  text: string;
  /** The vendor's summary of what the model said before its calls. */
  update: string;
  reasoning: string;
  calls: ExportedCall[];
  /** This is also null for a replayed reply, which used no tokens. */
  usage: Usage | null;
  /** Why there is no complete reply. A partial reply is not exported, because the agent could not use it. */
  fault: string | null;
}

/** Lists the model calls of all participants and threads, in order. */
export function listExchanges(design: Design, arm: Arm, events: Event[]): Exchange[] {
  /** For each thread, the results of its latest step that had any. */
  const latest = new Map<string, Block[]>();
  const exchanges: Exchange[] = [];
  const sources = resultSources(events);
  for (const step of viewOf(design, arm, events)) {
    const request = events[step.event];
    if (step.type !== "step" || request?.type !== "request" || !request.placement) continue;
    const { added, dropped } = request.placement;
    const results = latest.get(qualifiedThreadName(step));
    if (!results || step.results.length > 0) latest.set(qualifiedThreadName(step), step.results);
    const fresh = wholeBlocks(added).filter((one) => one.block.kind !== "tool" && !(results && isEcho(one, results)));
    exchanges.push({
      step,
      given: fresh.map(toGivenBlock),
      tools: added.filter(({ kind }) => kind === "tool"),
      dropped,
      text: step.text ?? "",
      update: step.update ?? "",
      reasoning: step.reasoning ?? "",
      calls: exportCalls(step, sources),
      usage: step.replayed ? null : (step.reply?.usage ?? null),
      fault: describeReplyFault(step),
    });
  }
  return exchanges;
}

/** Returns a name such as `subject/main` or `critic/sub-agent-1`. */
export function qualifiedThreadName({ participant, thread }: Pick<Step, "participant" | "thread">): string {
  return `${participant}/${thread}`;
}

/**
 * Whether a block only repeats an earlier exchange. `results` are the tool results of the thread's previous exchange.
 */
function isEcho({ block, sources }: WholeBlock, results: Block[]): boolean {
  if (block.role !== "tool") return sources.includes("model");
  return (
    results.some(({ id, text }) => id === block.id && text === block.text) ||
    sources.some((source) => source !== "unaccounted")
  );
}

function toGivenBlock({ block: { role, kind, text }, sources }: WholeBlock): GivenBlock {
  const origin = { role, kind, sources: sources.filter((source, at) => source !== sources[at - 1]) };
  return { role: role === "system" ? role : "user", text, origin };
}

/** Maps each `resultKey` to the sources that the result had when it was first sent. */
function resultSources(events: Event[]): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const event of events) {
    if (event.type !== "request" || !event.placement) continue;
    for (const { block, sources } of wholeBlocks(event.placement.added.filter(({ role }) => role === "tool"))) {
      const key = resultKey(event.participant, block);
      if (!found.has(key)) found.set(key, sources);
    }
  }
  return found;
}

function resultKey(participant: string, { id, name, text }: Block): string {
  return JSON.stringify([participant, id, name, text]);
}

function exportCalls({ participant, call, calls }: ViewStep, known: Map<string, string[]>): ExportedCall[] {
  return calls.map(({ block: { id, name = "", text }, input, results }, index) => ({
    id: id ?? `${participant}-${call}-${index + 1}`,
    name,
    arguments: isFields(input) ? input : { input: text },
    result: results.length === 0 ? null : results.map((part) => part.text).join("\n"),
    sources: results.flatMap((part) => known.get(resultKey(participant, part)) ?? []),
  }));
}

function describeReplyFault({ reply }: Step): string | null {
  if (reply === null) return "The attempt stopped before a reply came.";
  return reply.complete ? null : (reply.fault?.message ?? `No whole reply came (${reply.broken ?? reply.status}).`);
}

/** A reply's message for a format that has only one. It includes the vendor's summary. */
export function wholeMessage({ text, update }: Exchange): string {
  return [text, update].filter(Boolean).join("\n\n");
}
