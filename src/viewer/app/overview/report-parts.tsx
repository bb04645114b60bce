// Renders the report's layout as HTML.
import type { ComponentChild, VNode } from "preact";
import {
  type FigurePart,
  isBar,
  isEstimate,
  type ReportCell,
  type ReportPart,
  section,
} from "../../../report/layout/parts.ts";
import { Facts } from "../components/facts.tsx";
import { Fold, Verbatim } from "../components/fold.tsx";
import { Table } from "../components/table.tsx";
import { href } from "../route.ts";

const TONE_CLASSES = { lead: "answer", warning: "warning", aside: "hint", plain: "sentence" };

interface ReportPartsProps {
  parts: ReportPart[];
  draw(figure: FigurePart): ComponentChild;
}

export function ReportParts({ parts, draw }: ReportPartsProps): VNode {
  return <>{parts.map((part) => renderPart(part, draw))}</>;
}

function renderPart(part: ReportPart, draw: ReportPartsProps["draw"]): ComponentChild {
  if ("heading" in part) {
    const Heading = `h${part.level}` as const;
    return <Heading>{part.heading}</Heading>;
  }
  // The banner on every page already says that the model was scripted.
  if ("text" in part) return part.tone !== "scripted" && <p class={TONE_CLASSES[part.tone ?? "plain"]}>{part.text}</p>;
  if ("facts" in part) return <Facts facts={Object.fromEntries(part.facts)} />;
  if ("rows" in part) {
    const table = <Table labels={part.header} rows={part.rows.map((row) => row.map(renderTableCell))} />;
    return part.rows.some((row) => row.some(isEstimate)) ? <div class="estimates">{table}</div> : table;
  }
  if ("command" in part) return <Verbatim text={part.command} />;
  if ("figure" in part) return draw(part);
  if ("long" in part) return <ReportParts parts={section(part.long, part.parts)} draw={draw} />;
  if ("quote" in part) {
    return (
      <div class="quoted">
        <p>
          <strong>{part.label}</strong> {part.source && renderTableCell(part.source)}
        </p>
        <Verbatim text={part.quote} />
      </div>
    );
  }
  return (
    "detail" in part && <CollapsedSection key={part.detail} summary={part.detail} parts={part.parts} draw={draw} />
  );
}

export function CollapsedSection({ summary, ...props }: ReportPartsProps & { summary: string }): VNode {
  return (
    <div class="detail">
      <Fold summary={summary}>{() => <ReportParts {...props} />}</Fold>
    </div>
  );
}

function renderTableCell(cell: ReportCell): ComponentChild {
  if (typeof cell === "string") return cell;
  if (isEstimate(cell)) {
    return (
      <span class="estimate">
        <span>{cell.text}</span> {cell.interval !== null && <small>{cell.interval}</small>}
      </span>
    );
  }
  if (!isBar(cell)) return <a href={href(["run", cell.run], { attempt: cell.attempt })}>{cell.text}</a>;
  if (cell.bar === null) return null;
  return (
    <svg width={100} height={10} aria-hidden="true">
      <rect width={100} height={10} fill="var(--line)" />
      <rect width={100 * (cell.most ?? 0)} height={10} fill="var(--amber-bar)" />
      <rect width={100 * cell.bar} height={10} fill="var(--blue-bar)" />
    </svg>
  );
}
