// Earlier formats stored inline reasoning as speech, or speech as reasoning. Grading under a later lock needs both right.

import type { Event, EventOf } from "../../format/events.ts";
import type { Participant } from "../../format/participant.ts";
import { FORMAT, type Format } from "../../format/versions.ts";
import { mayWriteUpdates } from "../../models/claude.ts";
import { readReply } from "../../referee/log-reading.ts";
import { screenFor } from "../../referee/policy.ts";
import { withUpdateMode } from "../../referee/updates.ts";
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

/** Earlier formats did not store how progress updates appear. `bodyOf` must be given the log's requests in order. */
export function withUpdateModes(
  events: Event[],
  writer: Format,
  participants: Participant[],
  bodyOf: (request: EventOf<"request">) => Buffer,
): Event[] {
  const affected = participants.filter(({ model }) => mayWriteUpdates(model));
  if (writer.number >= FORMAT.number || affected.length === 0) return events;
  const clients = new Map(affected.map(({ name, model }) => [name, { model, screen: screenFor(model, true) }]));
  return events.map((event) => {
    const client = event.type === "request" ? clients.get(event.participant) : undefined;
    if (event.type !== "request" || !client) return event;
    const { request } = client.screen({ ...event, body: bodyOf(event) });
    return { ...event, placement: event.placement && withUpdateMode(event.placement, client.model, request) };
  });
}
