// Lists the settings and files that a run was given, apart from the texts that its requests show.
import * as z from "zod";
import { type FileEntry, modeOf } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { count } from "../base/text.ts";
import { getOwn, isMap } from "../base/values.ts";
import { type Arm, participantsOf } from "../format/design.ts";
import { SUBJECT } from "../format/events.ts";
import { isListingSchema } from "../format/listings.ts";
import { Allowance, Limits, Participant, Partner } from "../format/participant.ts";
import { participantIn, type StoredRecord } from "./record.ts";
import type { RunState } from "./runs.ts";

export interface GivenInputs {
  /** Holds each value as JSON under its path, such as `model.settings.reasoning.effort`. */
  settings: Record<string, string>;
  /** Describes each file under a path such as `workspace/CLAUDE.md`. Files that are the same in every arm are left out. */
  files: Record<string, string>;
}

/** The shape that `listGiven` walks through. It tells folders and PInspect's own keys apart from the user's data. */
const Listed = Participant.extend({
  newConversationInTurns: z.array(z.int()),
  limits: Limits.extend({ total: Allowance }),
  partners: z.array(Partner),
});

export function givenTo({ design }: StoredRecord, run: RunState, role: string): GivenInputs {
  const { settings, files } = listGiven(participantIn(run, role), run.arm);
  const others = design.arms.flatMap((other) => {
    return participantsOf(other).flatMap((one) => (one.name === role ? listGiven(one, other).files : []));
  });
  const varied = [...files].filter(([path, what]) => others.some((other) => other.get(path) !== what));
  return { settings: Object.fromEntries(settings), files: Object.fromEntries(varied) };
}

function listGiven(
  participant: Participant,
  { partners, total, start }: Arm,
): Record<keyof GivenInputs, Map<string, string>> {
  const { name, mission: _mission, system: _system, agent, limits, messages, ...rest } = participant;
  // A request shows the text of a message, but it does not show that the message starts a new conversation.
  const newConversationInTurns = messages.flatMap(({ newConversation }, index) => (newConversation ? index + 2 : []));
  const given = { settings: new Map<string, string>(), files: new Map<string, string>() };
  // The schema is undefined inside data that the user wrote, such as a tool's input.
  const add = (value: unknown, schema: z.core.$ZodType | undefined, path: string): void => {
    if (value === null || value === undefined || (Array.isArray(value) && value.length === 0)) return;
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) add(value, schema.unwrap(), path);
    else if (isListingSchema(schema)) {
      for (const entry of withoutParents(value as FileEntry[]))
        given.files.set(`${path}/${entry.path}`, describeEntry(entry));
    } else if (Array.isArray(value) && value.every(isMap)) {
      const itemSchema = schema instanceof z.ZodArray ? schema.element : undefined;
      for (const [index, item] of value.entries())
        add(item, itemSchema, `${path}.${typeof item.name === "string" ? item.name : index}`);
    } else if (isMap(value)) {
      // The order of a JSON Schema's properties is part of what the model is told.
      const order = !schema && path.endsWith(".properties") ? Object.keys(value) : [];
      if (order.length > 1) given.settings.set(path, canonical(order));
      for (const [key, part] of Object.entries(value)) {
        const partSchema = schema instanceof z.ZodObject ? getOwn<z.ZodType>(schema.shape, key) : undefined;
        if (partSchema && (key === "scaffold" || key === "acceptedInput")) continue;
        const written = partSchema ? writtenName(key) : key;
        add(part, partSchema, path === "" ? written : `${path}.${written}`);
      }
    } else given.settings.set(path, canonical(value));
  };
  const listed = {
    ...rest,
    newConversationInTurns,
    agent,
    limits: { ...limits, total },
    partners: name === SUBJECT ? partners : null,
  };
  add(listed, Listed, "");
  if (start && name === SUBJECT) add({ record: start.record, run: start.run, step: start.step }, undefined, "start");
  return given;
}

/** The experiment file has `web_tools` where the lock has `webTools`. */
function writtenName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function withoutParents(listing: FileEntry[]): FileEntry[] {
  const parents = new Set(listing.map((entry) => entry.path.replace(/\/?[^/]*$/, "")));
  return listing.filter((entry) => !parents.has(entry.path));
}

function describeEntry(entry: FileEntry): string {
  if (entry.type === "link") return `link to ${entry.target}`;
  if (entry.type !== "file") return entry.type;
  return `${count(entry.size, "byte")}, mode ${modeOf(entry).toString(8)}, SHA-256 ${entry.sha256.slice(0, 16)}`;
}
