// Checks one log of a judge or a check. grading.ts compares the logs of a run with each other.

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
import { asFields, omitFields, tryJson } from "../../wire/json.ts";
import type { Block } from "../../wire/types.ts";
import { wireFor } from "../../wire/wires.ts";
import type { Finding, Findings } from "../findings.ts";
import { CallChecker, describeCall } from "./calls.ts";
import { checkOutcome } from "./outcome.ts";

/** Request fields that carry the conversation or shape its transport. Any other is a setting. */
const NON_SETTING_FIELDS = ["model", ...CONVERSATION_FIELDS, "stream", "stream_options", "store", "include"];

export function* checkGrade(record: StoredRecord, log: LogState, events: Event[]): Findings {
  const { work } = log;
  if (work.kind === "attempt") return;
  const measures = record.locks.find(({ fingerprint }) => fingerprint === work.lock)?.lock.resolved.measures;
  if (work.kind === "check") {
    const check = measures?.checks.find(({ id, run }) => id === work.check && run !== null);
    if (!check) yield gradeFinding(`${work.check} is not a command check in the lock that this log uses`);
    else yield* checkOutcome(events, { check, run: record.runs.find(({ id }) => id === work.run), log });
    return;
  }
  const judge = measures?.judges.find(({ model }) => model.name === work.judge);
  if (measures && judge) yield* checkCalls(log, events, { judge, prompt: measures.prompt });
  else yield gradeFinding(`${work.judge} is not a judge in the lock that this log uses`);
}

function gradeFinding(message: string): Finding {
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
      if (event !== events.at(-1)) yield gradeFinding("there are events after the votes");
      continue;
    }
    const isCall =
      event.type === "request" || event.type === "reply" || event.type === "retry" || event.type === "wait";
    if (!isCall || event.participant !== model.name) {
      yield gradeFinding(`a ${event.type} event does not belong in the log of judge ${model.name}`);
    }
    if (event.type === "reply") yield* calls.reply(event, model);
    if (event.type === "reply" && mayRejectSchema(event)) locked = model;
    if (event.type === "retry") yield* calls.retry(event, model);
    if (event.type === "retry" && isCompleteReply(event, model)) {
      yield gradeFinding(`${describeCall(event)} was retried although a complete reply had arrived`);
    }
    if (event.type !== "request") continue;
    const screening = yield* calls.request(event, model, false);
    if (!screening) continue;
    const body = bodyOf(event);
    const name = describeCall(event);
    if (screening.refusal && event.verdict === "forwarded") yield gradeFinding(`${name}: ${screening.refusal}`);
    if (!isLockedPrompt(screening.request?.blocks ?? [], prompt)) {
      yield gradeFinding(`${name} is not the locked prompt followed by one question`);
    }
    if (!hasLockedSettings(body, locked)) yield gradeFinding(`${name} does not have the locked settings`);
  }
  if (close?.torn === null) yield* calls.unanswered();
}

/** Parses the body both as a stream and as JSON, so that forged headers cannot hide a complete reply. */
function isCompleteReply(retry: EventOf<"retry">, model: Model): boolean {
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
  const sent = omitFields(asFields(tryJson(body.toString())), ...NON_SETTING_FIELDS);
  return canonical(sent) === canonical(omitFields(settings, ...NON_SETTING_FIELDS));
}
