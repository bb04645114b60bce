// Earlier formats stored inline reasoning as speech, or speech as reasoning. Grading under a later lock needs both right.

import type { Event } from "../../format/events.ts";
import type { Participant } from "../../format/participant.ts";
import { FORMAT, type Format } from "../../format/versions.ts";
import { readReply } from "../../referee/log-reading.ts";
import { readingOf } from "./readings.ts";

/** The events of a log, with the blocks of its replies as a lock of the format `reader` reads their bytes. */
export function withRepliesReadAgain(
  events: Event[],
  writer: Format,
  participants: Participant[],
  reader: number = FORMAT.number,
): Event[] {
  if (writer.number >= reader) return events;
  const wires = new Map(participants.map(({ name, model }) => [name, readingOf(reader).wire(model)]));
  return events.map((event) => {
    const wire = event.type === "reply" ? wires.get(event.participant) : undefined;
    return event.type === "reply" && wire ? { ...event, blocks: readReply(event, wire).blocks } : event;
  });
}
