// The report, under the original lock or the amendment that the URL selects.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type ReportPart, section } from "../../../report/layout/parts.ts";
import { type Chapter, listChapters } from "../../../report/layout/report.ts";
import { Choices } from "../components/choices.tsx";
import { Pending } from "../components/pending.tsx";
import { useResource, useViewer } from "../data.ts";
import { href, type Route, withQuery } from "../route.ts";
import type { VerificationStatus } from "../verification.tsx";
import { Figures } from "./figures.tsx";
import { ReportParts } from "./report-parts.tsx";

export function Overview({ route, status }: { route: Route; status: VerificationStatus }): VNode {
  const { study } = useViewer();
  const loaded = useResource("outcome");
  const outcome = loaded.value;
  const chapters = useMemo(() => (outcome ? listChapters(outcome.report) : []), [outcome]);
  const chapter = chapters[Number(route.query.get("amendment"))] ?? chapters[0];
  const choices = chapters.map((candidate, n) => {
    return {
      text: candidate.name,
      href: withQuery(route, { amendment: n || undefined, at: undefined }),
      current: candidate === chapter,
    };
  });
  return (
    <div class="report">
      <h1>{study.question ?? study.name}</h1>
      <p class="hint">
        <a href={href(["verification"])}>{status.sentence}</a>
      </p>
      <Choices label="Original or amended results" choices={choices} />
      {outcome && chapter ? (
        <ReportParts
          parts={arrangeChapter(chapter)}
          draw={(part) => <Figures key={part.figure} part={part} outcome={outcome} route={route} />}
        />
      ) : (
        <Pending of={loaded} />
      )}
    </div>
  );
}

/** Moves the collapsed sections to an appendix, as the Markdown post does. */
function arrangeChapter({ opening, body }: Chapter): ReportPart[] {
  const details = body.filter((part) => "detail" in part);
  return [...opening, ...body.filter((part) => !("detail" in part)), ...section("Appendix", details)];
}
