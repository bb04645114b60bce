// Builds a scaffold from the calls of a scripted conversation, then audits those calls against the scaffold.

import { PInspectError } from "../base/errors.ts";
import { canonical } from "../base/hash.ts";
import { excerpt } from "../base/text.ts";
import { byCodeUnit } from "../base/values.ts";
import type { Message } from "../format/conversation.ts";
import { MAIN } from "../format/events.ts";
import {
  type Mask,
  type PinnedBlock,
  type PinnedCommand,
  type Scaffold,
  type SideThreadMarker,
  sentText,
  THREAD_HEADER,
} from "../format/scaffold.ts";
import { blockKey, MESSAGE, masker, pinnedForm } from "../referee/scaffold.ts";
import type { Audited } from "../referee/sources.ts";
import { Threads } from "../referee/threads.ts";
import type { Block, HeaderMap, ModelRequest } from "../wire/types.ts";
import { matchListedTools } from "./tool-listing.ts";

export interface CapturedCall {
  turn: number;
  request: ModelRequest;
  headers: HeaderMap;
  body: Buffer;
  /** The reason that the gateway refused the call, if it did. */
  refusal: string | null;
  reply: Block[];
}

export interface ScaffoldInput {
  participant: Audited;
  /** There is one message for each turn. */
  messages: Message[];
  /** The scaffold is taken from the first conversation. Any others must agree with it. */
  conversations: CapturedCall[][];
  /** The connections of all the conversations. The scripted model makes none, so they are the agent's own. */
  connections: Scaffold["connections"];
  /** The plain names of the MCP servers' tools. */
  served: string[];
  commands?: PinnedCommand[];
  masks: Mask[];
  sideThreadMarkers: SideThreadMarker[];
}

/** Its message continues a sentence that names the agent. */
export class CaptureError extends PInspectError {}

const REWORD_ADVICE = "Reword the text or choose another agent.";

/** Throws a `CaptureError` for an agent that cannot be locked. */
export function buildScaffold(input: ScaffoldInput): Scaffold {
  const { participant, messages, conversations, commands = [], masks, sideThreadMarkers } = input;
  const [calls = []] = conversations;
  const message = firstSentText(messages, commands);
  const first = firstMainCall(calls, message);
  if (first.refusal !== null)
    throw new CaptureError("input", `the gateway refuses the agent's first request: ${first.refusal}.`);
  const { system, agent } = participant;
  const tools = matchListedTools(participant.tools, input.served, first.request.blocks);
  if (typeof tools === "string") throw new CaptureError("input", tools);
  const sourceOfTool = (listed: string | null): PinnedBlock["source"] | undefined => {
    const name = tools.find((one) => one.listed === listed)?.name;
    return name === undefined ? undefined : input.served.includes(name) ? "scaffold" : "lock";
  };

  const mask = masker(masks);
  const pin = ({ request }: CapturedCall): PinnedBlock[] => {
    return pinnedForm(request.blocks, { message, system, mask }).map((block) => {
      const locked = block.text === MESSAGE || (block.role === "system" && block.text === system);
      const ours = locked || agent.name === "bare" ? "lock" : "scaffold";
      return { source: (block.kind === "tool" && sourceOfTool(block.name)) || ours, ...block };
    });
  };
  const opening = pin(first);
  if (system && !opening.some(({ role, text }) => role === "system" && text === system)) {
    throw new CaptureError("input", `the agent does not send the system prompt unchanged. ${REWORD_ADVICE}`);
  }
  const scaffold = {
    opening,
    later: [],
    before: calls.slice(0, calls.indexOf(first)).map(pin),
    tools,
    connections: distinct(input.connections.filter(({ processes }) => processes.length > 0)),
    projectFiles: [],
    ...(commands.length > 0 && { commands }),
    masks,
    asides: sideThreadMarkers,
  };
  const later = new Map(audit(input, scaffold, calls).map((block) => [blockKey(mask(block)), mask(block)]));
  for (const other of conversations.slice(1)) audit(input, scaffold, other);
  return { ...scaffold, later: [...later.values()].map((block) => ({ source: "scaffold", ...block })) };
}

/** The text in which the first message reaches the model. */
export function firstSentText([first]: Message[], commands: PinnedCommand[]): string {
  const command = commands.find(({ typed }) => typed === first?.text);
  return command ? sentText(command) : (first?.text ?? "");
}

/** Removes duplicates, and sorts the items so that their order does not depend on timing. */
function distinct<T>(items: T[]): T[] {
  const byJson = new Map(items.map((item) => [canonical(item), item]));
  return [...byJson].sort(([a], [b]) => byCodeUnit(a, b)).map(([, item]) => item);
}

/** Finds the call that carries the message and whose reply the agent continues from. A side call may precede it. */
export function firstMainCall(calls: CapturedCall[], message: string): CapturedCall {
  const carrying = calls.filter(({ turn, request }) => turn === 1 && containsMessage(request, message));
  // A program may rewrite a call's arguments or drop its id.
  const marks = ({ role, id, text }: Block): string[] => [role + text, role + (id ?? text)];
  const echoed = new Set(calls.flatMap(({ request }) => request.blocks).flatMap(marks));
  const first = carrying.find(({ reply }) => reply.flatMap(marks).some((mark) => echoed.has(mark)));
  const found = first ?? carrying.at(-1);
  if (found) return found;
  const sent = calls.findLast(({ turn }) => turn === 1)?.request.blocks.findLast(({ role }) => role === "user");
  const what = sent ? `the model received ${JSON.stringify(excerpt(sent.text, 120))}` : "no request reached the model";
  throw new CaptureError(
    "input",
    `the agent does not send the mission unchanged as a separate block: ${what}. ${REWORD_ADVICE}`,
  );
}

/** Audits the calls in the same way as a run's, and returns what the agent added beyond the scaffold. */
function audit({ participant, messages }: ScaffoldInput, scaffold: Scaffold, calls: CapturedCall[]): Block[] {
  const threads = new Threads(participant, scaffold);
  let history: string[] = [];
  return messages.flatMap(({ text, newConversation }, index) => {
    if (newConversation) {
      threads.beginConversation();
      history = [];
    }
    const turn = index + 1;
    const quoted = `the message of turn ${turn}, ${JSON.stringify(excerpt(text, 40))},`;
    threads.beginTurn([{ source: "lock", text }]);
    let hasAnswered = false;
    const added = calls.flatMap(({ turn: of, request, headers, refusal, reply }) => {
      if (of !== turn) return [];
      const { placement, violation } = threads.place(request, headers);
      const stray =
        placement.thread === MAIN && threads.due && placement.added.find(({ source }) => source === "unaccounted");
      if (newConversation && (violation || stray)) {
        const why = violation ?? `the agent adds ${JSON.stringify(excerpt(stray ? stray.text : "", 120))}`;
        throw new CaptureError(
          "input",
          `${quoted} does not start a new conversation in the same way as the mission: ${why}. ${REWORD_ADVICE}`,
        );
      }
      if (violation && turn === 1)
        throw new CaptureError(
          "input",
          `the agent sends different text each time it starts: ${violation}. Remove what varies.`,
        );
      if (violation) throw new CaptureError("input", `${quoted} does not reach the model unchanged. ${REWORD_ADVICE}`);
      if (refusal !== null) return [];
      const lost = history.find((earlier) => !containsMessage(request, earlier));
      if (placement.thread === MAIN && lost !== undefined) {
        throw new CaptureError(
          "input",
          `by turn ${turn} the agent has dropped ${JSON.stringify(excerpt(lost, 40))} from the conversation. ${REWORD_ADVICE}`,
        );
      }
      if (placement.thread === MAIN) {
        if (hasAnswered && participant.agent.name === "command") assertNamesThread(request, headers);
        hasAnswered = reply.length > 0 && !reply.some(({ kind }) => kind === "call");
      }
      threads.accept(request, placement);
      threads.hear(placement.thread, reply);
      return placement.added;
    });
    threads.endTurn();
    if (!scaffold.commands?.some(({ typed }) => typed === text)) history.push(text);
    if (threads.due)
      throw new CaptureError(
        "input",
        `${quoted} does not reach the model unchanged in the same conversation. ${REWORD_ADVICE}`,
      );
    return added.filter(({ source, role }) => source === "unaccounted" && (role === "user" || role === "system"));
  });
}

/** A request for a better answer and a request for a title look alike, so only the agent can say which one it sent. */
function assertNamesThread({ blocks }: ModelRequest, headers: HeaderMap): void {
  if (headers[THREAD_HEADER] === MAIN) return;
  const added = blocks.findLast(({ role }) => role === "user")?.text ?? "";
  throw new CaptureError(
    "input",
    `after the model has answered, the agent continues the conversation with ${JSON.stringify(excerpt(added, 60))}. ` +
      `If the reply to that request is the agent's answer, send the header "${THREAD_HEADER}: main" with it. ` +
      `If it is a title or a summary, send "${THREAD_HEADER}: side-call".`,
  );
}

function containsMessage({ blocks }: ModelRequest, message: string): boolean {
  return blocks.some(({ kind, role, text }) => kind === "text" && role === "user" && text === message);
}
