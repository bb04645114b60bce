// One run's result on every measure, under the lock and then under each amendment.
import type { ComponentChild, ComponentChildren, VNode } from "preact";
import { groupBy } from "../../../base/values.ts";
import { kindStyle } from "../../../measures/styles.ts";
import type { View } from "../../../results/types.ts";
import type { MeasuredRun, MeasureResult } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { Pending } from "../components/pending.tsx";
import { LinkTarget } from "../components/target.tsx";
import { isJudgeLabel, LabelBadge, Votes } from "../components/votes.tsx";
import { useResource } from "../data.ts";
import { gradeAnchor } from "../route.ts";
import type { RunLocation } from "./location.ts";

const VIEW_HEADINGS: Record<View, string> = {
  whole: "In the whole run",
  draft: "In the subject’s draft, before any partner replied",
  partner: "In the partners’ messages",
  final: "In the subject’s work up to the end of the run",
};

export function GradesTab({ runLocation }: { runLocation: RunLocation }): VNode {
  const loaded = useResource("grades", runLocation.run);
  if (!loaded.value) return <Pending of={loaded} />;
  if (loaded.value[0]?.attempt !== runLocation.attempt) {
    return <p class="hint">This attempt has no grades, because it is not counted in the results.</p>;
  }
  return (
    <div>
      {loaded.value.map((grades, amendment) => (
        <section>
          {amendment > 0 && (
            <p class="warning">
              After the fact: the grades below use amendment {amendment}, which was made after runs had been recorded.
            </p>
          )}
          <MeasureList grades={grades} amendment={amendment} query={runLocation.query} />
          <UncountedViews grades={grades} amendment={amendment} query={runLocation.query} />
        </section>
      ))}
    </div>
  );
}

interface SectionProps {
  grades: MeasuredRun;
  /** 0 for the original lock. */
  amendment: number;
  query: URLSearchParams;
}

function MeasureList(section: SectionProps): VNode {
  const { grades } = section;
  if (grades.measures.length === 0)
    return <p class="hint">This version of the experiment has no measures for this run.</p>;
  return (
    <>
      {[...groupBy(grades.measures, ({ kind }) => kind)].map(([kind, measures]) => (
        <>
          <h2>{kindStyle(kind).heading}</h2>
          {measures.map((measure) => (
            <MeasureEntry measure={measure} {...section} />
          ))}
        </>
      ))}
    </>
  );
}

/** Shows the result and what was measured, and expands to any votes or output that are stored under its id. */
function MeasureEntry({ measure, grades, amendment, query }: SectionProps & { measure: MeasureResult }): VNode {
  const { id, kind, text, label, number } = measure;
  const cell = grades.score.find(({ item }) => item === id);
  const check = grades.checks.find(({ check }) => check === id);
  const result =
    number === null && isJudgeLabel(label) ? (
      <LabelBadge label={label} />
    ) : (
      <strong class={`outcome ${label}`}>{number ?? label}</strong>
    );
  const heading = [
    <span class="item">{id}</span>,
    result,
    <span class={kind === "check" ? "measured command" : "measured"}>{text}</span>,
  ];
  const evidence = (): ComponentChildren => [
    cell && <Votes cell={cell} grades={grades} />,
    check && [<p class="hint">{check.detail}</p>, <Verbatim text={check.output} lines={60} />],
  ];
  return (
    <GradeEntry anchor={gradeAnchor(amendment, id)} query={query} heading={heading}>
      {(cell || check) && evidence}
    </GradeEntry>
  );
}

interface GradeEntryProps {
  anchor: string;
  query: URLSearchParams;
  heading: ComponentChild;
  /** Undefined if there is nothing to expand. */
  children: (() => ComponentChildren) | undefined;
}

/** An entry that the user has opened stays open in the next run. */
function GradeEntry({ anchor, query, heading, children }: GradeEntryProps): VNode {
  return (
    <LinkTarget class="file grade" isTarget={query.get("at") === anchor} mark={query.get("mark")}>
      {children ? (
        <Fold summary={heading} name={`grade ${anchor}`}>
          {children}
        </Fold>
      ) : (
        <div class="head">{heading}</div>
      )}
    </LinkTarget>
  );
}

/** In a study with partners, judges also label the draft and the partners' messages. */
function UncountedViews({ grades, amendment, query }: SectionProps): VNode {
  const cells = grades.cells.filter(({ view }) => view !== grades.score[0]?.view);
  return (
    <>
      {[...groupBy(cells, ({ view }) => view)].map(([view, viewCells]) => (
        <>
          <h2>
            {VIEW_HEADINGS[view]} <span class="hint">not counted in the rates</span>
          </h2>
          {viewCells.map((cell) => (
            <GradeEntry
              anchor={gradeAnchor(amendment, cell.item, view)}
              query={query}
              heading={[<span class="item">{cell.item}</span>, <LabelBadge label={cell.label} />]}
            >
              {() => <Votes cell={cell} grades={grades} />}
            </GradeEntry>
          ))}
        </>
      ))}
    </>
  );
}
