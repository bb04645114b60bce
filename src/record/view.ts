// The one view of an attempt: what each participant was told, said and did. Judges, checks, the viewer and exports all
// start from it, so they cannot disagree about what happened.

import { groupBy } from "../base/values.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import { type Event, MAIN } from "../format/events.ts";
import { END_TOOL } from "../format/tools.ts";
import { type Call, closingWords, type Speech, speechReader } from "../referee/speech.ts";
import type { Block } from "../wire/types.ts";
import { type Happening, type Step, transcriptOf } from "./transcript.ts";

export interface AnsweredCall extends Call {
  /** What the model was sent as the result. It is empty if the model was never sent one. */
  results: Block[];
}

/** One model call. A reply that is not whole has no text and no calls, because the agent could not use it. */
export interface ViewStep extends Step, Speech {
  calls: AnsweredCall[];
  /**
   * Who made the call. A `sub-agent` is any other thread that the program marks as a sub-agent, or in which the model
   * calls a tool. The remaining threads, such as summaries and titles, are the program's `housekeeping`.
   */
  actor: "main" | "sub-agent" | "housekeeping";
}

export type RunView = (Exclude<Happening, Step> | ViewStep)[];

export function viewOf({ scaffolds }: Pick<Design, "scaffolds">, arm: Arm, events: Event[]): RunView {
  const transcript = transcriptOf(events);
  const readers = new Map(
    participantsOf(arm).map((one) => [one.name, speechReader(one, scaffolds[one.agent.scaffold])]),
  );
  const threadKey = ({ participant, thread }: Step): string => `${participant}/${thread}`;
  const working = new Set(
    transcript.flatMap((one) => (one.type === "step" && isSubAgentStep(one) ? threadKey(one) : [])),
  );
  return transcript.map((step) => {
    if (step.type !== "step") return step;
    const read = readers.get(step.participant) ?? speechReader({ tools: [] }, undefined);
    const speech = read(step.reply?.complete ? step.reply.blocks : [], step.updates);
    const blocks = speech.calls.map(({ block }) => block);
    const results = resultsByCall(blocks, step.results);
    const calls = speech.calls.map((call, at) => ({ ...call, results: results[at] ?? [] }));
    const actor = step.thread === MAIN ? "main" : working.has(threadKey(step)) ? "sub-agent" : "housekeeping";
    return { ...step, ...speech, calls, actor };
  });
}

function isSubAgentStep({ thread, reply }: Step): boolean {
  if (thread.startsWith("sub-agent")) return true;
  return thread.startsWith("side-call") && reply?.complete === true && reply.blocks.some(({ kind }) => kind === "call");
}

/** The steps of one participant that got a whole reply, as measures read them. */
export function repliesOf(view: RunView, participant: string): ViewStep[] {
  return view.flatMap((one) => {
    if (one.type !== "step" || one.participant !== participant || !one.reply?.complete) return [];
    return one.afterEnd === "closing" ? withOnlyWork(one) : one;
  });
}

/** Only an agent program asks the model again after the end tool, so what the model then says must change no result. */
function withOnlyWork(step: ViewStep): ViewStep[] {
  const calls = step.calls.filter(({ tool }) => tool?.name !== END_TOOL);
  return calls.length === 0 ? [] : [{ ...step, text: null, update: null, reasoning: null, isObscured: false, calls }];
}

/**
 * The results of each call. A result belongs to the call with its id. Where either side has no id, results come in the
 * order of the calls to their tool, and a picture goes with the result before it.
 */
export function resultsByCall(calls: Block[], results: Block[]): Block[][] {
  const paired = calls.map((): Block[] => []);
  let latest = 0;
  for (const result of results) {
    const isOpen = ({ name }: Block, at: number): boolean =>
      paired[at]?.length === 0 && (result.name === undefined || result.name === name);
    const hasId = ({ id }: Block): boolean => id !== undefined && id === result.id;
    const named = calls.filter(hasId);
    // Some servers give every call the same id.
    if (named.length === 1) latest = calls.findIndex(hasId);
    else if (result.kind === "result" && calls.some(isOpen)) latest = calls.findIndex(isOpen);
    paired[latest]?.push(result);
  }
  return paired;
}

/** The positions in the log of the relays whose text includes a vendor's summary of the sender's words. */
export function findSummarisedRelays(view: RunView): Set<number> {
  const turns = groupBy(view, ({ participant, turn }) => `${participant} ${turn}`);
  return new Set(
    [...turns.values()].flatMap((turn) => {
      const relays = turn.filter(({ type }) => type === "relay");
      const own = repliesOf(turn, relays[0]?.participant ?? "").filter(({ actor }) => actor === "main");
      return closingWords(own).some(({ kind }) => kind === "update") ? relays.map(({ event }) => event) : [];
    }),
  );
}
