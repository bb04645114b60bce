// Converts one attempt's events into the data that the run page shows.
import type { FileChange } from "../base/files.ts";
import { matchIgnorePatterns } from "../base/ignore-list.ts";
import { groupBy } from "../base/values.ts";
import { participantsOf } from "../format/design.ts";
import type { Event, EventOf } from "../format/events.ts";
import { fileAsText } from "../judging/given-text.ts";
import { Parent } from "../record/prefix.ts";
import type { StoredRecord } from "../record/record.ts";
import type { AttemptState, RunState } from "../record/runs.ts";
import { talliesOf } from "../record/tallies.ts";
import { type Happening, mainSteps } from "../record/transcript.ts";
import { findSummarisedRelays, resultsByCall, type ViewStep, viewOf } from "../record/view.ts";
import { workspaceOf } from "../record/workspaces.ts";
import { possibleUpdates, summarisedUpdates } from "../referee/updates.ts";
import type { Block } from "../wire/types.ts";
import type { Attempt, FileText, ReplyBlock, RequestDelta, StepRow } from "./resources.ts";
import { findUnsentResults } from "./unsent.ts";

/** The maximum number of bytes of a file that the pages show. */
const MAX_SHOWN_BYTES = 1024 * 1024;
/** The maximum number of changed files that the pages list for a workspace. */
const MAX_LISTED_CHANGES = 10_000;

export function describeAttempt(record: StoredRecord, run: RunState, attempt: AttemptState, events: Event[]): Attempt {
  const transcript = viewOf(record.design, run.arm, events);
  const isIgnored = matchIgnorePatterns(record.design.measures.ignore);
  const unsent = findUnsentResults(run.arm, events, transcript);
  const summarised = findSummarisedRelays(transcript);
  return {
    rows: transcript.map((row) => {
      if (row.type === "step") return buildStepRow(row, events[row.event], unsent.get(row));
      return summarised.has(row.event) ? { ...row, summarised: true } : row;
    }),
    workspaces: participantsOf(run.arm).flatMap(({ name }) => {
      const workspace = workspaceOf(run.arm, events, name, "latest");
      if (!workspace) return [];
      const { changes } = workspace.own ?? workspace;
      return {
        participant: name,
        final: workspace.final,
        changes: selectChanges(changes, isIgnored),
        total: changes.length,
      };
    }),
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

/** Ignored files, such as packages and caches, come last so that they do not push other files off the list. */
function selectChanges(changes: FileChange[], isIgnored: (path: string) => boolean): FileChange[] {
  const byIgnored = groupBy(changes, ({ path }) => isIgnored(path));
  return [false, true].flatMap((key) => byIgnored.get(key) ?? []).slice(0, MAX_LISTED_CHANGES);
}

function buildStepRow(viewStep: ViewStep, request?: Event, unsent?: Block[]): StepRow {
  const { text: _text, update: _update, isObscured, reasoning: _reasoning, calls: _calls, ...rest } = viewStep;
  const { reply, results, actor: _actor, ...step } = rest;
  const web = request?.type === "request" ? request.web : [];
  const said = attachResults(reply?.blocks ?? [], unsent ?? results);
  for (const block of said) if (unsent && block.results.length > 0) block.unsent = true;
  for (const block of isObscured ? possibleUpdates(said, step.updates) : []) block.update = "possible";
  for (const block of summarisedUpdates(said, step.updates)) block.update = "summary";
  return { ...step, said, answered: reply !== null, trouble: reply && describeReplyProblem(reply), web };
}

/** Attaches results to their calls. The blocks keep their order, even in an incomplete reply. */
function attachResults(blocks: Block[], results: Block[]): ReplyBlock[] {
  const calls = blocks.filter(({ kind }) => kind === "call");
  const paired = resultsByCall(calls, results);
  return blocks.map((block) => ({ ...block, results: paired[calls.indexOf(block)] ?? [] }));
}

const BREAK_REASONS: Record<NonNullable<EventOf<"reply">["broken"]>, string> = {
  abandoned: "the agent stopped waiting for it",
  unreachable: "the server could not be reached",
  stalled: "the server stopped sending",
  cut: "the server closed the connection",
  withheld: "it contained the API key and was not stored",
};

function describeReplyProblem(reply: EventOf<"reply">): string | null {
  if (reply.blocked !== undefined) return `The provider's classifier or filter blocked this call (${reply.blocked}).`;
  if (reply.fault) return `The provider returned an error (${reply.status}): ${reply.fault.message}`;
  if (reply.broken) {
    return `The reply is incomplete, because ${BREAK_REASONS[reply.broken]}${reply.cause ? ` (${reply.cause})` : ""}.`;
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
