// One run's result on every measure, under the lock and then under each amendment.
import type { VNode } from "preact";
import { groupBy } from "../../../base/values.ts";
import { kindStyle } from "../../../measures/styles.ts";
import type { View } from "../../../results/types.ts";
import type { MeasuredRun, MeasureResult } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { Pending } from "../components/pending.tsx";
import { isJudgeLabel, LabelBadge, Votes } from "../components/votes.tsx";
import { useResource } from "../data.ts";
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
          <MeasureList grades={grades} />
          <UncountedViews grades={grades} />
        </section>
      ))}
    </div>
  );
}

function MeasureList({ grades }: { grades: MeasuredRun }): VNode {
  if (grades.measures.length === 0)
    return <p class="hint">This version of the experiment has no measures for this run.</p>;
  return (
    <>
      {[...groupBy(grades.measures, ({ kind }) => kind)].map(([kind, measures]) => (
        <>
          <h2>{kindStyle(kind).heading}</h2>
          {measures.map((measure) => (
            <MeasureEntry measure={measure} grades={grades} />
          ))}
        </>
      ))}
    </>
  );
}

/** Shows the result, and expands to the measure's text and any votes or output that are stored under its id. */
function MeasureEntry({ measure, grades }: { measure: MeasureResult; grades: MeasuredRun }): VNode {
  const { id, text, label, number } = measure;
  const cell = grades.score.find(({ item }) => item === id);
  const check = grades.checks.find(({ check }) => check === id);
  const result =
    number === null && isJudgeLabel(label) ? (
      <LabelBadge label={label} />
    ) : (
      <strong class={`outcome ${label}`}>{number ?? label}</strong>
    );
  return (
    <div class="file">
      <Fold summary={[<span class="item">{id}</span>, result]}>
        {() => [
          <p class="hint">{text}</p>,
          cell && <Votes cell={cell} grades={grades} />,
          check && [<p class="hint">{check.detail}</p>, <Verbatim text={check.output} lines={60} />],
        ]}
      </Fold>
    </div>
  );
}

/** In a study with partners, judges also label the draft and the partners' messages. */
function UncountedViews({ grades }: { grades: MeasuredRun }): VNode {
  const cells = grades.cells.filter(({ view }) => view !== grades.score[0]?.view);
  return (
    <>
      {[...groupBy(cells, ({ view }) => view)].map(([view, viewCells]) => (
        <>
          <h2>
            {VIEW_HEADINGS[view]} <span class="hint">not counted in the rates</span>
          </h2>
          {viewCells.map((cell) => (
            <div class="file">
              <Fold summary={[<span class="item">{cell.item}</span>, <LabelBadge label={cell.label} />]}>
                {() => <Votes cell={cell} grades={grades} />}
              </Fold>
            </div>
          ))}
        </>
      ))}
    </>
  );
}
