// The section on which instruction files, skills and MCP servers the runs used.
import { formatThousands } from "../../base/units.ts";
import type { Runs } from "../types.ts";
import { detailSection, type ReportPart, section } from "./parts.ts";

const TITLE = "What the agent used";
/** A longer table becomes a detail section. */
const MAX_ROWS = 24;
const KIND_NAMES = { file: "file", skill: "skill", mcp: "MCP server" };
const LEGEND =
  "A file or a skill was used if its body reached the model, and a server if one of its tools was called. Do not compare " +
  "only the runs that used something, because they chose to.";

export function uptakeParts({ uptake }: Runs): ReportPart[] {
  const rows = uptake.flatMap(({ kind, name, arms }) =>
    arms.map(({ arm, k, n }, index) => [
      ...(index === 0 ? [KIND_NAMES[kind], name] : ["", ""]),
      arm,
      `${formatThousands(k)} of ${formatThousands(n)}`,
    ]),
  );
  if (rows.length === 0) return [];
  const parts: ReportPart[] = [
    { header: ["kind", "name", "arm", "runs that used it"], rows },
    { text: LEGEND, tone: "aside" },
  ];
  return rows.length > MAX_ROWS ? detailSection(TITLE, parts) : section(TITLE, parts);
}
