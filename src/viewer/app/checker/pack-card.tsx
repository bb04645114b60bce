// The part of the verification page where a reader checks a pack.
import type { VNode } from "preact";
import { count, printable } from "../../../base/text.ts";
import { flattenLayout } from "../../../report/layout/linear.ts";
import { reportParts } from "../../../report/layout/report.ts";
import type { Report } from "../../../report/types.ts";
import type { PackCheck } from "../../check-pack.ts";
import { Fold } from "../components/fold.tsx";
import { Table } from "../components/table.tsx";
import { ReportParts } from "../overview/report-parts.tsx";
import { VerificationDetails } from "../verification-details.tsx";
import { describePackCheck } from "./answers.ts";
import type { PackChecker } from "./use-pack-checker.ts";

export function PackCard({ pack: { name, progress, check, comparison, start, cancel } }: { pack: PackChecker }): VNode {
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    const [file] = input.files ?? [];
    if (file) start(file);
  };
  // This lets the reader choose the same file again.
  const clear = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    input.value = "";
  };
  const answer = check && describePackCheck(check);
  return (
    <section class="card" aria-label="Check a pack">
      <h2>Check it yourself</h2>
      <p class="sentence">
        Drop the study's pack (a zip file) anywhere on this page, or choose it here. Your browser verifies the record
        and computes this page's numbers again. Nothing is uploaded.
      </p>
      <p class="sentence">
        <input type="file" aria-label="Choose a pack" onClick={clear} onChange={choose} />
      </p>
      <div role="status">
        {name !== undefined && <p class="hint">{printable(name)}</p>}
        {progress && <p class="sentence">{progress}</p>}
        {answer && (
          <>
            <p class={`sentence ${answer.tone}`}>
              <strong>{answer.headline}</strong>
            </p>
            <p class="sentence">{answer.explanation}</p>
          </>
        )}
      </div>
      {progress && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
      {check && <CheckDetails check={check} isShownBelow={check === comparison} />}
      <p class="warning">
        This check is part of the page, so whoever forges a page can also forge the check. If you do not trust where
        this page came from, install PInspect and run <code>pinspect verify</code> and <code>pinspect report</code> on
        the pack, or drop the pack on a report that you do trust. Also compare the fingerprint and the seal with those
        that the author published elsewhere.
      </p>
    </section>
  );
}

/** `isShownBelow` means that the rest of the page already shows the pack's verification. */
function CheckDetails({ check, isShownBelow }: { check: PackCheck; isShownBelow: boolean }): VNode | null {
  if (check.relation === "unchecked") return null;
  const details = <VerificationDetails verification={check.verification} />;
  if (check.relation === "unverified") return details;
  const { relation, differences, differenceCount, report } = check;
  const unlisted = differenceCount - differences.length;
  return (
    <>
      {differences.length > 0 && (
        <Table
          labels={["Value", "In this page", "From the pack"]}
          rows={differences.map(({ place, shown, expected }) => [<code>{place}</code>, shown, expected])}
        />
      )}
      {unlisted > 0 && <p class="hint">The table leaves out {count(unlisted, "other difference")}.</p>}
      {relation !== "same" && relation !== "later" && (
        <div class="detail">
          <Fold summary="The pack's own results">{() => <BriefReport report={report} />}</Fold>
        </div>
      )}
      {!isShownBelow && (
        <div class="detail">
          <Fold summary="The pack's fingerprint, its seal and what it proves">{() => details}</Fold>
        </div>
      )}
    </>
  );
}

function BriefReport({ report }: { report: Report }): VNode {
  const parts = flattenLayout(reportParts(report, true)).main.map((part) => {
    // The page's own banner is about the page's record, so the pack needs its own notice of a scripted model.
    if ("tone" in part && part.tone === "scripted") return { ...part, tone: "warning" as const };
    return "heading" in part ? { ...part, level: 3 as const } : part;
  });
  return <ReportParts parts={parts} draw={() => null} />;
}
