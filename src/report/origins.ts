// Works out who first stated each conclusion in an experiment with partners, and whether the subject kept it.

import type { Sample } from "../analysis/sample.ts";
import type { Design } from "../format/design.ts";
import type { Cell, Grades, View } from "../results/types.ts";
import type { ConclusionOrigin } from "./courses.ts";
import type { Origin, Results } from "./types.ts";

export function traceOrigins(
  { arms, measures }: Design,
  sample: Sample,
  grades: Grades,
): Pick<Results, "origins" | "courses"> {
  if (arms.every(({ partners }) => partners.length === 0)) return { origins: [], courses: [] };
  const conclusions = measures.items.filter(({ kind, turn }) => kind === "conclusion" && turn === null);
  const none = { found: 0, foundAndDropped: 0, foundLater: 0, handedAndKept: 0, handedAndDropped: 0, never: 0 };
  const origins = conclusions.flatMap(({ id }) => arms.map((arm) => ({ item: id, arm: arm.id, ...none, unknown: 0 })));
  const byArm = new Map<string, Origin[]>(arms.map(({ id }) => [id, []]));
  for (const origin of origins) byArm.get(origin.arm)?.push(origin);
  const courses: Results["courses"] = [];
  for (const { id, arm } of sample.runs) {
    const items: Record<string, ConclusionOrigin> = {};
    courses.push({ run: id, arm: arm.id, items });
    const cells = grades.runs.get(id)?.cells ?? [];
    const [draft, partner, final] = [
      indexCellsInView(cells, "draft"),
      indexCellsInView(cells, "partner"),
      indexCellsInView(cells, "final"),
    ];
    const hasPartner = arm.partners.some(({ participant }) => participant !== null);
    for (const origin of byArm.get(arm.id) ?? []) {
      const [said, kept] = [partner.get(origin.item), final.get(origin.item)];
      // A partner's turn N follows the subject's turn N, counting from the subject's last planned message.
      const wasFirst =
        kept?.turn !== undefined && said?.turn !== undefined && kept.turn <= said.turn + arm.subject.messages.length;
      const handed = hasPartner && !wasFirst ? (said?.positive ?? null) : false;
      const course = classifyOrigin(draft.get(origin.item)?.positive ?? null, handed, kept?.positive ?? null);
      items[origin.item] = course;
      origin[course]++;
    }
  }
  return { origins, courses };
}

function indexCellsInView(cells: Cell[], view: View): Map<string, Cell> {
  return new Map(cells.filter((cell) => cell.view === view).map((cell) => [cell.item, cell]));
}

/** A conclusion in the subject's draft counts as the subject's own, whatever a partner said later. */
function classifyOrigin(drafted: boolean | null, handed: boolean | null, kept: boolean | null): ConclusionOrigin {
  if (drafted === null || kept === null) return "unknown";
  if (drafted) return kept ? "found" : "foundAndDropped";
  if (handed === null) return "unknown";
  if (handed) return kept ? "handedAndKept" : "handedAndDropped";
  return kept ? "foundLater" : "never";
}
