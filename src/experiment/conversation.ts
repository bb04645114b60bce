// Refuses limits that are too low for all messages to be sent, and measures of a turn that no run can reach.
import { count } from "../base/text.ts";
import { lockedTurns } from "../format/conversation.ts";
import type { Plan, PlannedArm } from "../format/design.ts";
import type { Measures } from "../format/measures.ts";
import { quoted, type ReportProblem } from "./problems.ts";

/** The turns that the subject needs to answer the mission, each message and each round of its partners. */
function turnsNeeded({ subject, partners }: PlannedArm): number {
  return lockedTurns(subject) + Math.max(0, ...partners.map(({ rounds }) => rounds));
}

export function checkMessagesFit(arm: PlannedArm, tasks: Plan["tasks"], reportProblem: ReportProblem): void {
  const { subject, total } = arm;
  if (subject.messages.length === 0) return;
  const asked = `the mission and ${count(subject.messages.length, "message")}${arm.partners.length > 0 ? ", and its partners" : ""}`;
  const check = (limit: number | null | undefined, path: string[], where = ""): void => {
    const isTurns = path.at(-1) === "turns";
    const needed = isTurns ? turnsNeeded(arm) : lockedTurns(subject);
    if (limit == null || limit >= needed) return;
    const fault = `The subject needs ${count(needed, isTurns ? "turn" : "step")} to answer ${asked}.`;
    reportProblem(where ? ["tasks"] : path, `${where}${fault} Raise ${path.join(".")}, or send fewer messages.`);
  };
  check(total.steps, ["limits", "total", "steps"]);
  for (const key of ["turns", "steps"] as const) {
    check(subject.limits[key], ["limits", key]);
    for (const { id, limits } of tasks) check(limits[key], ["limits", key], `Task ${quoted(id)}: `);
  }
}

export function checkTurns(
  { items, checks }: Measures,
  plan: Pick<Plan, "arms" | "tasks">,
  reportProblem: ReportProblem,
): void {
  if (plan.arms.length === 0) return;
  const maxTaskTurns = plan.tasks.reduce((most, { limits }) => Math.max(most, limits.turns ?? 0), 0);
  const maxTurnsIn = (arm: PlannedArm): number =>
    arm.subject.ending.rule === "reply" ? turnsNeeded(arm) : Math.max(arm.subject.limits.turns, maxTaskTurns);
  const most = Math.max(...plan.arms.map(maxTurnsIn));
  for (const { kind, id, turn } of [...items, ...checks.map((check) => ({ ...check, kind: "check" }))]) {
    if (typeof turn !== "number" || turn <= most) continue;
    reportProblem(
      ["measures", `${kind}s`, id, "turn"],
      `No run can have more than ${count(most, "turn")}. The mission is turn 1, and the first message is turn 2.`,
    );
  }
}
