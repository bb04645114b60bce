// Gets one judge's votes on one run.

import type { Ballot } from "../format/votes.ts";
import { type JudgeOptions, judgeSection } from "./ask.ts";
import { isPositive } from "./panel.ts";
import { scoredView } from "./passages.ts";
import type { Rubric } from "./rubric.ts";
import type { Section } from "./sections.ts";

export async function collectBallot(
  sections: Section[],
  rubric: Rubric,
  judge: Pick<JudgeOptions, "context" | "ask">,
): Promise<Ballot> {
  const scored = sections.filter(({ view }) => view === scoredView(rubric.record.design));
  const showedReasoning = scored.some(({ passages }) => passages.some(({ kind }) => kind === "reasoning"));
  const ballot: Ballot = { votes: [], unasked: [], showedReasoning };
  for (const section of sections) {
    const { view, items, passages, standing, defaultLabel, doubt } = section;
    if (defaultLabel) {
      for (const { id } of items) ballot.unasked.push({ item: id, view, label: defaultLabel, doubt });
      continue;
    }
    const verdicts = await judgeSection(section, { ...judge, shortestQuote: rubric.shortestQuote });
    for (const [item, verdict] of verdicts) {
      const { label, found } = verdict;
      const isNegative = label !== "invalid" && !isPositive(label, rubric.positive);
      const quoted = passages.find(
        (one) => found?.call && one.participant === found.participant && one.call === found.call,
      );
      ballot.votes.push({
        item,
        view,
        ...verdict,
        standing,
        turn: quoted?.turn,
        doubt: isNegative ? doubt : undefined,
      });
    }
  }
  return ballot;
}
