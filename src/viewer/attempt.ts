// Converts one attempt's events into the data that the run page shows.
import type { Event, EventOf } from "../format/events.ts";
import { fileAsText } from "../judging/given-text.ts";
import { Parent } from "../record/prefix.ts";
import type { StoredRecord } from "../record/record.ts";
import type { AttemptState, RunState } from "../record/runs.ts";
import { talliesOf } from "../record/tallies.ts";
import { type Happening, mainSteps } from "../record/transcript.ts";
import { findSummarisedRelays, resultsByCall, type ViewStep, viewOf } from "../record/view.ts";
import { possibleUpdates, summarisedUpdates } from "../referee/updates.ts";
import type { Block } from "../wire/types.ts";
import type { Attempt, FileText, ReplyBlock, RequestDelta, StepRow } from "./resources.ts";
import { findUnsentResults } from "./unsent.ts";
import { listWorkspaceChanges } from "./workspace-changes.ts";

/** The maximum number of bytes of a file that the pages show. */
const MAX_SHOWN_BYTES = 1024 * 1024;

export function describeAttempt(record: StoredRecord, run: RunState, attempt: AttemptState, events: Event[]): Attempt {
  const transcript = viewOf(record.design, run.arm, events);
  const unsent = findUnsentResults(run.arm, events, transcript);
  const summarised = findSummarisedRelays(transcript);
  const stopIndex = events.findIndex(({ type }) => type === "stop");
  const afterStop = new Set(stopIndex === -1 ? [] : events.slice(stopIndex));
  return {
    rows: transcript.map((row) => {
      if (row.type !== "step") return summarised.has(row.event) ? { ...row, summarised: true } : row;
      const trouble = row.reply && describeReplyProblem(row.reply, afterStop.has(row.reply));
      return { ...buildStepRow(row, events[row.event], unsent.get(row)), trouble };
    }),
    workspaces: listWorkspaceChanges(record.design, run.arm, events),
    tallies: attempt.log.close ? attempt.tallies : talliesOf(record, attempt.log, events),
    stop: attempt.stop,
    start: run.arm.start ?? null,
    forkPoints: findForkPoints(record, run, attempt, transcript),
  };
}

function findForkPoints(record: StoredRecord, run: RunState, attempt: AttemptState, transcript: Happening[]): number[] {
  if (!attempt.log.close || attempt.number !== run.attempts.length) return [];
  const parent = new Parent(record, run, attempt);
  const steps = mainSteps(transcript).map(({ event }) => event);
  // If one step cannot be forked, no later step can. Each test reads the whole prefix, so use a binary search.
  let [low, high] = [0, steps.length];
  while (low < high) {
    const step = Math.floor((low + high) / 2);
    if (parent.obstacle({ step, say: null, result: null }) === null) low = step + 1;
    else high = step;
  }
  return steps.slice(0, low);
}

function buildStepRow(viewStep: ViewStep, request?: Event, unsent?: Block[]): Omit<StepRow, "trouble"> {
  const { text: _text, update: _update, isObscured, reasoning: _reasoning, calls: _calls, ...rest } = viewStep;
  const { reply, results, actor: _actor, ...step } = rest;
  const web = request?.type === "request" ? request.web : [];
  const said = attachResults(reply?.blocks ?? [], unsent ?? results);
  for (const block of said) if (unsent && block.results.length > 0) block.unsent = true;
  for (const block of isObscured ? possibleUpdates(said, step.updates) : []) block.update = "possible";
  for (const block of summarisedUpdates(said, step.updates)) block.update = "summary";
  return { ...step, said, answered: reply !== null, web };
}

/** Attaches results to their calls. The blocks keep their order, even in an incomplete reply. */
function attachResults(blocks: Block[], results: Block[]): ReplyBlock[] {
  const calls = blocks.filter(({ kind }) => kind === "call");
  const paired = resultsByCall(calls, results);
  return blocks.map((block) => ({ ...block, results: paired[calls.indexOf(block)] ?? [] }));
}

const BREAK_REASONS: Record<NonNullable<EventOf<"reply">["broken"]>, string> = {
  abandoned: "the call was abandoned",
  unreachable: "the server could not be reached",
  stalled: "the server stopped sending",
  cut: "the server closed the connection",
  withheld: "it contained the API key and was not stored",
};

function describeReplyProblem(reply: EventOf<"reply">, isAfterStop: boolean): string | null {
  const { blocked, fault, status, broken, cause } = reply;
  if (blocked !== undefined) return `The provider's classifier or filter blocked this call (${blocked}).`;
  if (fault && (broken === null || status >= 300))
    return `The provider returned an error (${status}): ${fault.message}`;
  const hasBegun = reply.blocks.length > 0;
  if (broken === "abandoned" && isAfterStop) {
    return `The run was stopped before the reply ${hasBegun ? "was complete" : "came"}.`;
  }
  if (broken) {
    const detail = cause && broken !== "abandoned" ? ` (${cause})` : "";
    return `${hasBegun ? "The reply is incomplete" : "No reply was delivered"}, because ${BREAK_REASONS[broken]}${detail}.`;
  }
  if (!reply.complete) return "The reply is incomplete.";
  if (reply.overflow) return "The context window was full.";
  return reply.refusal ? "The provider marked this reply as a refusal." : null;
}

export function listRequestDeltas(events: Event[], role: string): RequestDelta[] {
  return events.flatMap((event) => {
    if (event.type !== "request" || event.participant !== role) return [];
    const { participant, call, method, target, headers, base, body, sha256, verdict, reason } = event;
    return { participant, call, method, target, headers, base, body, sha256, verdict, reason };
  });
}

/** Stops reading a large file once it has as much as the pages show. */
export function readFileText({ streamBlob }: StoredRecord, sha256: string): FileText {
  let content = Buffer.alloc(0);
  for (const piece of streamBlob(sha256)) {
    content = Buffer.concat([content, piece]);
    if (content.length > MAX_SHOWN_BYTES) break;
  }
  return { text: fileAsText(content.subarray(0, MAX_SHOWN_BYTES)), cut: content.length > MAX_SHOWN_BYTES };
}
