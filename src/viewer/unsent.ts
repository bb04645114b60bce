// Finds the results of the last tool calls before a limit. They appear only in a request that the gateway withheld.
import { type Arm, participantsOf } from "../format/design.ts";
import type { Event } from "../format/events.ts";
import { requestBody } from "../record/requests.ts";
import type { Happening, Step } from "../record/transcript.ts";
import type { Block } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";

export function findUnsentResults(arm: Arm, events: Event[], transcript: Happening[]): Map<Step, Block[]> {
  const found = new Map<Step, Block[]>();
  for (const event of events) {
    if (event.type !== "request" || event.verdict !== "withheld") continue;
    const { participant, call, target } = event;
    const model = participantsOf(arm).find(({ name }) => name === participant)?.model;
    const blocks = model ? readRequestBlocks(wireFor(model), target, requestBody(events, participant, call)) : [];
    const last = blocks.findLastIndex(({ role }) => role === "assistant");
    const answered = blocks.slice(0, last + 1).findLast(({ kind }) => kind === "call");
    const step = transcript.findLast((entry): entry is Step => {
      if (entry.type !== "step" || entry.participant !== participant || entry.call > call) return false;
      const lastCall = entry.reply?.blocks.findLast(({ kind }) => kind === "call");
      return (
        lastCall !== undefined &&
        lastCall.name === answered?.name &&
        (lastCall.id === undefined || lastCall.id === answered?.id)
      );
    });
    const results = blocks.slice(last + 1).filter(({ role }) => role === "tool");
    if (step?.results.length === 0 && results.length > 0) found.set(step, results);
  }
  return found;
}

function readRequestBlocks(wire: ReturnType<typeof wireFor>, target: string, body: Buffer | null): Block[] {
  try {
    return body ? wire.requestReader()(target, body).blocks : [];
  } catch {
    // After an attempt ends, every request is withheld, including requests that are not model calls.
    return [];
  }
}
