// What a model said and did in a reply, and which of its words close a turn. The relay reads this while a run goes on,
// and `record/view.ts` gives the same reading to judges, checks, the viewer and exports.

import type { Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { END_TOOL, type Tool } from "../format/tools.ts";
import { asFields, isBlank, tryJson } from "../wire/json.ts";
import type { Block } from "../wire/types.ts";
import { messageIn, summaryIn } from "./messages.ts";
import { acceptsArguments, argumentsIn } from "./tool-arguments.ts";
import { plainName, toolFinder } from "./tool-calls.ts";
import { possibleUpdates, summarisedUpdates, type UpdateMode } from "./updates.ts";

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
  /** The vendor's summary of what the model said before its calls. It counts as the model's words. */
  update: string | null;
  /** After its last text, the reply has words that the vendor summarised, or a block in which it may have hidden some. */
  isObscured: boolean;
  /** Null if the reply has no readable reasoning. */
  reasoning: string | null;
  calls: Call[];
}

export type ReadSpeech = (blocks: Block[], mode: UpdateMode) => Speech;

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
  return (blocks, mode) => {
    const calls = blocks.filter(({ kind }) => kind === "call").map(readCall);
    const updates = summarisedUpdates(blocks, mode);
    const thoughts = blocks.filter((one) => one.kind === "reasoning" && one.text !== "" && !updates.includes(one));
    const last = blocks.slice(blocks.findLastIndex(({ kind, text }) => kind === "text" && text.trim() !== "") + 1);
    // Where updates are shown, an empty block is nearly always reasoning. The vendor allows an empty update too, and
    // that matters if the run ends with nothing else to read.
    const endsSilently = endsRun({ calls }) && !endsWithArguments({ calls });
    const findObscured = mode === "shown" && !endsSilently ? summarisedUpdates : possibleUpdates;
    return {
      text: messageIn(blocks),
      update: joinTexts(updates),
      isObscured: findObscured(last, mode).length > 0,
      reasoning: joinTexts(thoughts),
      calls,
    };
  };
}

function joinTexts(blocks: Block[]): string | null {
  return blocks.map(({ text }) => text).join("\n\n") || null;
}

/** All that a reply says outside its calls, with the vendor's summary after the model's own text. Null if nothing. */
export function wordsOf({ text, update }: Pick<Speech, "text" | "update">): string | null {
  return text !== null && update !== null ? `${text}\n\n${update}` : (text ?? update);
}

export function endsRun({ calls }: Pick<Speech, "calls">): boolean {
  return calls.some(({ ends }) => ends);
}

export function endsWithArguments({ calls }: Pick<Speech, "calls">): boolean {
  return calls.some(
    ({ ends, input }) => ends && Object.values(asFields(input)).some((value) => !isBlank(value) && value !== ""),
  );
}

export interface ClosingWords<From extends Speech> {
  from: From;
  /** An `update` is the vendor's summary of a message, and a `summary` is the end tool's argument. */
  kind: "message" | "update" | "summary";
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
    if (wordsOf(from) !== null) last = [];
    if (from.text !== null) last.push({ from, kind: "message", text: from.text });
    if (from.update !== null) last.push({ from, kind: "update", text: from.update });
    if (!endsRun(from)) continue;
    words.push(...last);
    last = [];
    for (const { summary } of from.calls) if (summary !== null) words.push({ from, kind: "summary", text: summary });
  }
  return [...words, ...last];
}

/**
 * Finds the reply with the closing words of these main-thread replies, if the vendor hid or summarised those words and
 * neither a text nor the end tool's summary follows them. Finding nothing in what can be read then does not
 * show that the model did not say it. A model that was stopped in the middle of its work has no closing words.
 */
export function findObscuredEnding<From extends Speech>(replies: From[]): From | undefined {
  const last = replies.at(-1);
  if (last && last.calls.length > 0 && !endsRun(last)) return undefined;
  const closing = replies.findLast((one) => one.isObscured || one.text !== null || hasSummary(one));
  return closing?.isObscured && !hasSummary(closing) ? closing : undefined;
}

function hasSummary({ calls }: Speech): boolean {
  return calls.some(({ ends, summary }) => ends && summary !== null);
}
