// How the logs of each earlier format are read again.

import type { Event } from "../../format/events.ts";
import { LOG_READING, type LogReading } from "../../referee/log-reading.ts";
import { FORMAT_1_READING } from "./format1.ts";
import { splitThinking } from "./thinking.ts";
import { earlierWire } from "./wires.ts";

/** The files that format 2 left out of a tally. */
const CACHE = /(^|\/)(__pycache__|\.\w+_cache)(\/|$)/;

function isMalformedCall(event: Event, participant: string): boolean {
  if (event.type !== "reply" || event.participant !== participant || event.replayed) return false;
  return event.fault?.kind === "call" || event.stop === "MALFORMED_FUNCTION_CALL";
}

const FORMAT_2_READING: LogReading = {
  ...LOG_READING,
  wire: ({ api }) => earlierWire(api, splitThinking),
  // Progress updates were not told from reasoning.
  placementAgrees: (stored, { updates: _, ...read }, participant) =>
    LOG_READING.placementAgrees(stored, read, participant),
  // The first request that held a result for a call counted as its answer, in whichever thread.
  canAnswer: () => true,
  // A partner answered in each of its rounds, whatever the subject had said or called.
  partnerAnswers: () => true,
  // Tries that were repeated counted towards a limit.
  limitedCost: ({ knownCost }) => knownCost,
  tally(events, participant, price, setting) {
    const earlier = { ...setting, scaffold: null, isIgnored: (path: string): boolean => CACHE.test(path) };
    const {
      withoutRetries: _,
      uncachedCost: _uncached,
      ...tally
    } = LOG_READING.tally(events, participant, price, earlier);
    return {
      ...tally,
      cost: price === null ? null : tally.cost,
      invalidCalls: 0,
      malformedCalls: events.filter((event) => isMalformedCall(event, participant)).length,
      discardedReplies: 0,
    };
  },
};

export function readingOf(format: number): LogReading {
  return [FORMAT_1_READING, FORMAT_2_READING][format - 1] ?? LOG_READING;
}
