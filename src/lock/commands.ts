// Finds out what an agent program sends in place of a message such as `/fix 12`, and where each part of that comes from.

import { getMasksAndMarkers } from "../agents/agents.ts";
import { parseSettings } from "../agents/own-settings.ts";
import type { ResolvedParticipant } from "../attempt/plan.ts";
import type { StreamBlob } from "../base/files.ts";
import { excerpt, printable } from "../base/text.ts";
import { sum } from "../base/values.ts";
import { type Message, parseCommand } from "../format/conversation.ts";
import { SUBJECT } from "../format/events.ts";
import { type AgentSettings, openingText, type Participant } from "../format/participant.ts";
import type { PinnedCommand, ProjectFile, SideThreadMarker } from "../format/scaffold.ts";
import { FRONT_MATTER } from "../referee/loaded-files.ts";
import { findCommandText, type Span, splitBySource } from "../referee/parts.ts";
import { findProjectFiles } from "./project-files.ts";
import { type CapturedCall, CaptureError } from "./scaffold.ts";

type Commanded = Pick<Participant, "name" | "mission" | "messages" | "ending"> & { agent: AgentSettings };

/** What programs fill in: the arguments, a variable, a shell command's output or a file. */
const PLACEHOLDER = /\$ARGUMENTS(?:\[\d+\])?|\$\d+|\$\{\w+\}|\{\{args\}\}|!`[^`]*`|[!@]\{[^}]*\}/;

/** The subject's locked messages that look like commands. A relayed message is never one. */
export function findCandidates({ name, mission, messages, ending, agent }: Commanded, sent: Message[]): string[] {
  if (name !== SUBJECT || !agent.projectFiles || !agent.runsCommands) return [];
  const texts = [{ text: mission, newConversation: true }, ...messages].map(({ text, newConversation }) =>
    newConversation ? openingText({ mission: text, ending }) : text,
  );
  return [...new Set(texts)].filter((text) => parseCommand(text) && sent.some((one) => one.text === text));
}

/**
 * Lets the program run each candidate as a command, and starts again without those that it turns out not to have.
 * `sent` has the text that the model got for each command.
 */
export async function observeCommands<Observation extends { calls: CapturedCall[] }>(
  request: { participant: ResolvedParticipant; messages: Message[] },
  candidates: string[],
  streamBlob: StreamBlob,
  observe: (commands: string[]) => Promise<Observation>,
): Promise<{ first: Observation; sent: Map<string, string> }> {
  const { participant, messages } = request;
  const files = candidates.length > 0 ? findProjectFiles(participant, { opening: [] }, streamBlob) : [];
  const defined = candidates.filter((typed) => findCommandFiles(typed, files).length > 0);
  const first = await observe(candidates).catch((error) => {
    // A program may fail on a command that it does not know.
    if (error instanceof CaptureError && defined.length < candidates.length) return null;
    throw error;
  });
  if (!first) return observeCommands(request, defined, streamBlob, observe);
  const { sideThreadMarkers: markers } = getMasksAndMarkers(participant.agent.name);
  const sent = new Map<string, string>();
  for (const typed of candidates) {
    const text = findSentText(typed, { messages, calls: first.calls, markers });
    if (text !== null && text !== typed) sent.set(typed, text);
    if (text !== null || !defined.includes(typed)) continue;
    const fault = `the command ${excerpt(typed, 60)} sends the model nothing. Choose a command that gives it a message.`;
    throw new CaptureError("input", printable(fault));
  }
  return sent.size === candidates.length
    ? { first, sent }
    : observeCommands(request, [...sent.keys()], streamBlob, observe);
}

/** The files that could define a command. A folder or a plug-in may add a prefix to its name. */
function findCommandFiles<File extends { path: string }>(typed: string, files: File[]): File[] {
  const name = parseCommand(typed)?.name.split(/[:/]/).at(-1);
  return files.filter(
    ({ path }) =>
      /\/(?:commands?|skills?)\/(?:.*\/)?([^/]+?)(?<!SKILL)(?:\/SKILL)?\.(?:md|toml)$/.exec(`/${path}`)?.[1] === name,
  );
}

/** The text that the model got for this message, or null if the main thread made no call in its turn. */
function findSentText(
  typed: string,
  { messages, calls, markers }: { messages: Message[]; calls: CapturedCall[]; markers: SideThreadMarker[] },
): string | null {
  const turn = messages.findIndex(({ text }) => text === typed) + 1;
  const isMarked = ({ headers, request }: CapturedCall): boolean =>
    markers.some(({ header, text }) =>
      header === null ? request.blocks.at(-1)?.text.includes(text) : headers[header]?.includes(text),
    );
  const { blocks = [] } = calls.find((call) => call.turn === turn && !isMarked(call))?.request ?? {};
  return findCommandText(blocks, typed);
}

export function pinCommand(typed: string, sent: string, { ending }: Commanded, files: ProjectFile[]): PinnedCommand {
  const { name = "", input = "" } = parseCommand(typed) ?? {};
  if (ending.instruction !== null && typed.endsWith(ending.instruction)) {
    throw new CaptureError(
      "input",
      `the ending instruction would become part of the arguments of the command /${name}. ` +
        "Set `ending.instruction` to null and put the instruction in `system`, or use the ending rule `tool` or `reply`.",
    );
  }
  const lengthOf = (spans: Span[]): number => sum(spans.map(({ start, end }) => end - start));
  const [own = []] = findCommandFiles(typed, files)
    .map((file) => findFileSpans(file, sent))
    .sort((a, b) => lengthOf(b) - lengthOf(a));
  const parts = splitBySource(sent, own, () => "scaffold").flatMap((part) => {
    const start = part.source === "scaffold" && input !== "" ? part.text.lastIndexOf(input) : -1;
    if (start < 0) return part;
    return splitBySource(part.text, [{ start, end: start + input.length, source: "lock" }], () => "scaffold");
  });
  return { typed, parts: parts.map((part) => ({ ...part, source: part.source === "lock" ? "lock" : "scaffold" })) };
}

/** Finds the literal stretches of a command's text, in order. Stretches with only white space between them are joined. */
function findFileSpans({ path, text }: ProjectFile, sent: string): Span[] {
  const body = path.endsWith(".toml") ? String(parseSettings(path, text).prompt) : text.replace(FRONT_MATTER, "");
  const spans: Span[] = [];
  for (const stretch of body.split(PLACEHOLDER).flatMap((part) => part.split("\n").map((line) => line.trim()))) {
    const last = spans.at(-1);
    const start = stretch === "" ? -1 : sent.indexOf(stretch, last?.end ?? 0);
    if (start < 0) continue;
    if (last && sent.slice(last.end, start).trim() === "") last.end = start + stretch.length;
    else spans.push({ start, end: start + stretch.length, source: "lock", file: path });
  }
  return spans;
}

export function plainTextNote(agent: string, typed: string): string {
  const name = excerpt(parseCommand(typed)?.name ?? "");
  const hint =
    agent === "codex" ? ` Codex has no commands of your own, and loads a skill that a message names as $${name}.` : "";
  return printable(
    `The agent ${agent} has no command /${name} in at least one arm, so that message is sent as plain text.${hint}`,
  );
}
