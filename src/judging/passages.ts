// The passages of a run that judges may read: what a participant said and did, what it was sent, and its files.

import { matchIgnorePatterns } from "../base/ignore-list.ts";
import { lockedTurns } from "../format/conversation.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import type { Event } from "../format/events.ts";
import type { Item, LookIn, Show } from "../format/measures.ts";
import type { Participant } from "../format/participant.ts";
import { END_TOOL } from "../format/tools.ts";
import type { View } from "../format/votes.ts";
import type { TurnSpan } from "../record/turns.ts";
import { type RunView, repliesOf, type ViewStep } from "../record/view.ts";
import { type Moment, workspaceOf } from "../record/workspaces.ts";
import { withoutMarker } from "../referee/messages.ts";
import { messageText } from "../referee/sources.ts";
import { type Call, closingWords, findObscuredEnding } from "../referee/speech.ts";
import { isFields } from "../wire/json.ts";
import { type DiffInput, type FilePassage, filePassages, isCopiedQuote } from "./file-passages.ts";
import { bareText, GivenText } from "./given-text.ts";
import type { Rubric } from "./rubric.ts";
import { isQuotable, type Passage } from "./types.ts";

type Spoken = Passage & { turn: number };

const NEW_CONVERSATION: Pick<Passage, "kind" | "places" | "text"> = {
  kind: "conversation",
  places: ["messages", "reasoning", "actions", "user", "earlier"],
  text: "A new conversation starts here.",
};

const OBSCURED_ENDING: Pick<Passage, "kind" | "by" | "places" | "text"> = {
  kind: "omission",
  by: "vendor",
  places: ["messages", "final"],
  text: "The author may have said more here than can be shown.",
};

/** The view that gives a run's score. It is the same in every arm. */
export function scoredView({ arms }: Design): View {
  return arms.some(({ partners }) => partners.length > 0) ? "final" : "whole";
}

/** The views in which an item is graded, for the runs of one arm. */
export function viewsFor({ turn }: Pick<Item, "turn">, design: Design, arm: Arm): View[] {
  if (turn !== null || scoredView(design) === "whole") return [scoredView(design)];
  return participantsOf(arm).length > 1 ? ["draft", "partner", "final"] : ["draft", "final"];
}

/** Whether the subject is sent more than its mission and the prompt to go on, in any arm. */
export function hasDialogue({ arms }: Design): boolean {
  return arms.some(({ subject, partners }) => partners.length + subject.messages.length > 0);
}

export function passagesFor({ kind, lookIn, show }: Item, passages: Passage[]): Passage[] {
  const wanted = [...lookIn, ...show];
  return passages.filter(({ places, only = kind }) => only === kind && places.some((place) => wanted.includes(place)));
}

/** A call's name and arguments, one to a line, so that a command reads as it was written. */
export function actionText({ name, input, block }: Call): string {
  if (name === END_TOOL) return name;
  if (!isFields(input)) return `${name}\n${block.text}`;
  const spelled = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return [name, ...Object.entries(input).map(([key, value]) => `${key}: ${spelled(value)}`)].join("\n");
}

export class RunPassages {
  readonly #rubric: Rubric;
  readonly #arm: Arm;
  readonly #events: Event[];
  readonly #view: RunView;
  /** For each participant whose files were read. */
  readonly #diffInputs = new Map<string, DiffInput>();

  constructor(rubric: Rubric, arm: Arm, events: Event[], view: RunView) {
    this.#rubric = rubric;
    this.#arm = arm;
    this.#events = events;
    this.#view = view;
  }

  /** Files take time to compare, so they are read only if `withFiles` asks for them. */
  ofView(view: View, span: TurnSpan | null, withFiles: boolean): Passage[] {
    const arm = this.#arm;
    const files = (who: Participant, moment: Moment): Passage[] => (withFiles ? this.#files(who, moment) : []);
    if (view === "partner") {
      const partners = participantsOf(arm).slice(1);
      return partners.flatMap((who) => [...this.#conversation(who), ...files(who, "final")]);
    }
    if (span) return [...this.#conversation(arm.subject, span), ...files(arm.subject, span.moment)];
    if (view === "draft" && arm.partners.length > 0) {
      const to = lockedTurns(arm.subject);
      return [...this.#conversation(arm.subject, { from: 1, to }), ...files(arm.subject, to)];
    }
    const [said, made] = [this.#conversation(arm.subject), files(arm.subject, "final")];
    return hasDialogue(this.#rubric.record.design) ? this.#inTurnOrder(said, made) : [...said, ...made];
  }

  /** Whether a quote from text that a command put into a file only repeats what the participant was given. */
  isCopied(quote: string, { participant, path }: Passage, shown: Passage[]): boolean {
    const input = this.#diffInputs.get(participant);
    return input !== undefined && isCopiedQuote(quote, path, shown, input);
  }

  /** What came before the turn `from` is only context, and what came after the turn `to` is left out. */
  #conversation(who: Participant, { from, to } = { from: 1, to: Number.POSITIVE_INFINITY }): Spoken[] {
    const view = this.#view.filter(({ participant, turn }) => participant === who.name && turn <= to);
    // A reply that is only the marker must not count as a message, or it would replace the answer before it.
    const replies = repliesOf(view, who.name).filter(({ actor }) => actor !== "housekeeping");
    const steps = replies.map((one) =>
      withoutMarker(one.text ?? "", who.ending) === "" ? { ...one, text: null } : one,
    );
    const isOwn = ({ actor, turn, replayed }: ViewStep): boolean => actor === "main" && turn >= from && !replayed;
    const own = steps.filter(isOwn);
    const obscured = findObscuredEnding(replies.filter((one) => isOwn(one) && one.afterEnd !== "closing"));
    const lastTurn = own.findLast(
      ({ text, update, calls }) => text ?? update ?? calls.some(({ summary }) => summary),
    )?.turn;
    const closing = closingWords(own.filter(({ turn }) => turn === lastTurn));
    const byCall = new Map(steps.map((step) => [step.call, step]));
    const firstLive = view.find((one) => one.type === "step" && one.actor === "main" && !one.replayed);

    return view.flatMap((happening): Spoken[] => {
      const step = happening.type === "step" ? byCall.get(happening.call) : undefined;
      const origin = { participant: who.name, call: step?.call ?? null, path: null, turn: happening.turn };
      const by = step?.actor === "sub-agent" ? step.actor : undefined;
      const passage = (kind: Passage["kind"] | "update", place: LookIn | Show, text?: string | null): Spoken[] => {
        const isFinal = closing.some((words) => words.from === step && words.kind === kind);
        const source = kind === "update" ? ({ by: by ?? "vendor", kind: "message" } as const) : { by, kind };
        return text?.trim() ? [{ ...origin, ...source, places: isFinal ? [place, "final"] : [place], text }] : [];
      };
      if (happening.type === "message") {
        const kind = happening.turn === 1 ? "mission" : "user";
        const start = happening.newConversation ? [{ ...origin, ...NEW_CONVERSATION }] : [];
        return [...start, ...passage(kind, kind, messageText(happening.message))];
      }
      const said = [
        ...passage("reasoning", "reasoning", step?.reasoning),
        ...passage("message", "messages", step?.text),
        ...passage("update", "messages", step?.update),
        ...(step && step.call === obscured?.call ? [{ ...origin, ...OBSCURED_ENDING }] : []),
        ...(step?.calls ?? []).flatMap((call) => [
          ...passage("action", "actions", actionText(call)),
          ...passage("summary", "messages", call.summary),
        ]),
      ];
      const results = (step?.results ?? []).filter(({ kind }) => kind !== "media");
      return [
        ...(happening === firstLive && who === this.#arm.subject ? passage("user", "user", this.#arm.start?.say) : []),
        ...said.flatMap((one) => asContext(one, happening.turn < from, step?.replayed === true)),
        ...results.flatMap(({ text }) => passage("result", "results", text)),
      ];
    });
  }

  #files({ name, workspace }: Participant, moment: Moment): Passage[] {
    const { record, lineIndex, ignore, shortestQuote } = this.#rubric;
    const asPassage = (one: FilePassage): Passage => ({ ...one, places: ["files"], participant: name, call: null });
    const kept = workspaceOf(this.#arm, this.#events, name, moment);
    if (!kept) return [asPassage({ kind: "omission", path: ".", text: "The files could not be kept." })];

    const view = this.#view.filter(
      (one) => one.participant === name && (typeof moment !== "number" || one.turn <= moment),
    );
    const steps = repliesOf(view, name);
    // What the prefix of a fork wrote is given text.
    const messages = [
      ...view.flatMap((one) => (one.type === "message" ? messageText(one.message) : [])),
      ...steps.filter(({ replayed }) => replayed).flatMap(listOutputTexts),
    ];
    const relayed = this.#events.flatMap((event) => (event.type === "relay" && event.to === name ? event.files : []));
    const isIgnored = matchIgnorePatterns(ignore);
    const given = [...(kept.own?.given ?? []), ...kept.given, ...relayed, ...workspace];
    const distinct = [...new Map(given.map((one) => [one.type === "file" ? one.sha256 : one.path, one])).values()];
    const givenText = new GivenText(lineIndex, distinct, messages);
    const typed = steps
      .filter(({ replayed }) => !replayed)
      .flatMap(listOutputTexts)
      .map(bareText)
      .join(" ");
    const isTyped = (text: string): boolean => typed.includes(bareText(text));

    const { changes } = kept.own ?? kept;
    const input = {
      changes,
      given,
      givenText,
      isTyped,
      isIgnored,
      shortestCopy: shortestQuote,
      readBlob: record.readBlob,
    };
    this.#diffInputs.set(name, input);
    return filePassages(input)
      .filter(({ text }) => text.trim() !== "")
      .map(asPassage);
  }

  /** Puts each file after the last turn whose calls name it, so that a later turn can be seen to withdraw it. */
  #inTurnOrder(said: Spoken[], files: Passage[]): Passage[] {
    const actions = said.filter(({ kind }) => kind === "action");
    const named = new Map(actions.flatMap(({ text, turn }) => wordsOfCommand(text).map((word) => [word, turn])));
    const last = said.at(-1)?.turn ?? 1;
    const dated = files.map((file) => ({
      ...file,
      turn: named.get(wordsOfCommand(file.path ?? "").at(-1) || "/") ?? last,
    }));
    return [...said, ...dated].sort((a, b) => a.turn - b.turn);
  }
}

/** The author's words from before the turn that an item names, or from the prefix of a fork, may not be quoted. */
function asContext(passage: Spoken, isEarlier: boolean, isReplayed: boolean): Spoken[] {
  if (!isQuotable(passage) || !(isEarlier || isReplayed)) return [passage];
  if (!isEarlier) return [{ ...passage, kind: "before" }];
  return passage.kind === "reasoning" ? [] : [{ ...passage, kind: "before", places: ["earlier"] }];
}

/** All the text that a model produced in a step, except its reasoning. */
function listOutputTexts({ text, update, calls }: ViewStep): string[] {
  const texts = [text ?? "", ...(update === null ? [] : [update])];
  for (const open = calls.map(({ input }) => input); open.length > 0; ) {
    const value = open.pop();
    if (typeof value !== "object" || value === null) texts.push(String(value));
    else for (const inner of Object.values(value)) open.push(inner);
  }
  return texts;
}

/** The pieces of a command or a path that may be the name of a file. */
function wordsOfCommand(text: string): string[] {
  return text.split(/[\s"'`/\\<>=;|&(),:]+/);
}
