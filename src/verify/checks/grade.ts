// Checks the log of a judge or of a check by itself. grading.ts holds the logs of one run against each other.

import { canonical } from "../../base/hash.ts";
import type { Event, EventOf } from "../../format/events.ts";
import type { Judge } from "../../format/measures.ts";
import type { Model } from "../../format/model.ts";
import { mayRejectSchema, withSchema } from "../../judging/calls.ts";
import { readingOf } from "../../legacy/logs/readings.ts";
import type { LogState } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import { requestReader } from "../../record/requests.ts";
import { readReply } from "../../referee/log-reading.ts";
import { CONVERSATION_FIELDS } from "../../wire/apis.ts";
import { fieldsOf, tryJson, without } from "../../wire/json.ts";
import type { Block } from "../../wire/types.ts";
import { wireFor } from "../../wire/wires.ts";
import type { Finding, Findings } from "../findings.ts";
import { CallChecker, nameOf } from "./calls.ts";
import { checkOutcome } from "./outcome.ts";

/** Request fields that carry the conversation or shape its transport. Any other is a setting. */
const CARRIERS = ["model", ...CONVERSATION_FIELDS, "stream", "stream_options", "store", "include"];

export function* checkGrade(record: StoredRecord, log: LogState, events: Event[]): Findings {
  const { work } = log;
  if (work.kind === "attempt") return;
  const measures = record.locks.find(({ fingerprint }) => fingerprint === work.lock)?.lock.resolved.measures;
  if (work.kind === "check") {
    const check = measures?.checks.find(({ id, run }) => id === work.check && run !== null);
    if (!check) yield grade(`${work.check} is not a check that the lock which it names runs`);
    else yield* checkOutcome(events, { check, run: record.runs.find(({ id }) => id === work.run), log });
    return;
  }
  const judge = measures?.judges.find(({ model }) => model.name === work.judge);
  if (measures && judge) yield* checkCalls(log, events, { judge, prompt: measures.prompt });
  else yield grade(`${work.judge} is not a judge of the lock that it names`);
}

function grade(message: string): Finding {
  return { code: "grade", message };
}

function* checkCalls(
  { close, format }: LogState,
  events: Event[],
  { judge, prompt }: { judge: Judge; prompt: string },
): Findings {
  const { model } = judge;
  let locked = withSchema(judge);
  const calls = new CallChecker(events, readingOf(format.number));
  const bodyOf = requestReader(events);
  for (const event of events) {
    if (event.type === "votes") {
      if (event !== events.at(-1)) yield grade("events follow the votes");
      continue;
    }
    const isCall =
      event.type === "request" || event.type === "reply" || event.type === "retry" || event.type === "wait";
    if (!isCall || event.participant !== model.name) {
      yield grade(`a ${event.type} event is no part of the work of judge ${model.name}`);
    }
    if (event.type === "reply") yield* calls.reply(event, model);
    if (event.type === "reply" && mayRejectSchema(event)) locked = model;
    if (event.type === "retry") yield* calls.retry(event, model);
    if (event.type === "retry" && isWholeReply(event, model)) {
      yield grade(`${nameOf(event)} was tried again although a whole reply had come`);
    }
    if (event.type !== "request") continue;
    const screening = yield* calls.request(event, model, false);
    if (!screening) continue;
    const body = bodyOf(event);
    const name = nameOf(event);
    if (screening.refusal && event.verdict === "forwarded") yield grade(`${name}: ${screening.refusal}`);
    if (!isLockedPrompt(screening.request?.blocks ?? [], prompt)) {
      yield grade(`${name} is not the locked prompt followed by one question`);
    }
    if (!hasLockedSettings(body, locked)) yield grade(`${name} does not have the locked settings`);
  }
  if (close?.torn === null) yield* calls.unanswered();
}

/** The body is read in both forms that a reply can have, so the stored headers cannot hide a whole one. */
function isWholeReply(retry: EventOf<"retry">, model: Model): boolean {
  return ["text/event-stream", "application/json"].some((type) => {
    const { complete, stop, blocks } = readReply({ ...retry, headers: { "content-type": type } }, wireFor(model));
    return complete && (stop !== null || blocks.length > 0);
  });
}

/** A locked setting, such as a response format, may come before the prompt as a block of its own. */
function isLockedPrompt(blocks: Block[], prompt: string): boolean {
  const [system, user, ...more] = blocks.filter(({ kind, role }) => !(kind === "other" && role === "system"));
  const isQuestion = user?.kind === "text" && user.role === "user" && user === blocks.at(-1);
  return system?.kind === "text" && system.role === "system" && system.text === prompt && isQuestion && !more.length;
}

function hasLockedSettings(body: Buffer, { settings }: Model): boolean {
  const sent = without(fieldsOf(tryJson(body.toString())), ...CARRIERS);
  return canonical(sent) === canonical(without(settings, ...CARRIERS));
}
