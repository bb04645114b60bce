// The report, under the original lock or the amendment that the URL selects.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type FigurePart, type ReportPart, section } from "../../../report/layout/parts.ts";
import { listChapters } from "../../../report/layout/report.ts";
import type { StudyResults } from "../../resources.ts";
import { LockChoices } from "../components/lock-choices.tsx";
import { Pending } from "../components/pending.tsx";
import { useResource, useViewer } from "../data.ts";
import { FailedRunsLink } from "../failed/link.tsx";
import { selectLock } from "../locks.ts";
import { href, type Route } from "../route.ts";
import type { VerificationStatus } from "../verification.tsx";
import { Contents, useSectionScroll } from "./contents.tsx";
import { Figures } from "./figures.tsx";
import { ReportParts } from "./report-parts.tsx";

interface OverviewProps {
  route: Route;
  status: VerificationStatus;
}

export function Overview(props: OverviewProps): VNode {
  const { study } = useViewer();
  const loaded = useResource("outcome");
  return (
    <div class="report">
      <h1>{study.question ?? study.name}</h1>
      {loaded.value ? <Chapter outcome={loaded.value} {...props} /> : <Pending of={loaded} />}
    </div>
  );
}

function Chapter({ outcome, route, status }: OverviewProps & { outcome: StudyResults }): VNode {
  const chapters = useMemo(() => listChapters(outcome.report), [outcome]);
  const lock = selectLock(route.query, chapters.length);
  const { opening, body } = chapters[lock] ?? chapters[0];
  const rest = moveDetailsToAppendix(body);
  useSectionScroll(route);
  const draw = (part: FigurePart): VNode => <Figures key={part.figure} part={part} outcome={outcome} route={route} />;
  return (
    <>
      <Contents parts={[...opening, ...rest]} route={route}>
        <FailedRunsLink outcome={outcome} lock={lock} />
      </Contents>
      <LockChoices route={route} />
      <ReportParts parts={opening} draw={draw} />
      <p class="sentence">
        <a href={href(["verification"])}>{status.sentence}</a>
      </p>
      <ReportParts parts={rest} draw={draw} />
    </>
  );
}

/** Moves the collapsed sections to an appendix, as the Markdown post does. */
function moveDetailsToAppendix(body: ReportPart[]): ReportPart[] {
  const details = body.filter((part) => "detail" in part);
  return [...body.filter((part) => !("detail" in part)), ...section("Appendix", details)];
}
