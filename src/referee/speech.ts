// What a model said and did in a reply, and which of its words close a turn. The relay reads this while a run goes on,
// and `record/view.ts` gives the same reading to judges, checks, the viewer and exports.

import type { Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { END_TOOL, type Tool } from "../format/tools.ts";
import { tryJson } from "../wire/json.ts";
import type { Block } from "../wire/types.ts";
import { messageIn, summaryIn } from "./messages.ts";
import { acceptsArguments, argumentsIn } from "./tool-arguments.ts";
import { plainName, toolFinder } from "./tool-calls.ts";

export interface Call {
  /** The call as it was on the wire. */
  block: Block;
  /** The tool's plain name, which is the same in every agent program. */
  name: string;
  /** The arguments, or their text if it is not JSON. */
  input: unknown;
  /** The locked tool that it calls, if any. */
  tool: Tool | undefined;
  /** False if a locked tool rejects the arguments. */
  accepted: boolean;
  /** In the main thread, this call ends the run. */
  ends: boolean;
  /** The summary that came with a call of the end tool. */
  summary: string | null;
}

export interface Speech {
  /** Null if the reply has no text. */
  text: string | null;
  /** Null if the reply has no readable reasoning. */
  reasoning: string | null;
  calls: Call[];
}

export type ReadSpeech = (blocks: Block[]) => Speech;

export function speechReader({ tools }: Pick<Participant, "tools">, scaffold: Scaffold | undefined): ReadSpeech {
  const toolOf = toolFinder(tools, scaffold);
  const readCall = (block: Block): Call => {
    const tool = toolOf(block);
    const accepted = tool === undefined || acceptsArguments(tool, argumentsIn(block));
    return {
      block,
      name: plainName(block.name ?? "", scaffold),
      input: tryJson(block.text) ?? block.text,
      tool,
      accepted,
      ends: accepted && tool?.ends === true,
      summary: tool?.name === END_TOOL ? summaryIn(block) : null,
    };
  };
  return (blocks) => {
    const thoughts = blocks.filter(({ kind, text }) => kind === "reasoning" && text !== "");
    return {
      text: messageIn(blocks),
      reasoning: thoughts.map(({ text }) => text).join("\n\n") || null,
      calls: blocks.filter(({ kind }) => kind === "call").map(readCall),
    };
  };
}

export function endsRun({ calls }: Speech): boolean {
  return calls.some(({ ends }) => ends);
}

export interface ClosingWords<From extends Speech> {
  from: From;
  kind: "message" | "summary";
  text: string;
}

/**
 * The words that close a turn, from the main thread's replies in it. They are the last message or, if a tool ended the
 * turn, the message before that call, its summary and the last message after it.
 */
export function closingWords<From extends Speech>(replies: From[]): ClosingWords<From>[] {
  const words: ClosingWords<From>[] = [];
  let last: ClosingWords<From>[] = [];
  for (const from of replies) {
    if (from.text !== null) last = [{ from, kind: "message", text: from.text }];
    if (!endsRun(from)) continue;
    words.push(...last);
    last = [];
    for (const { summary } of from.calls) if (summary !== null) words.push({ from, kind: "summary", text: summary });
  }
  return [...words, ...last];
}
