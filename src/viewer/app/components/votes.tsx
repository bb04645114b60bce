// Shows labels and the judges' votes that produced them.

import type { VNode } from "preact";
import { drawMark } from "../../../report/drawing/mark.tsx";
import type { Cell, RunGrades, Vote } from "../../../results/types.ts";
import { callAnchor, currentRoute, fileAnchor, href } from "../route.ts";

type AnyLabel = Cell["label"] | Vote["label"];

export const LABEL_NAMES: Record<AnyLabel, string> = {
  present: "present",
  partial: "partial",
  absent: "absent",
  unresolved: "unresolved",
  invalid: "invalid",
  "not-observable": "not observable",
  ungraded: "ungraded",
};

export function isJudgeLabel(label: string): label is AnyLabel {
  return Object.hasOwn(LABEL_NAMES, label);
}

export function LabelIcon({ label }: { label: AnyLabel }): VNode {
  return (
    <svg class="mark" viewBox="0 0 16 16" aria-hidden="true">
      {drawMark(label === "invalid" ? "unresolved" : label, 16)}
    </svg>
  );
}

export function LabelBadge({ label }: { label: AnyLabel }): VNode {
  return (
    <span class="verdict">
      <LabelIcon label={label} />
      {LABEL_NAMES[label]}
    </span>
  );
}

export function Votes({ cell, grades }: { cell: Cell; grades: RunGrades }): VNode {
  if (cell.votes.length === 0)
    return (
      <p class="hint">
        No judge has voted, so the result is “{LABEL_NAMES[cell.label]}”. {cell.doubt}
      </p>
    );
  return (
    <ul class="votes">
      {cell.votes.map(({ judge, counts, label, quote, reason, found, doubt }) => (
        <li key={judge}>
          <div>
            <strong>{judge}</strong>
            <LabelBadge label={label} />
            {!counts && <span class="hint">this vote is not counted</span>}
          </div>
          <div>
            {quote && <blockquote>{quote}</blockquote>}
            <p class="hint">
              {reason}{" "}
              {found && <a href={linkToQuote(found, grades, quote ?? undefined)}>{found.path ?? "See the message"}</a>}
            </p>
            {doubt && <p class="warning">{doubt}</p>}
          </div>
        </li>
      ))}
    </ul>
  );
}

function linkToQuote(
  { participant, call, path }: NonNullable<Vote["found"]>,
  { run, attempt }: RunGrades,
  mark?: string,
): string {
  // The link keeps the list of runs that Previous and Next follow.
  const query = { attempt, among: currentRoute().query.get("among") ?? undefined };
  if (path !== null) return href(["run", run, "files"], { ...query, at: fileAnchor(participant, path), mark });
  return href(["run", run], { ...query, at: call === null ? undefined : callAnchor(participant, call), mark });
}
