// The report, under the original lock or the amendment that the URL selects.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type ReportPart, section } from "../../../report/layout/parts.ts";
import { type Chapter, chaptersOf } from "../../../report/layout/report.ts";
import { useResource, useShown } from "../data.ts";
import { Choices } from "../parts/choices.tsx";
import { Pending } from "../parts/pending.tsx";
import { changed, href, type Route } from "../route.ts";
import type { Standing } from "../verification.tsx";
import { Figures } from "./figures.tsx";
import { Parts } from "./parts.tsx";

export function Overview({ route, standing }: { route: Route; standing: Standing }): VNode {
  const { study } = useShown();
  const loaded = useResource("outcome");
  const outcome = loaded.value;
  const chapters = useMemo(() => (outcome ? chaptersOf(outcome.report) : []), [outcome]);
  const chapter = chapters[Number(route.query.get("amendment"))] ?? chapters[0];
  const choices = chapters.map((one, n) => {
    return {
      text: one.name,
      href: changed(route, { amendment: n || undefined, at: undefined }),
      current: one === chapter,
    };
  });
  return (
    <div class="report">
      <h1>{study.question ?? study.name}</h1>
      <p class="hint">
        <a href={href(["verification"])}>{standing.sentence}</a>
      </p>
      <Choices label="Original or amended results" choices={choices} />
      {outcome && chapter ? (
        <Parts
          parts={partsOf(chapter)}
          draw={(part) => <Figures key={part.figure} part={part} outcome={outcome} route={route} />}
        />
      ) : (
        <Pending of={loaded} />
      )}
    </div>
  );
}

/** Moves the collapsed sections to an appendix, as the Markdown post does. */
function partsOf({ opening, body }: Chapter): ReportPart[] {
  const details = body.filter((part) => "detail" in part);
  return [...opening, ...body.filter((part) => !("detail" in part)), ...section("Appendix", details)];
}
