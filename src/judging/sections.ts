// Divides what is graded of a run among the items.

import { groupBy } from "../base/values.ts";
import { participantsOf } from "../format/design.ts";
import type { Event } from "../format/events.ts";
import type { Item } from "../format/measures.ts";
import { measuresOn } from "../format/on-task.ts";
import type { Unasked, View } from "../format/votes.ts";
import { withRepliesReadAgain, withUpdateModes } from "../legacy/logs/reread.ts";
import { requestReader } from "../record/requests.ts";
import { findTurnSpan, notReached } from "../record/turns.ts";
import { viewOf } from "../record/view.ts";
import { blindOnTask } from "./blind.ts";
import { hasDialogue, passagesFor, RunPassages, viewsFor } from "./passages.ts";
import type { Rubric } from "./rubric.ts";
import type { GradableRun } from "./runs.ts";
import { isQuotable, type Passage } from "./types.ts";

/** Items for which a judge reads the same passages in the same way, and those passages with names removed. */
export interface Section {
  view: View;
  items: Item[];
  passages: Passage[];
  /** The locked notes that these passages need. */
  notes: string[];
  /** The items count only if the author still holds them at the end, and has not withdrawn them. */
  standing: boolean;
  /** The label of every item, if there is nothing for a judge to read. */
  defaultLabel: Unasked["label"] | null;
  /** Why finding nothing in these passages would not show that an item is absent. */
  doubt?: string | undefined;
  /** Whether a quote from text that a command put into a file only repeats given text. */
  isCopied?(quote: string, passage: Passage): boolean;
}

/** The events of a run's last attempt as today's grading reads them. */
export function eventsToGrade({ record }: Rubric, { run, attempt }: GradableRun): Event[] {
  const [{ format }, participants] = [attempt.log, participantsOf(run.arm)];
  const events = withRepliesReadAgain(record.readLog(attempt.log), format, participants);
  return withUpdateModes(events, format, participants, requestReader(events));
}

export function sectionsOf(gradable: GradableRun, rubric: Rubric): Section[] {
  const { arm, task } = gradable.run;
  const { design } = rubric.record;
  const events = eventsToGrade(rubric, gradable);
  const happened = viewOf(design, arm, events);
  const source = new RunPassages(rubric, arm, events, happened);
  const blind = blindOnTask(rubric, design, task);

  return [...groupBy(measuresOn(rubric, gradable.run).items, ({ turn }) => turn)].flatMap(([turn, wanted]) => {
    const span = turn === null ? null : findTurnSpan(turn, arm.subject, happened);
    return viewsFor({ turn }, design, arm).flatMap((view): Section[] => {
      if (turn !== null && span === null) {
        const doubt = `There is nothing to judge: ${notReached(turn, arm)}.`;
        return [{ view, items: wanted, passages: [], notes: [], standing: false, defaultLabel: "unresolved", doubt }];
      }
      const needsFiles = wanted.some(({ lookIn }) => lookIn.includes("files"));
      const all = source.ofView(view, span, needsFiles);
      const isStanding = (item: Item): boolean => !span && hasDialogue(design) && mayBeWithdrawn(item, view);
      const groups = groupBy(wanted, (item) => {
        const kindMatters = passagesFor(item, all).some(({ only }) => only);
        return JSON.stringify([
          item.lookIn.toSorted(),
          item.show.toSorted(),
          isStanding(item),
          kindMatters && item.kind,
        ]);
      });
      return [...groups.values()].flatMap((items): Section[] => {
        const [item] = items;
        if (!item) return [];
        const passages = passagesFor(item, all).map(blind);
        const [standing, doubt] = [isStanding(item), doubtAbout(passages)];
        const notes = notesFor(rubric, passages, standing);
        const isCopied: Section["isCopied"] = (quote, passage) => source.isCopied(quote, passage, passages);
        return [
          { view, items, passages, notes, standing, defaultLabel: findDefaultLabel(item, passages), doubt, isCopied },
        ];
      });
    });
  });
}

/** A partner's idea counts wherever it was raised. A last message or a file has no later turn to withdraw it. */
function mayBeWithdrawn({ kind, lookIn }: Item, view: View): boolean {
  return kind === "conclusion" && view !== "partner" && lookIn.some((place) => place !== "final" && place !== "files");
}

/** Whether a passage stands for a file or for closing words that the judge is not shown. */
export function castsDoubt({ kind, path, by }: Pick<Passage, "kind" | "by"> & { path?: string | null }): boolean {
  return kind === "omission" && (Boolean(path) || by === "vendor");
}

function doubtAbout(passages: Passage[]): string | undefined {
  const { path, by } = passages.find(castsDoubt) ?? {};
  if (by === "vendor")
    return "The provider may have hidden or summarised the closing words, which may hold the answer.";
  if (path === ".") return "The files could not be kept, and may hold the answer.";
  return path
    ? `No judge could read ${path}, which may hold the answer. If that path is irrelevant, add it to measures.ignore.`
    : undefined;
}

function notesFor({ notes }: Rubric, passages: Passage[], standing: boolean): string[] {
  const isOfTurns = ({ kind }: Passage): boolean => kind === "before" || kind === "conversation";
  return [
    standing && notes?.standing,
    passages.some((one) => !isQuotable(one) && one.kind !== "omission" && !isOfTurns(one)) && notes?.context,
    passages.some(({ only }) => only === "behaviour") && notes?.changes,
    passages.some(isOfTurns) && notes?.turns,
    passages.some(({ by }) => by && by !== "vendor") && notes?.authors,
    passages.some(({ by, kind }) => by === "vendor" && kind !== "omission") && notes?.updates,
  ].flatMap((note) => note || []);
}

function findDefaultLabel({ lookIn }: Item, passages: Passage[]): Section["defaultLabel"] {
  // Given text that the author typed again may be its answer, and only a judge can tell.
  if (passages.some((passage) => isQuotable(passage) || passage.kind === "given")) return null;
  if (passages.some(castsDoubt)) return "unresolved";
  return lookIn.includes("reasoning") ? "not-observable" : "absent";
}
