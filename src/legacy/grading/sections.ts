// How formats 1 and 2 divided what is graded of a run among the items.

import { groupBy } from "../../base/values.ts";
import { participantsOf } from "../../format/design.ts";
import type { Item } from "../../format/measures.ts";
import { measuresOn } from "../../format/on-task.ts";
import { hasDialogue, passagesFor, scoredView } from "../../judging/passages.ts";
import type { Rubric } from "../../judging/rubric.ts";
import type { GradableRun } from "../../judging/runs.ts";
import type { Section } from "../../judging/sections.ts";
import { transcriptOf } from "../../record/transcript.ts";
import { findTurnSpan, notReached } from "../../record/turns.ts";
import { withRepliesReadAgain } from "../logs/reread.ts";
import type { GivenText } from "./files/given.ts";
import { blindFor } from "./masking.ts";
import { viewsOf } from "./passages.ts";
import { isQuotable, type Passage } from "./types.ts";

export function sectionsOf({ run, attempt }: GradableRun, rubric: Rubric, givenText: GivenText): Section[] {
  const { record, format } = rubric;
  const events = withRepliesReadAgain(record.readLog(attempt.log), attempt.log.format, participantsOf(run.arm), format);
  const blind = blindFor(rubric.hiddenNames, format);
  return [...groupBy(measuresOn(rubric, run).items, ({ turn }) => turn)].flatMap(([turn, wanted]): Section[] => {
    const span = turn === null ? undefined : findTurnSpan(turn, run.arm.subject, transcriptOf(events));
    if (span === null) {
      const doubt = `There is nothing to judge: ${notReached(turn, run.arm)}.`;
      const nothing = { passages: [], notes: [], standing: false };
      return [{ view: scoredView(record.design), items: wanted, ...nothing, defaultLabel: "unresolved", doubt }];
    }
    return [...viewsOf(record, run, events, { format, givenText }, span)].flatMap(([view, all]) => {
      const isStanding = ({ kind, lookIn }: Item): boolean => {
        const hasTurns =
          !span && hasDialogue(record.design) && lookIn.some((one) => one !== "final" && one !== "files");
        return format > 1 && kind === "conclusion" && hasTurns && view !== "partner";
      };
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
        const [passages, standing] = [passagesFor(item, all).map(blind), isStanding(item)];
        const unread = passages.find((passage) => passage.unread === "text");
        const doubt = unread && `No judge could read ${unread.path ?? "the files"}, which may hold the answer.`;
        const label = defaultOf(item, passages, rubric);
        const defaultLabel = label === "absent" && doubt ? "unresolved" : label;
        return [{ view, items, passages, notes: notesFor(rubric, passages, standing), standing, defaultLabel, doubt }];
      });
    });
  });
}

function notesFor({ notes }: Rubric, passages: Passage[], standing: boolean): string[] {
  if (notes === null) return [];
  const isOfTurns = ({ kind }: Passage): boolean => kind === "before" || kind === "conversation";
  const hasContext = passages.some((one) => !isQuotable(one) && one.kind !== "omission" && !isOfTurns(one));
  const hasChanges = passages.some(({ only }) => only === "behaviour");
  return [
    standing && notes.standing,
    hasContext && notes.context,
    hasChanges && notes.changes,
    passages.some(isOfTurns) && notes.turns,
  ].flatMap((one) => one || []);
}

function defaultOf({ lookIn }: Item, passages: Passage[], { format }: Rubric): Section["defaultLabel"] {
  // Given text that the author typed again may be its answer, and only a judge can tell.
  if (passages.some((passage) => isQuotable(passage) || passage.kind === "given")) return null;
  if (lookIn.includes("reasoning")) return "not-observable";
  if (format === 1) return passages.length > 0 ? "not-observable" : "absent";
  const unread = passages.flatMap((passage) => passage.unread ?? []);
  return unread.length > 0 && !unread.includes("text") ? "not-observable" : "absent";
}
