// Sorts one participant's model calls into threads, by which reply each request continues.

import { MAIN, type Piece, type Placement, type SourcedBlock } from "../format/events.ts";
import type { Scaffold, SideThreadMarker } from "../format/scaffold.ts";
import type { Block, HeaderMap, ModelRequest } from "../wire/types.ts";
import { findCommandText, wholeBlocks } from "./parts.ts";
import { blockKey, firstDifference, pinnedForm, splitAround, type UnsourcedBlock } from "./scaffold.ts";
import {
  type Audited,
  type CanAnswer,
  canAnswer,
  messageText,
  Sources,
  type ThreadKind,
  threadKind,
  trimModelText,
} from "./sources.ts";
import type { ModelCall } from "./tool-calls.ts";

interface Thread {
  id: string;
  kind: ThreadKind;
  /** The blocks of the thread's latest request. */
  blocks: Block[];
  /** The texts and calls of its latest reply that had any. */
  spoken: Block[];
  /** The latest request got a reply with text or calls. */
  answered: boolean;
}

export interface PlacedRequest {
  placement: Placement;
  /** Why this request must stop the attempt. */
  violation: string | null;
  /** The request contains context that the record cannot show. */
  foreign: boolean;
}

export class Threads {
  readonly #participant: Audited;
  readonly #newSources: () => Sources;
  readonly #scaffold: Scaffold;
  #sources: Sources;
  readonly #main: Thread = newThread(MAIN);
  /** The texts and calls of all the main thread's replies in this conversation, by `replyKey`. */
  readonly #mainReplies = new Set<string>();
  /** The other threads, newest first. */
  readonly #others: Thread[] = [];
  #inTurn = false;
  #due: string | null = null;
  /** The turn's message is a command, so `#due` is the text that the program sent for it at lock. */
  #isCommand = false;
  #compacted = false;
  /** The messages of all conversations so far. */
  readonly #messages = new Set<string>();
  /** The model has called a tool, so the files may no longer be as they were given. */
  #hasActed = false;

  constructor(participant: Audited, scaffold: Scaffold, answerRule: CanAnswer = canAnswer) {
    this.#participant = participant;
    this.#scaffold = scaffold;
    this.#newSources = () => new Sources(participant, scaffold, answerRule);
    this.#sources = this.#newSources();
  }

  /** The turn's message has not yet gone to the model in the main thread. */
  get due(): boolean {
    return this.#due !== null;
  }

  /**
   * Starts a new conversation. The main thread is reset, and text from earlier conversations no longer has a source.
   */
  beginConversation(): void {
    this.#sources = this.#newSources();
    Object.assign(this.#main, newThread(MAIN));
    this.#mainReplies.clear();
    this.#compacted = false;
  }

  beginTurn(given: Piece[]): void {
    const command = this.#scaffold.commands?.find(({ typed }) => typed === messageText(given));
    const message = command?.parts ?? given;
    this.#isCommand = command !== undefined;
    this.#messages.add(messageText(message));
    this.#sources.told(message);
    this.#inTurn = true;
    this.#due = messageText(message);
  }

  endTurn(): void {
    this.#inTurn = false;
  }

  /** Works out a request's thread and sources, without changing any state. If `id` is given, that thread is used. */
  place(request: ModelRequest, headers: HeaderMap, id?: string): PlacedRequest {
    const thread = id === undefined ? this.#threadOf(request.blocks, headers) : (this.#find(id) ?? newThread(id));
    const placement = this.#compare(thread, request.blocks);
    return {
      placement,
      violation: thread === this.#main ? this.#violation(request, placement.added) : null,
      foreign: placement.added.some((block) => this.#sources.isForeign(block)),
    };
  }

  /** The request was forwarded. */
  accept({ blocks }: ModelRequest, { thread: id, added }: Placement): void {
    this.#sources.sent(added, id);
    if (id === MAIN) {
      this.#due = null;
      this.#compacted = false;
    }
    const known = this.#find(id);
    if (known) Object.assign(known, { blocks, answered: false });
    else this.#others.unshift({ ...newThread(id), blocks });
  }

  /** A request of that thread got a whole reply. */
  hear(id: string, blocks: Block[]): void {
    this.#sources.heard(blocks, id);
    const thread = this.#find(id);
    const spoken = blocks.filter(({ kind }) => kind === "text" || kind === "call");
    if (thread && spoken.length > 0) Object.assign(thread, { spoken, answered: true });
    if (id === MAIN) for (const block of spoken) this.#mainReplies.add(replyKey(block));
    this.#hasActed ||= id === MAIN && spoken.some(({ kind }) => kind === "call");
    if (thread?.kind === "compaction") this.#compacted = true;
  }

  /** A locked tool gave this result. */
  answered(call: ModelCall, result: string): void {
    this.#sources.toolResults.add(call, result);
  }

  #find(id: string): Thread | undefined {
    return id === MAIN ? this.#main : this.#others.find((thread) => thread.id === id);
  }

  /**
   * Returns the thread kind if it is certain: the request has a program's marker, comes between turns, or only extends
   * the main thread's history.
   */
  statedKind(blocks: Block[], headers: HeaderMap): ThreadKind | null {
    const marker = this.#scaffold.asides.find((candidate) => this.#hasMarker(candidate, blocks, headers));
    if (marker) return marker.kind;
    if (!this.#inTurn) return "side-call";
    return this.#main.blocks.length > 0 && extendsThread(this.#main, blocks) ? MAIN : null;
  }

  #threadOf(blocks: Block[], headers: HeaderMap): Thread {
    const stated = this.statedKind(blocks, headers);
    if (stated === MAIN) return this.#main;
    const kind = stated ?? "side-call";
    const others = this.#others.filter((thread) => thread.kind === kind);
    const extended = others.find((thread) => extendsThread(thread, blocks));
    // An unanswered side call would match any later request with the same opening, so its reply must match too.
    if (extended && (stated || holdsLatestReply(extended, blocks))) return extended;
    if (!stated && this.#isMain(blocks)) return this.#main;
    const known = extended ?? others.find((thread) => holdsLatestReply(thread, blocks));
    return known ?? newThread(`${kind}-${this.#others.length + 1}`);
  }

  #hasMarker({ header, text }: SideThreadMarker, blocks: Block[], headers: HeaderMap): boolean {
    if (header !== null) return headers[header]?.includes(text) ?? false;
    if (blocks.some(({ kind, name }) => kind === "tool" && name === text)) return true;
    // A mission or a relayed message may quote the mark.
    const last = blocks.findLast(({ role }) => role === "user");
    if (!last || this.#sources.isMessage(last)) return false;
    return last.text.includes(text);
  }

  /**
   * Whether a request belongs to the main thread, given that it has no marker and does not simply extend that thread.
   */
  #isMain(blocks: Block[]): boolean {
    const main = this.#main;
    if (main.blocks.length === 0) {
      const sent = this.#pinnedForm(blocks);
      return !this.#scaffold.before.some((pinned) => firstDifference(pinned, sent) === null);
    }
    const due = this.#dueIn(blocks);
    const deliversMessage = blocks.some(({ role, text }) => role === "user" && text === due);
    const awaitsResults = main.answered && main.spoken.some(({ kind }) => kind === "call");
    // A request that sends the results of a reply's calls, or the next message, continues that reply, whatever else
    // changed.
    if ((awaitsResults || deliversMessage) && holdsLatestReply(main, blocks)) return true;
    const earlier = [main.blocks, this.#scaffold.opening];
    const keepsTools = earlier.some((before) => offersAllTools(before, blocks));
    const keepsSystem = earlier.some((before) => sharesSystemText(before, blocks));
    if (blocks.some((block) => this.#mainReplies.has(replyKey(block)))) return keepsTools || keepsSystem;
    // The request contains no earlier reply. Either the program dropped its history, or the subject started a second
    // copy of the program. A copy has none of the host's messages, or runs during one of the main thread's tool calls.
    if (!keepsSystem || (!keepsTools && toolNames(main.blocks).length > 0)) return false;
    if (this.#due !== null) return deliversMessage;
    const hasInstructions = main.blocks.some(({ role }) => role === "system");
    return this.#compacted || (!awaitsResults && hasInstructions && blocks.some((one) => this.#sources.isMessage(one)));
  }

  /** Compares a request with its thread's previous request, and returns the added blocks and the number dropped. */
  #compare(thread: Thread, blocks: Block[]): Placement {
    // A program may drop an unanswered message, so this turn's message is new even if the previous request had the same
    // text at the same position.
    const messageIndex = thread === this.#main ? this.#findDueMessage(blocks) : -1;
    const shared = Math.min(commonPrefixLength(thread.blocks, blocks), messageIndex < 0 ? blocks.length : messageIndex);
    const kept = keptInOrder(thread.blocks.slice(shared), blocks.slice(shared), messageIndex - shared);
    const added = blocks.slice(shared).flatMap((_block, offset) => {
      return kept.after.has(offset) ? [] : this.#sources.label(blocks, shared + offset, thread.id);
    });
    const gone = thread.blocks.slice(shared).filter((_block, offset) => !kept.before.has(offset));
    // A block that is sent again trimmed or with a new date does not count as dropped. A block that moved does count.
    const fresh = gone.length === 0 ? [] : this.#comparable(added);
    const moved = new Set(fresh.map(blockKeyWithId));
    const renewed = new Set(fresh.map((block) => blockKey(this.#sources.mask(trimModelText(block)))));
    const isRenewed = (block: Block): boolean =>
      this.#pinnedForm([trimModelText(block)]).every((piece) => renewed.has(blockKey(piece)));
    const repeated = blocks[messageIndex];
    const dropped = gone.filter(
      (block) => !isSameBlock(block, repeated) && (moved.has(blockKeyWithId(block)) || !isRenewed(block)),
    );
    return { thread: thread.id, added, dropped: dropped.length };
  }

  /** Joins the added parts into blocks, and splits them only around the locked system text, as pinned blocks are. */
  #comparable(added: SourcedBlock[]): Block[] {
    return wholeBlocks(added).flatMap(({ block }) => splitAround(block, this.#participant.system));
  }

  /**
   * The text that carries the turn's message in a request. A command can quote files and the output of shell commands,
   * so once the model has acted, its text is whatever the program sends. The part that differs is `unaccounted`.
   */
  #dueIn(blocks: Block[]): string | null {
    if (this.#due === null || !this.#isCommand || !this.#hasActed) return this.#due;
    return findCommandText(blocks, this.#due) ?? this.#due;
  }

  /** The index of the turn's message, if it is due and no assistant block follows it. Otherwise -1. */
  #findDueMessage(blocks: Block[]): number {
    const due = this.#dueIn(blocks);
    if (due === null) return -1;
    const at = blocks.findLastIndex(({ role, text }) => role === "assistant" || (role === "user" && text === due));
    return blocks[at]?.role === "user" ? at : -1;
  }

  #violation({ model, blocks }: ModelRequest, added: SourcedBlock[]): string | null {
    const due = this.#dueIn(blocks);
    if (due === null) return null;
    if (!added.some(({ index }) => blocks[index]?.role === "user" && blocks[index].text === due)) {
      return this.#isCommand
        ? "the command of this turn did not give the text that it gave at lock"
        : "the message of this turn did not arrive unchanged";
    }
    if (this.#main.blocks.length > 0) return null;
    if (model !== this.#participant.model.id) {
      return `the first request is for model ${model}, and the lock has ${this.#participant.model.id}`;
    }
    if (this.#hasActed && !["bare", "command"].includes(this.#participant.agent.name)) {
      // An agent program describes the workspace, and reads its instruction files. What differs is `unaccounted`.
      const said = blocks.filter(
        ({ role, text }) => role !== "system" && (role !== "user" || this.#messages.has(text)),
      );
      return said.length > 1 ? "the new conversation holds part of an earlier one" : null;
    }
    const difference = firstDifference(this.#scaffold.opening, this.#pinnedForm(blocks));
    return difference && `the first request is not the lock's: ${difference}`;
  }

  #pinnedForm(blocks: Block[]): UnsourcedBlock[] {
    return pinnedForm(blocks, { message: this.#due, system: this.#participant.system, mask: this.#sources.mask });
  }
}

function newThread(id: string): Thread {
  return { id, kind: threadKind(id), blocks: [], spoken: [], answered: false };
}

function blockKeyWithId(block: Block): string {
  return `${block.id ?? ""}\0${blockKey(block)}`;
}

function isSameBlock(a: Block, b: Block | undefined): boolean {
  return a.text === b?.text && a.kind === b.kind && a.role === b.role && a.name === b.name;
}

/** The indices of the blocks that both lists have in the same order. `after[fresh]` always counts as new. */
function keptInOrder(before: Block[], after: Block[], fresh: number): { before: Set<number>; after: Set<number> } {
  const places = new Map<string, number[]>();
  for (const [at, block] of [...before.entries()].reverse()) {
    const key = blockKeyWithId(block);
    places.set(key, places.get(key) ?? []);
    places.get(key)?.push(at);
  }
  const kept = { before: new Set<number>(), after: new Set<number>() };
  let last = -1;
  for (const [at, block] of before.length === 0 ? [] : after.entries()) {
    const candidates = (at !== fresh && places.get(blockKeyWithId(block))) || [];
    let place = candidates.pop();
    while (place !== undefined && place < last) place = candidates.pop();
    if (place === undefined) continue;
    last = place;
    kept.before.add(place);
    kept.after.add(at);
  }
  return kept;
}

function commonPrefixLength(before: Block[], after: Block[]): number {
  // If a request only extends its history, the parser reuses the same block objects, so compare identity first.
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  for (let block = before[at]; block && isSameBlock(block, after[at]) && block.id === after[at]?.id; block = before[at])
    at++;
  return at;
}

/** Whether a request repeats the thread's latest one, or has all of it and then its reply. */
function extendsThread(thread: Thread, blocks: Block[]): boolean {
  const shared = commonPrefixLength(thread.blocks, blocks);
  if (shared < thread.blocks.length) return false;
  return shared === blocks.length || !thread.answered || blocks.slice(shared).some(({ role }) => role === "assistant");
}

function holdsLatestReply({ spoken }: Thread, blocks: Block[]): boolean {
  const keys = new Set(spoken.map(replyKey));
  // A program may rewrite the arguments of a call, and keep its id.
  const isCall = ({ id, name }: Block): boolean => spoken.some((one) => id && one.id === id && one.name === name);
  return blocks.some((block) => block.role === "assistant" && (keys.has(replyKey(block)) || isCall(block)));
}

/** Identifies a text or a call of a reply. A program may trim a text, and may give a call an id. */
function replyKey(block: Block): string {
  return blockKey(trimModelText(block));
}

type RequestBlocks = Block[] | UnsourcedBlock[];

function toolNames(blocks: RequestBlocks): unknown[] {
  return blocks.flatMap(({ kind, name }) => (kind === "tool" ? name : []));
}

/** False if the earlier request had no tools. */
function offersAllTools(before: RequestBlocks, after: RequestBlocks): boolean {
  const [had, has] = [toolNames(before), new Set(toolNames(after))];
  return had.length > 0 && had.every((name) => has.has(name));
}

/** Whether two requests have a sentence of their system text in common, or both have no system text. */
function sharesSystemText(before: RequestBlocks, after: RequestBlocks): boolean {
  const sentencesOf = (blocks: RequestBlocks): string[] =>
    blocks
      .flatMap(({ kind, role, text }) => (kind === "text" && role === "system" ? text.split(/\n|(?<=[.!?]) /) : []))
      .filter((sentence) => /\p{L}/u.test(sentence));
  const [had, has] = [sentencesOf(before), new Set(sentencesOf(after))];
  return had.length + has.size === 0 || had.some((sentence) => has.has(sentence));
}
