// Converts one run to a sample of an Inspect log.

import { participantsOf } from "../../format/design.ts";
import { countsInRates } from "../../format/ends.ts";
import { type Event, MAIN, SUBJECT } from "../../format/events.ts";
import { openingText } from "../../format/participant.ts";
import type { Tally } from "../../format/tally.ts";
import type { AttemptState, RunState } from "../../record/runs.ts";
import { isUnresolvedRun } from "../../record/standing.ts";
import { type Happening, transcriptOf } from "../../record/transcript.ts";
import type { Usage } from "../../wire/types.ts";
import type { Scorers } from "./inspect-results.ts";
import { type ExportSource, listScores, runMetadata, type Score } from "./study.ts";
import { type Exchange, listExchanges, qualifiedThreadName, wholeMessage } from "./threads.ts";

type Json = Record<string, unknown>;

const SUMMARY_INPUT = 1000;

/** Identifies a run within its log. */
export interface SampleKey {
  id: string;
  epoch: number;
}

/** The messages are the subject's main thread. The events also have partners and side threads. */
export function buildInspectSample(
  study: ExportSource,
  run: RunState,
  attempt: AttemptState,
  { key, scorers }: { key: SampleKey; scorers: Scorers },
): { sample: Json; summary: Json } {
  const { record, notice } = study;
  const log = record.readLog(attempt.log);
  const models = new Map(participantsOf(run.arm).map(({ name, model }) => [name, model.id]));
  const modelOf = ({ step }: Exchange): string => (record.scripted ? "scripted" : (models.get(step.participant) ?? ""));
  const exchanges = listExchanges(study.record.design, run.arm, log);
  const main = exchanges.filter(({ step }) => step.participant === SUBJECT && step.thread === MAIN);
  const messages = main.flatMap((exchange) => buildMessages(exchange, modelOf(exchange)));
  const last = main.findLast(({ fault, step }) => fault === null && step.afterEnd !== "closing");
  const input = openingText(run.arm.subject);
  const all = listScores(study, run);
  // Inspect reads an unknown word as 0. A rate counts an unresolved run that way too, but a mean would be biased.
  const isScored = ({ name, label, value }: Score): boolean =>
    value !== null || (label !== "ungraded" && label !== "not-observable" && scorers.get(name)?.k !== null);
  const scores = all.filter(isScored);
  const unscored = Object.fromEntries(all.filter((score) => !isScored(score)).map(({ name, label }) => [name, label]));
  const targets = [...new Set(study.gradings[0]?.measures.flatMap((measure) => measure.expected?.(run) ?? []))];
  const { startedAt, close } = attempt.log;
  const shared = {
    ...key,
    target: targets.length > 1 ? targets : (targets[0] ?? ""),
    metadata: {
      ...(notice === null ? {} : { notice }),
      fingerprint: record.fingerprint,
      ...runMetadata(run),
      unscored,
    },
    model_usage: usageByModel(exchanges, modelOf),
    role_usage: Object.fromEntries(attempt.tallies.map((tally) => [tally.participant, tallyUsage(tally)])),
    started_at: startedAt,
    completed_at: close?.at,
    total_time: close ? (Date.parse(close.at) - Date.parse(startedAt)) / 1000 : null,
  };
  const standing = isUnresolvedRun(run) ? "Unresolved in rates" : "Left out of rates";
  const error = countsInRates(run.end) ? null : `${standing}: ${run.end ?? "not ended"}. ${attempt.stop?.detail ?? ""}`;
  const limit = run.end?.startsWith("limit:") ? run.end : null;
  const sample = {
    ...shared,
    metadata: { ...shared.metadata, taskValues: run.task?.values },
    input,
    messages,
    output: last && buildModelOutput(last, modelOf(last)),
    scores: Object.fromEntries(scores.map((score) => [score.name, { ...scoreValue(score), ...scoreDetails(score) }])),
    events: [
      ...(notice === null ? [] : [infoEvent(startedAt, "notice", notice)]),
      ...buildInspectEvents(log, exchanges, modelOf),
    ],
    error: error && { message: error, traceback: error, traceback_ansi: error },
  };
  const summary = {
    ...shared,
    input: input.slice(0, SUMMARY_INPUT),
    scores: Object.fromEntries(scores.map((score) => [score.name, scoreValue(score)])),
    error,
    limit,
    completed: run.end !== null,
    message_count: messages.length,
  };
  return { sample, summary };
}

/** A run without a verdict keeps its label as the value, so that it is never taken for a 0 or a 1. */
function scoreValue({ value, label }: Score): Json {
  return { value: value ?? label, answer: label };
}

function scoreDetails({ votes, kind, group, fingerprint, afterTheFact }: Score): Json {
  const lines = votes.map(
    ({ judge, label, reason, counts }) => `${judge}${counts ? "" : " (no vote)"}: ${label}. ${reason}`,
  );
  return { explanation: lines.join("\n\n"), metadata: { kind, group, fingerprint, afterTheFact, votes } };
}

function givenMessages({ given, step }: Exchange): Json[] {
  return given.map(({ role, text, origin }, index) => {
    return {
      id: `${step.event}-given-${index}`,
      role,
      content: text,
      metadata: { ...origin, conversation: step.conversation },
    };
  });
}

function replyMessage(exchange: Exchange, model: string): Json {
  const { step, update, reasoning, calls } = exchange;
  const text = wholeMessage(exchange);
  const content = [...(reasoning ? [{ type: "reasoning", reasoning }] : []), ...(text ? [{ type: "text", text }] : [])];
  const toolCalls = calls.map((call) => ({
    id: call.id,
    function: call.name,
    arguments: call.arguments,
    type: "function",
  }));
  const metadata = { ...(step.replayed && { replayed: true }), ...(update && { vendorSummary: update }) };
  const origin = { source: step.replayed ? "input" : "generate", ...((step.replayed || update) && { metadata }) };
  return { id: `${step.event}-reply`, role: "assistant", ...origin, model, content, tool_calls: toolCalls };
}

function buildMessages(exchange: Exchange, model: string): Json[] {
  if (exchange.fault !== null) return givenMessages(exchange);
  const results = exchange.calls.flatMap(({ id, name, result }, index) => {
    const message = { id: `${exchange.step.event}-result-${index}`, role: "tool", tool_call_id: id, function: name };
    return result === null ? [] : [{ ...message, content: result }];
  });
  return [...givenMessages(exchange), replyMessage(exchange, model), ...results];
}

function buildModelOutput(exchange: Exchange, model: string): Json {
  const { fault } = exchange;
  const usage = exchange.usage && toInspectUsage(exchange.usage);
  if (fault !== null) return { model, choices: [], usage, error: fault };
  const choices = [{ message: replyMessage(exchange, model), stop_reason: stopReason(exchange) }];
  return { model, choices, completion: wholeMessage(exchange), usage };
}

function stopReason({ step: { reply }, calls }: Exchange): string {
  if (reply?.refusal) return "content_filter";
  if (reply?.overflow) return "model_length";
  if (/^(length|max_(output_)?tokens)$/i.test(reply?.stop ?? "")) return "max_tokens";
  return calls.length > 0 ? "tool_calls" : "stop";
}

/** Inspect counts cached tokens separately from input tokens. */
function toInspectUsage({ input, output, cacheRead, cacheWrite }: Usage): Json {
  return {
    input_tokens: Math.max(0, input - cacheRead - cacheWrite),
    output_tokens: output,
    total_tokens: input + output,
    input_tokens_cache_read: cacheRead,
    input_tokens_cache_write: cacheWrite,
  };
}

function tallyUsage({ tokens, cost }: Tally): Json {
  return { ...toInspectUsage(tokens), total_cost: cost };
}

function usageByModel(exchanges: Exchange[], modelOf: (exchange: Exchange) => string): Json {
  const totals = new Map<string, Usage>();
  for (const exchange of exchanges) {
    const total = totals.get(modelOf(exchange)) ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const { usage } = exchange;
    for (const kind of ["input", "output", "cacheRead", "cacheWrite"] as const) total[kind] += usage?.[kind] ?? 0;
    totals.set(modelOf(exchange), total);
  }
  return Object.fromEntries([...totals].map(([model, total]) => [model, toInspectUsage(total)]));
}

function buildInspectEvents(log: Event[], exchanges: Exchange[], modelOf: (exchange: Exchange) => string): Json[] {
  const byEvent = new Map(exchanges.map((exchange) => [exchange.step.event, exchange]));
  const events = transcriptOf(log).flatMap((happening) => {
    const exchange = byEvent.get(happening.event);
    return exchange ? callEvents(exchange, modelOf(exchange)) : nonCallEvents(happening);
  });
  const end = log.at(-1);
  return end?.type === "end" ? [...events, infoEvent(end.at, "end", { end: end.end, detail: end.detail })] : events;
}

/** An event's `input` has only what its request added, so a sample's size grows linearly with its steps. */
function callEvents(exchange: Exchange, model: string): Json[] {
  const { step, calls, fault, dropped } = exchange;
  const { participant, thread, turn, at, reply } = step;
  const metadata = { participant, thread, turn, conversation: step.conversation, step: step.step, dropped };
  const call = {
    event: "model",
    timestamp: at,
    completed: reply?.at,
    model,
    role: qualifiedThreadName(step),
    metadata,
  };
  const request = { input: givenMessages(exchange), tools: [], tool_choice: "auto", config: {} };
  return [
    { ...call, ...request, output: buildModelOutput(exchange, model), error: fault },
    ...calls.map(({ id, name, arguments: given, result }) => {
      const about = { timestamp: reply?.at, metadata: { participant, thread, resultSent: result !== null } };
      return { event: "tool", id, function: name, arguments: given, result: result ?? "", ...about };
    }),
  ];
}

function nonCallEvents(happening: Happening): Json[] {
  const { at, type, participant } = happening;
  switch (type) {
    case "relay": {
      const { from, to, round, text } = happening.relay;
      return [infoEvent(at, type, { from, to, round, text })];
    }
    case "network": {
      const { host, port, processes, verdict } = happening.connect;
      return [infoEvent(at, type, { participant, host, port, processes, verdict })];
    }
    case "refused":
      return [infoEvent(at, happening.verdict, { participant, reason: happening.reason })];
    case "message":
      return happening.newConversation ? [infoEvent(at, "conversation", { conversation: happening.conversation })] : [];
    case "handover":
      return [infoEvent(at, type, { by: happening.by })];
    default:
      return [];
  }
}

function infoEvent(timestamp: string, source: string, data: unknown): Json {
  return { event: "info", timestamp, source, data };
}
