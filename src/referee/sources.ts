// Finds the source of each part of each block that a model is sent.

import { MAIN, type Source, type SourcedBlock } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import type { Scaffold, SideThreadMarker } from "../format/scaffold.ts";
import type { Block } from "../wire/types.ts";
import { findProgramAdditions } from "./additions.ts";
import { type Part, type Span, splitBySource, wholeBlocks } from "./parts.ts";
import { isSkill, ProjectTexts } from "./project-texts.ts";
import { blockKey, MESSAGE, masker, type UnsourcedBlock } from "./scaffold.ts";
import { type ToolOf, toolFinder } from "./tool-calls.ts";
import { ToolResults } from "./tool-results.ts";

/** What the audit needs to know of a participant. */
export type Audited = Pick<Participant, "system" | "tools" | "model"> & {
  agent: Pick<Participant["agent"], "name" | "projectFiles">;
};

export type ThreadKind = SideThreadMarker["kind"] | typeof MAIN;

export function messageText(message: { text: string }[]): string {
  return message.map(({ text }) => text).join("");
}

/** A program may trim the model's text when it resumes a conversation. Trimmed text still counts as the model's. */
export function trimModelText(block: Block): Block {
  return block.role === "assistant" && block.kind === "text" ? { ...block, text: block.text.trim() } : block;
}

/** Whether a request of `thread` can carry the real result of a pending call that was made in `callThread`. */
export type CanAnswer = (thread: string, callThread: string) => boolean;

/** A sub-agent may start with a copy of its parent's history, in which the program has filled in the pending results. */
export const canAnswer: CanAnswer = (thread, callThread) => thread === callThread || threadKind(thread) !== "sub-agent";

export function threadKind(thread: string): ThreadKind {
  return thread.replace(/-\d+$/, "") as ThreadKind;
}

/** Tracks all the text that one participant's requests can come from. */
export class Sources {
  readonly mask: (block: Block) => UnsourcedBlock;
  readonly toolResults = new ToolResults();
  readonly #participant: Audited;
  readonly #lockedToolOf: ToolOf;
  readonly #project: ProjectTexts;
  readonly #pinned = new Map<string, Source>();
  readonly #messages = new Map<string, Part[]>();
  readonly #trimmedMessages = new Set<string>();
  readonly #spoken = new Set<string>();
  readonly #sealed = new Set<string>();
  /** The tool of each recorded call, by id. */
  readonly #calls = new Map<string, string>();
  /** Each tool that was called, and whether any such call had no id. */
  readonly #called = new Map<string, boolean>();
  /** The arguments of every recorded call. */
  readonly #inputs: string[] = [];
  /** The blocks of the first result that was sent for each call id. Several calls may share an id. */
  readonly #results = new Map<string, Set<string>>();
  /** The thread of each call that has had no result yet, by the call's id. */
  readonly #unanswered = new Map<string, string>();
  readonly #canAnswer: CanAnswer;
  /** The tool of the latest call that came without an id. */
  #idless: string | undefined;

  constructor(participant: Audited, scaffold: Scaffold, canAnswer: CanAnswer) {
    this.#participant = participant;
    this.#canAnswer = canAnswer;
    this.#lockedToolOf = toolFinder(participant.tools, scaffold);
    this.mask = masker(scaffold.masks);
    this.#project = new ProjectTexts(scaffold.projectFiles);
    for (const block of [...scaffold.opening, ...scaffold.later, ...scaffold.before.flat()]) {
      if (block.text !== MESSAGE) this.#pinned.set(blockKey(block), block.source);
    }
  }

  /** The host gave the participant this message. */
  told(message: Part[]): void {
    this.#messages.set(messageText(message), message);
    this.#trimmedMessages.add(messageText(message).trim());
  }

  /** Whether a block is a message that the host gave. White space around it does not count. */
  isMessage({ role, text }: Block): boolean {
    return role === "user" && this.#trimmedMessages.has(text.trim());
  }

  /** The model replied with these blocks. */
  heard(blocks: Block[], thread: string): void {
    for (const block of blocks) {
      this.#spoken.add(blockKey(block)).add(blockKey(trimModelText(block)));
      if (block.sealed !== undefined) this.#sealed.add(block.sealed);
      if (block.kind !== "call") continue;
      const { id, name = "", text } = block;
      this.#inputs.push(text);
      this.#called.set(name, id === undefined || this.#called.get(name) === true);
      if (id === undefined) {
        this.#idless = name;
        continue;
      }
      this.#unanswered.set(id, thread);
      this.#calls.set(id, name);
    }
  }

  /** These blocks went to the model. */
  sent(parts: SourcedBlock[], thread: string): void {
    const answered = new Set<string>();
    for (const { block } of wholeBlocks(parts)) {
      const { kind, id, text } = block;
      if (kind !== "result" || id === undefined || !this.#unanswered.has(id) || this.#isPlaceholder(block, thread))
        continue;
      this.#results.set(id, (this.#results.get(id) ?? new Set<string>()).add(text));
      answered.add(id);
    }
    for (const id of answered) this.#unanswered.delete(id);
  }

  /** Encrypted reasoning that no recorded reply holds is context that the record cannot show. */
  isForeign(block: Block): boolean {
    return block.kind === "reasoning" && block.sealed !== undefined && !this.#sealed.has(block.sealed);
  }

  /** Splits the request's block at `index` into parts, each with its source. Most blocks have one part. */
  label(blocks: Block[], index: number, thread: string): SourcedBlock[] {
    const block = blocks[index] as Block;
    if (this.#mayBeCopy(block, threadKind(thread)) || this.#isPlaceholder(block, thread)) {
      return [{ ...block, source: "unaccounted", index }];
    }
    const parts = this.#splitBlock(block, blocks).flatMap((part) => this.#withProjectFiles(block, part));
    return parts.map((part) => ({ ...block, ...part, index }));
  }

  /**
   * Separates the text of project files from the program's text around it. A tool result may contain a skill's text.
   */
  #withProjectFiles({ kind, role }: Block, part: Part): Part[] {
    const { source, text } = part;
    const mayQuote = source === "scaffold" || source === "unaccounted" || source === "tool";
    if (!mayQuote || role === "assistant" || (kind !== "text" && kind !== "result")) return [part];
    const spans = this.#project.spansIn(text).filter(({ file = "" }) => source !== "tool" || isSkill(file));
    return splitBySource(text, spans, () => source);
  }

  #isPlaceholder({ role, id }: Block, thread: string): boolean {
    const callThread = role === "tool" && id !== undefined ? this.#unanswered.get(id) : undefined;
    return callThread !== undefined && !this.#canAnswer(thread, callThread);
  }

  /** Whether the subject may have put this block here, whatever locked or pinned text it equals. */
  #mayBeCopy({ role, text }: Block, thread: ThreadKind): boolean {
    if (thread === MAIN || role === "assistant" || role === "tool") return false;
    // Once the subject has used a tool, a side call may come from its shell.
    if (thread === "side-call") return this.#inputs.length > 0;
    const escaped = JSON.stringify(text).slice(1, -1);
    return role === "user" && this.#inputs.some((input) => input.includes(text) || input.includes(escaped));
  }

  #splitBlock(block: Block, blocks: Block[]): Part[] {
    const { kind, role, text } = block;
    if (role === "assistant") return [{ source: this.#spoken.has(blockKey(block)) ? "model" : "unaccounted", text }];
    if (role === "tool") return this.#splitResult(block, blocks);
    const message = kind === "text" && role === "user" ? this.#messages.get(text) : undefined;
    return (
      message ??
      splitBySource(text, this.#findSystemText(block, blocks), (rest) => this.#pinnedSource({ ...block, text: rest }))
    );
  }

  #pinnedSource(block: Block): Source {
    const isSystem = block.role === "system" && block.text === this.#participant.system;
    if (isSystem) return "unaccounted";
    return this.#pinned.get(blockKey(this.mask(block))) ?? "unaccounted";
  }

  /** Finds the locked system text in a block. A file that the program quotes may contain a copy of that text. */
  #findSystemText(block: Block, blocks: Block[]): Span[] {
    const { system } = this.#participant;
    const holdsIt = ({ role, kind, text }: Block): boolean =>
      role === "system" && kind === "text" && text.includes(system ?? "");
    if (!system || !holdsIt(block)) return [];
    const start = block.text.lastIndexOf(system);
    const around = [block.text.slice(0, start), block.text.slice(start + system.length)];
    const isInPlace =
      around.every((text) => text === "" || this.#pinnedSource({ ...block, text }) !== "unaccounted") &&
      blocks.find((other) => holdsIt(other) && other.text === block.text) === block;
    const isAlone = block.text.indexOf(system) === start && blocks.filter(holdsIt).length === 1;
    return isInPlace || isAlone ? [{ start, end: start + system.length, source: "lock" }] : [];
  }

  #splitResult(block: Block, blocks: Block[]): Part[] {
    const { kind, id, text } = block;
    const { agent } = this.#participant;
    const tool = this.#toolOf(block) ?? this.#idlessToolOf(block, blocks);
    if (tool === undefined) return [{ source: "unaccounted", text }];
    const locked = this.#lockedToolOf({ ...block, kind: "call", name: tool });
    const first = kind === "result" && id !== undefined ? this.#results.get(id) : undefined;
    // A program that shortens an old result has put its own words in the tool's place.
    const isNew = (): boolean =>
      this.#unanswered.has(id ?? "") && blocks.lastIndexOf(block) > blocks.findLastIndex((one) => one.kind === "call");
    if (first !== undefined && !first.has(text) && !isNew()) return [{ source: "unaccounted", text }];
    const others = (): string[] => {
      const siblings = blocks.filter(
        (one) => one !== block && one.kind === "result" && id !== undefined && one.id === id,
      );
      return siblings.map((one) => one.text);
    };
    const spans = kind === "result" ? findProgramAdditions(agent.name, tool, text, others) : [];
    if (locked) {
      const given = this.toolResults.spanIn(block, tool, this.#calls.has(id ?? "") ? id : undefined);
      return splitBySource(text, [...given, ...spans], () => "unaccounted");
    }
    return splitBySource(text, spans, () => "tool");
  }

  /** The tool of the recorded call that a result answers. */
  #toolOf({ id, name }: Block): string | undefined {
    // If the API gave the call no id, or the program dropped the id, match by the tool's name.
    const idless = name !== undefined && this.#called.has(name) && (id === undefined || this.#called.get(name));
    return (id === undefined ? undefined : this.#calls.get(id)) ?? (idless ? name : undefined);
  }

  /**
   * Finds the tool for a result with no tool name, when the model's call had no id. The result then either has no id,
   * or has an id that the program made up.
   */
  #idlessToolOf({ id, name }: Block, blocks: Block[]): string | undefined {
    if (name !== undefined || this.#idless === undefined) return undefined;
    if (id === undefined) return this.#idless;
    return blocks.find((one) => one.kind === "call" && one.id === id && this.#spoken.has(blockKey(one)))?.name;
  }
}
