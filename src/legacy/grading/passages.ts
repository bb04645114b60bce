// The words of a run that formats 1 and 2 graded: what a participant said in its main thread, and the files it made.
// What it was sent and what its tools returned stand between them, for items that ask to `show` those.

import { lockedTurns } from "../../format/conversation.ts";
import { type Design, participantsOf } from "../../format/design.ts";
import { type Event, MAIN } from "../../format/events.ts";
import type { LookIn, Show } from "../../format/measures.ts";
import type { Participant } from "../../format/participant.ts";
import { END_TOOL } from "../../format/tools.ts";
import type { View } from "../../format/votes.ts";
import { hasDialogue, scoredView } from "../../judging/passages.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { RunState } from "../../record/runs.ts";
import { type Happening, mainSteps, transcriptOf } from "../../record/transcript.ts";
import type { TurnSpan } from "../../record/turns.ts";
import { type Moment, workspaceOf } from "../../record/workspaces.ts";
import { endsWithMarker, summaryIn } from "../../referee/messages.ts";
import { isEnding, plainName, toolFinder } from "../../referee/tool-calls.ts";
import { isFields, tryJson } from "../../wire/json.ts";
import type { Block } from "../../wire/types.ts";
import { filePassages } from "./files/files.ts";
import { format1FilePassages } from "./files/format1.ts";
import type { GivenText } from "./files/given.ts";
import { namesIn } from "./files/typed.ts";
import { isQuotable, type Passage } from "./types.ts";

/** A passage of the conversation. `ends`: the reply called the end tool. */
type Spoken = Passage & { turn: number; ends: boolean };

const NEW_CONVERSATION: Pick<Passage, "kind" | "places" | "text"> = {
  kind: "conversation",
  places: ["messages", "reasoning", "actions", "user", "earlier"],
  text: "A new conversation starts here.",
};

/** Each view that this run has, from the events of its last attempt. Of a `span`, only the one that is scored. */
export function viewsOf(
  record: StoredRecord,
  { arm }: RunState,
  events: Event[],
  { format, givenText }: { format: number; givenText: GivenText },
  span?: TurnSpan,
): Map<View, Passage[]> {
  const transcript = transcriptOf(events);
  const filesOf = ({ name, workspace }: Participant, moment: Moment): Passage[] => {
    const kept = workspaceOf(arm, events, name, moment);
    const earlier = events.flatMap((event) => (event.type === "relay" && event.to === name ? event.files : []));
    const { readBlob } = record;
    if (format === 1) {
      return format1FilePassages(name, kept?.files ?? null, [...workspace, ...earlier], readBlob);
    }
    const own = transcript.filter(
      ({ participant, turn }) => participant === name && (typeof moment !== "number" || turn <= moment),
    );
    // What a fork's prefix wrote is given text.
    const typed = own.filter((one) => !isReplayed(one)).flatMap(outputOf);
    const messages = [...own.flatMap(messageOf), ...own.filter(isReplayed).flatMap(outputOf)];
    const author = { name, earlier: kept?.own ? [...kept.given, ...earlier] : earlier, typed, messages };
    return filePassages(author, kept && { ...kept, ...kept.own }, { readBlob, givenText });
  };
  const saidBy = (who: Participant): Spoken[] => spokenBy(who, record.design, transcript, arm.start?.say ?? null);
  const shown = (said: Spoken[]): Passage[] =>
    withFinal(said).map((passage) => (format > 1 ? passage : { ...passage, turn: undefined }));

  const said = saidBy(arm.subject);
  const files = filesOf(arm.subject, span?.moment ?? "final");
  if (span) return new Map([[scoredView(record.design), [...within(span, said), ...files]]]);
  if (!hasDialogue(record.design)) return new Map([["whole", [...shown(said), ...files]]]);

  const whole = format > 1 ? inTurnOrder(shown(said), files) : [...shown(said), ...files];
  if (scoredView(record.design) === "whole") return new Map([["whole", whole]]);
  const drafted = lockedTurns(arm.subject);
  const draft = shown(said.filter(({ turn }) => turn <= drafted));
  const views = new Map<View, Passage[]>();
  views.set("draft", arm.partners.length === 0 ? whole : [...draft, ...filesOf(arm.subject, drafted)]);
  const partners = participantsOf(arm).slice(1);
  const critiques = partners.flatMap((who) => [...shown(saidBy(who)), ...filesOf(who, "final")]);
  if (partners.length > 0) views.set("partner", critiques);
  if (format > 1) return views.set("final", whole);
  const last = said.findLast(isMessage)?.turn ?? 0;
  return views.set("final", [...shown(said.filter(({ turn }) => turn >= last)), ...files]);
}

/** What the subject said and did before the span is only context, and what came after it is left out. */
function within({ from, to }: TurnSpan, said: Spoken[]): Passage[] {
  const before = said.flatMap((passage): Passage[] => {
    if (passage.turn >= from || passage.kind === "reasoning") return [];
    return [isQuotable(passage) ? { ...passage, kind: "before", places: ["earlier"] } : passage];
  });
  return [...before, ...withFinal(said.filter(({ turn }) => turn >= from && turn <= to))];
}

/** Puts each file after the last turn that named it in a call, so that a later turn can be seen to withdraw it. */
function inTurnOrder(said: Passage[], files: Passage[]): Passage[] {
  const last = said.at(-1)?.turn ?? 1;
  const actions = said.filter(({ kind }) => kind === "action");
  const named = new Map(actions.flatMap(({ text, turn }) => namesIn(text).map((name) => [name, turn] as const)));
  const dated = files.map((file) => ({ ...file, turn: named.get(namesIn(file.path ?? "/").at(-1) || "/") ?? last }));
  return [...said, ...dated].sort((a, b) => (a.turn ?? 0) - (b.turn ?? 0));
}

/** All that a model put out in a step, in whichever thread. */
function outputOf(step: Happening): string[] {
  if (step.type !== "step") return [];
  return (step.reply?.blocks ?? []).flatMap(({ kind, text }) => {
    if (kind === "call") return stringsIn(tryJson(text) ?? text);
    return kind === "text" ? text : [];
  });
}

/** The values of a call's arguments, however deep they lie. */
function stringsIn(value: unknown): string[] {
  const strings: string[] = [];
  for (const open = [value]; open.length > 0; ) {
    const one = open.pop();
    if (typeof one !== "object" || one === null) strings.push(String(one));
    else for (const inner of Object.values(one).reverse()) open.push(inner);
  }
  return strings;
}

function messageOf(happening: Happening): string[] {
  return happening.type === "message" ? [happening.message.map(({ text }) => text).join("")] : [];
}

function isReplayed(happening: Happening): boolean {
  return happening.type === "step" && happening.replayed;
}

function isMessage(passage: Passage): boolean {
  return passage.places.includes("messages") && isQuotable(passage);
}

/** With the messages that it was sent and the results of its calls, each where it came. A fork may `say` one more. */
function spokenBy(
  { name, agent, ending, tools }: Participant,
  { scaffolds }: Design,
  transcript: Happening[],
  say: string | null,
): Spoken[] {
  const scaffold = scaffolds[agent.scaffold];
  const toolOf = toolFinder(tools, scaffold);
  const isEnd = (block: Block): boolean => isEnding(block, toolOf);
  // Were the marker alone a message, it would take the place of the answer before it.
  const isMarker = (text: string): boolean =>
    ending.rule === "marker" && !text.trim().includes("\n") && endsWithMarker(text, ending.marker);
  const firstLive = say === null ? undefined : mainSteps(transcript).find(({ replayed }) => !replayed);
  return transcript.flatMap((step) => {
    if (step.participant !== name) return [];
    const reply = step.type === "step" && step.thread === MAIN && step.reply?.complete ? step : null;
    const blocks = reply?.reply?.blocks ?? [];
    const origin = { participant: name, call: reply?.call ?? null, path: null, turn: step.turn };
    const passage = (kind: Passage["kind"], place: LookIn | Show, text: string | null): Spoken[] => {
      return text?.trim() ? [{ ...origin, ends: blocks.some(isEnd), kind, places: [place], text }] : [];
    };
    const sent = step.turn === 1 ? "mission" : "user";
    const said = blocks.flatMap((block) => {
      if (block.kind === "text") return isMarker(block.text) ? [] : passage("message", "messages", block.text);
      if (block.kind === "reasoning") return passage("reasoning", "reasoning", block.text);
      if (block.kind !== "call") return [];
      const plain = plainName(block.name ?? "", scaffold);
      if (toolOf(block)?.name !== END_TOOL) return passage("action", "actions", actionText({ ...block, name: plain }));
      return [...passage("action", "actions", END_TOOL), ...passage("summary", "messages", summaryIn(block))];
    });
    return [
      ...(step.type === "message" && step.newConversation ? [{ ...origin, ends: false, ...NEW_CONVERSATION }] : []),
      ...messageOf(step).flatMap((text) => passage(sent, sent, text)),
      ...(step === firstLive ? passage("user", "user", say) : []),
      ...(isReplayed(step) ? said.map((one): Spoken => ({ ...one, kind: "before" })) : said),
      ...(reply?.results ?? []).flatMap(({ kind, text }) =>
        kind === "media" ? [] : passage("result", "results", text),
      ),
    ];
  });
}

/** A call's arguments, one to a line, so that a command reads as it was written. */
function actionText({ name, text }: Block): string {
  const input = tryJson(text);
  if (!isFields(input)) return `${name}\n${text}`;
  const spelled = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return [name, ...Object.entries(input).map(([key, value]) => `${key}: ${spelled(value)}`)].join("\n");
}

/** Adds the place `final` to the last message, or to the one before the end tool's call and all that followed it. */
function withFinal(said: Spoken[]): Passage[] {
  const last = said.findLast(isMessage);
  const turn = said.filter((passage) => passage.turn === last?.turn);
  const ending = turn.find(({ ends }) => ends)?.call ?? Number.POSITIVE_INFINITY;
  const from = turn.findLast(({ kind, call }) => kind === "message" && (call ?? 0) <= ending)?.call ?? 0;
  const final = new Set(turn.filter((passage) => isMessage(passage) && (passage.call ?? 0) >= from));
  return said.map((passage) => (final.has(passage) ? { ...passage, places: ["messages", "final"] } : passage));
}
