// Finds the results of the last tool calls before a limit. They appear only in a request that the gateway withheld.
import { type Arm, participantsOf } from "../format/design.ts";
import type { Event } from "../format/events.ts";
import { requestBody } from "../record/requests.ts";
import type { Happening, Step } from "../record/transcript.ts";
import type { Block } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";

export function unsentResults(arm: Arm, events: Event[], transcript: Happening[]): Map<Step, Block[]> {
  const found = new Map<Step, Block[]>();
  for (const event of events) {
    if (event.type !== "request" || event.verdict !== "withheld") continue;
    const { participant, call, target } = event;
    const model = participantsOf(arm).find(({ name }) => name === participant)?.model;
    const blocks = model ? blocksIn(wireFor(model), target, requestBody(events, participant, call)) : [];
    const last = blocks.findLastIndex(({ role }) => role === "assistant");
    const answered = blocks.slice(0, last + 1).findLast(({ kind }) => kind === "call");
    const step = transcript.findLast((one): one is Step => {
      if (one.type !== "step" || one.participant !== participant || one.call > call) return false;
      const own = one.reply?.blocks.findLast(({ kind }) => kind === "call");
      return own !== undefined && own.name === answered?.name && (own.id === undefined || own.id === answered?.id);
    });
    const results = blocks.slice(last + 1).filter(({ role }) => role === "tool");
    if (step?.results.length === 0 && results.length > 0) found.set(step, results);
  }
  return found;
}

function blocksIn(wire: ReturnType<typeof wireFor>, target: string, body: Buffer | null): Block[] {
  try {
    return body ? wire.requestReader()(target, body).blocks : [];
  } catch {
    // After an attempt ends, every request is withheld, including requests that are not model calls.
    return [];
  }
}
