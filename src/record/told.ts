// Everything that a run's models were sent, each block with its source.

import { count, excerpt } from "../base/text.ts";
import type { Arm, Design } from "../format/design.ts";
import { type End, type Event, type EventOf, MAIN, type Source, SUBJECT } from "../format/events.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import type { Block, Role } from "../wire/types.ts";
import { type BlockDifference, differences, type GivenDifference, givenDifferences } from "./differences.ts";
import { type GivenInputs, givenTo } from "./given.ts";
import { findAttempt, findRun, openRecord, participantIn, type StoredRecord } from "./record.ts";
import type { AttemptState } from "./runs.ts";
import { findSummarisedRelays, type RunView, viewOf } from "./view.ts";

const OWN_UPDATE =
  "The reasoning block before the last reply's call is the provider's summary of what the model said there. " +
  "The provider gives the model its full words.";

/** The position of a block or note within a run. */
export interface Position {
  participant: string;
  attempt: number;
  turn: number;
  /** Counts the participant's model calls in all threads, from 1. */
  step: number;
  /** The request's number in the log, which counts refused requests too. */
  call: number;
}

/** A block or a part of one, listed once in each thread: at the step that first sent it. */
export interface ToldBlock extends Position {
  source: Source;
  role: Role;
  kind: Block["kind"];
  /** The tool's name, if the block belongs to a tool. */
  name: string | null;
  /** The project file that a locked text comes from. */
  file: string | null;
  text: string;
  thread: string;
  /** The block's index in that step's request. Consecutive entries with the same index are parts of one block. */
  index: number;
  /** In a fork, this marks what the main thread was sent up to the fork point. */
  prefix?: true;
}

/** A remark about the requests, such as a refusal. It was not sent to the model. */
export interface ToldNote extends Position {
  kind: "conversation" | "update" | "context-change" | "fork" | "difference" | "refused" | "withheld" | "violation";
  text: string;
  /** The note belongs after the blocks of its request. Other notes come before them. */
  afterBlocks?: true;
}

export interface Told {
  format: number;
  run: string;
  participant: string;
  fingerprint: string;
  scripted: boolean;
  agent: string;
  model: string;
  /** The attempts that are shown. */
  attempts: { attempt: number; end: End | null }[];
  blocks: ToldBlock[];
  notes: ToldNote[];
  given: GivenInputs;
  /** With `diff`: how the other run's last attempt differs from this run's. */
  diff: { run: string; differences: BlockDifference[]; settings: GivenDifference[]; files: GivenDifference[] } | null;
}

export interface ToldOptions {
  /** `subject`, the default, or a partner's name. */
  role?: string;
  /** Default: every attempt. */
  attempt?: number;
  /** Another run of the record. */
  diff?: string;
}

export async function told(path: string, run: string, options: ToldOptions = {}): Promise<Told> {
  return toldOf(openRecord(path), run, options);
}

export function toldOf(record: StoredRecord, id: string, options: ToldOptions = {}): Told {
  const { role = SUBJECT } = options;
  const run = findRun(record, id);
  const { agent, model } = participantIn(run, role);
  const given = givenTo(record, run, role);
  const chosen = findAttempt(run, options.attempt);
  const attempts = options.attempt === undefined ? run.attempts : [chosen];
  const account = ({ log, number }: AttemptState): Sent =>
    listSentBlocks(record.readLog(log), { design: record.design, arm: run.arm }, role, number);
  const accounts = attempts.map(account);

  let diff: Told["diff"] = null;
  if (options.diff !== undefined) {
    const other = findRun(record, options.diff);
    const there = givenTo(record, other, role);
    diff = {
      run: other.id,
      differences: differences(account(chosen).blocks, account(findAttempt(other)).blocks),
      settings: givenDifferences(given.settings, there.settings),
      files: givenDifferences(given.files, there.files),
    };
  }
  return {
    format: RESULT_FORMAT,
    run: id,
    participant: role,
    fingerprint: record.fingerprint,
    scripted: record.scripted,
    agent: agent.version === null ? agent.name : `${agent.name} ${agent.version}`,
    model: model.id,
    attempts: attempts.map(({ number, stop }) => ({ attempt: number, end: stop?.end ?? null })),
    blocks: accounts.flatMap(({ blocks }) => joinLockedParts(blocks)),
    notes: accounts.flatMap(({ notes }) => notes),
    given,
    diff,
  };
}

/**
 * The log splits a message wherever two settings meet, so that a diff can pair the parts. This joins those parts again,
 * so that a listing splits a message only where its source changes.
 */
function joinLockedParts(parts: ToldBlock[]): ToldBlock[] {
  const joined: ToldBlock[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    const isSameBlock = last?.call === part.call && last.index === part.index;
    if (isSameBlock && last.source === "lock" && part.source === "lock" && last.file === part.file)
      last.text += part.text;
    else joined.push({ ...part });
  }
  return joined;
}

export type Account = Pick<Told, "blocks" | "notes" | "given">;
type Sent = Omit<Account, "given">;

/** What one participant was sent in one attempt. */
export function listSentBlocks(
  events: Event[],
  { design, arm }: { design: Design; arm: Arm },
  participant: string,
  attempt: number,
): Sent {
  const account: Sent = { blocks: [], notes: [] };
  let [turn, step, latest] = [0, 0, 0];
  let [conversation, noted] = [1, 1];
  let isReplaying = false;
  /** Each difference is noted at the next request, which contains the parent's result instead. */
  let differing: EventOf<"difference">[] = [];
  for (const event of events) {
    if (event.type === "difference" && event.participant === participant) differing.push(event);
    if (event.type === "turn" && event.participant === participant) ({ turn, conversation } = event);
    if (event.type === "tool-refused" && event.participant === participant) {
      const text = `A call to the tool ${event.tool} did not come from the model, so it was refused.`;
      account.notes.push({ kind: "refused", text, participant, attempt, turn, step, call: latest });
    }
    if (event.type !== "request" || event.participant !== participant) continue;
    const { placement, call } = event;
    latest = call;
    if (placement) step++;
    const position = { participant, attempt, turn, step, call };
    const note = noteForRequest(event);
    if (note) account.notes.push({ ...note, ...position });
    if (!placement) continue;
    // The first live request still carries the last replayed reply and its results.
    const prefix = placement.thread === MAIN && (isReplaying || event.replayed) ? { prefix: true as const } : {};
    if (placement.thread === MAIN && isReplaying !== Boolean(event.replayed)) {
      isReplaying = !isReplaying;
      const text = isReplaying
        ? "This run is a fork. Its first replies are replayed from the lock, and no model is called."
        : "This is the fork point. The model is sent everything above, and its replies are live from here on.";
      account.notes.push({ kind: "fork", text, ...position, ...(!isReplaying && { afterBlocks: true }) });
    }
    for (const { index, result } of differing) {
      const text = `Call ${index + 1} of the last reply was run again and gave ${JSON.stringify(excerpt(result, 300))}, which was not sent to the model.`;
      account.notes.push({ kind: "difference", text, ...position });
    }
    differing = [];
    if (conversation > noted) {
      const text = `Conversation ${conversation} starts here, with no history.`;
      account.notes.push({ kind: "conversation", text, ...position });
      noted = conversation;
    }
    for (const { source, role, kind, name = null, file = null, text, index } of placement.added) {
      const { thread } = placement;
      account.blocks.push({ source, role, kind, name, file, text, thread, index, ...position, ...prefix });
    }
  }
  return { ...account, notes: [...account.notes, ...noteUpdates(viewOf(design, arm, events), participant, attempt)] };
}

/** Says at each request whether it returns a vendor's summary to the model, or passes one on from another participant. */
function noteUpdates(view: RunView, participant: string, attempt: number): ToldNote[] {
  const summarised = findSummarisedRelays(view);
  /** For each thread, the notes for its next request. */
  const due = new Map<string, string[]>();
  return view.flatMap((one): ToldNote[] => {
    if (one.type === "relay" && one.relay.to === participant && summarised.has(one.event)) {
      const text = `The message from ${one.participant} includes its provider's summary of what it said.`;
      due.set(MAIN, [...(due.get(MAIN) ?? []), text]);
    }
    if (one.participant !== participant) return [];
    if (one.type === "message" && one.newConversation) due.clear();
    if (one.type !== "step") return [];
    const { thread, turn, step, call, update } = one;
    const texts = due.get(thread) ?? [];
    due.set(thread, update === null ? [] : [OWN_UPDATE]);
    return texts.map((text) => ({ kind: "update", text, participant, attempt, turn, step, call }));
  });
}

function noteForRequest({ verdict, reason, placement }: EventOf<"request">): Pick<ToldNote, "kind" | "text"> | null {
  if (verdict === "withheld")
    return { kind: verdict, text: `The run had ended (${reason}), so this request was not sent.` };
  if (verdict !== "forwarded") return { kind: verdict, text: `A request was not sent: ${reason}` };
  if (!placement || placement.dropped === 0) return null;
  const text = `From here on, thread ${placement.thread} leaves out or moves ${count(placement.dropped, "earlier block")}.`;
  return { kind: "context-change", text };
}
