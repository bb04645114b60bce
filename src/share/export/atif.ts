// Writes Harbor's Agent Trajectory Interchange Format. It rejects unknown keys, so PInspect's own fields go in `extra`.

import { participantsOf } from "../../format/design.ts";
import { countsInRates } from "../../format/ends.ts";
import { MAIN, SUBJECT } from "../../format/events.ts";
import type { Participant } from "../../format/participant.ts";
import { callCost } from "../../models/cost.ts";
import { writerVersions } from "../../record/ledger.ts";
import type { RunState } from "../../record/runs.ts";
import { totalCost } from "../../record/status.ts";
import {
  type ExportFile,
  type ExportSource,
  listScores,
  recordMetadata,
  runMetadata,
  toPortableJson,
} from "./study.ts";
import { type Exchange, listExchanges, qualifiedThreadName, wholeMessage } from "./threads.ts";

type Json = Record<string, unknown>;

const SUBJECT_MAIN = qualifiedThreadName({ participant: SUBJECT, thread: MAIN });

/**
 * Writes one file for each planned run. Runs that do not count go into a subfolder, so that `*.json` does not match
 * them.
 */
export function* atifFiles(study: ExportSource): Iterable<ExportFile> {
  const versions = writerVersions(study.record.ledger);
  for (const run of study.record.runs) {
    const bareVersion = versions.get(run.attempts.at(-1)?.log.path ?? "");
    yield [
      `${countsInRates(run.end) ? "" : "left-out/"}${run.id}.json`,
      [toPortableJson(buildTrajectory(study, run, bareVersion), 2), "\n"],
    ];
  }
}

/** The root is the subject's main thread. Partners and side threads are embedded. */
function buildTrajectory(study: ExportSource, run: RunState, bareVersion: string | undefined): Json {
  const { record } = study;
  const attempt = run.attempts.at(-1);
  const threads = new Map<string, Exchange[]>();
  for (const exchange of listExchanges(record.design, run.arm, attempt ? record.readLog(attempt.log) : [])) {
    const own = threads.get(qualifiedThreadName(exchange.step)) ?? [];
    own.push(exchange);
    threads.set(qualifiedThreadName(exchange.step), own);
  }
  const part = (thread: string, exchanges: Exchange[]): Json => {
    const { participant = SUBJECT, thread: name = MAIN } = exchanges[0]?.step ?? {};
    const who = participantsOf(run.arm).find((one) => one.name === participant) ?? run.arm.subject;
    return {
      schema_version: "ATIF-v1.7",
      session_id: `${attempt?.log.seed.slice(0, 12) ?? "unstarted"}-${run.id}`,
      trajectory_id: `${run.id}/${thread}`,
      agent: buildAgentInfo(who, exchanges, record.scripted, bareVersion),
      steps: buildSteps(exchanges, who),
      notes: study.notice ?? undefined,
      extra: { participant, thread: name },
    };
  };
  const others = [...threads].filter(([thread]) => thread !== SUBJECT_MAIN);
  const tallies = attempt?.tallies ?? [];
  const total = (kind: "input" | "output" | "cacheRead"): number => {
    return tallies.reduce((sum, { tokens }) => sum + tokens[kind], 0);
  };
  const metrics = {
    total_prompt_tokens: total("input"),
    total_completion_tokens: total("output"),
    total_cached_tokens: total("cacheRead"),
    total_cost_usd: totalCost(tallies) ?? undefined,
  };
  return {
    ...part(SUBJECT_MAIN, threads.get(SUBJECT_MAIN) ?? []),
    final_metrics: tallies.length > 0 ? metrics : undefined,
    extra: {
      ...recordMetadata(study),
      ...runMetadata(run),
      taskValues: run.task?.values,
      scores: listScores(study, run),
    },
    subagent_trajectories: others.length > 0 ? others.map(([thread, own]) => part(thread, own)) : undefined,
  };
}

function buildAgentInfo(
  { agent, model }: Participant,
  exchanges: Exchange[],
  scripted: boolean,
  bareVersion: string | undefined,
): Json {
  // The tool definitions go in `extra`, because they have their own API's shape and `tool_definitions` requires
  // OpenAI's.
  const tools = exchanges.flatMap((exchange) => exchange.tools).map(({ name, text }) => ({ name, definition: text }));
  return {
    name: agent.name,
    version: agent.version ?? (agent.name === "bare" ? bareVersion : undefined) ?? "unknown",
    model_name: scripted ? "scripted" : model.id,
    extra: { lockedModel: model.id, api: model.api, tools },
  };
}

function buildSteps(exchanges: Exchange[], who: Participant): Json[] {
  const steps = exchanges.flatMap((exchange) => {
    const { given, step } = exchange;
    const told = given.map(({ role, text, origin }) => ({
      timestamp: step.at,
      source: role,
      message: text,
      extra: { ...origin, conversation: step.conversation },
    }));
    return [...told, replyStep(exchange, who)];
  });
  // A trajectory must have a step.
  if (steps.length === 0) steps.push({ source: "system", message: "", extra: { note: "No model call was made." } });
  return steps.map((step, index) => ({ step_id: index + 1, ...step }));
}

function replyStep(exchange: Exchange, { model }: Participant): Json {
  const { step, update, reasoning, calls, usage, fault, dropped } = exchange;
  const results = calls.flatMap(({ id, result }) => (result === null ? [] : [{ source_call_id: id, content: result }]));
  const toolCalls = calls.map((call) => ({
    tool_call_id: call.id,
    function_name: call.name,
    arguments: call.arguments,
  }));
  const metrics = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    cached_tokens: usage.cacheRead,
    cost_usd: callCost(usage, model.price, step.reply?.at ?? step.at) ?? undefined,
  };
  return {
    timestamp: step.reply?.at ?? step.at,
    source: "agent",
    message: wholeMessage(exchange),
    reasoning_content: reasoning || undefined,
    tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
    observation: results.length > 0 ? { results } : undefined,
    metrics: metrics ?? undefined,
    llm_call_count: 1,
    extra: {
      turn: step.turn,
      conversation: step.conversation,
      step: step.step,
      dropped,
      fault,
      replayed: step.replayed || undefined,
      afterEnd: step.afterEnd,
      vendorSummary: update || undefined,
    },
  };
}
