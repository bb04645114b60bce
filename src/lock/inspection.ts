// Finds the faults of a plan that show without a sandbox, so that they are reported before any slow work starts.
import { formatThousands, MIB } from "../base/units.ts";
import { type Plan, type PlannedArm, type PlannedParticipant, participantsOf } from "../format/design.ts";
import { SUBJECT } from "../format/events.ts";
import { withTask } from "../format/on-task.ts";
import type { PlannedTask } from "../format/task.ts";
import { type Fault, refuseFaults } from "./faults.ts";

/** `checkFaults` are reported together with those that this finds. */
export function inspectPlan(plan: Plan, checkFaults: Fault[]): void {
  const tasks = plan.tasks.length > 0 ? plan.tasks : [null];
  const oversized = plan.arms.flatMap((arm) =>
    tasks.flatMap((task) => participantsOf(withTask(arm, task)).flatMap((one) => findOversized(arm, task, one))),
  );
  refuseFaults([...oversized, ...checkFaults]);
}

/** The start of a message about a participant that cannot be locked. */
export function cannotRun(
  arm: { id: string },
  task: { id: string } | null,
  { name, agent }: Pick<PlannedParticipant, "name" | "agent">,
): string {
  const who = name === SUBJECT ? name : `partner ${name}`;
  return `In arm "${arm.id}"${task ? ` on task ${task.id}` : ""}, the ${who} (agent ${agent.name}) cannot run`;
}

/** A sandbox keeps its files in memory, where each file takes whole pages. */
function findOversized(arm: PlannedArm, task: PlannedTask | null, participant: PlannedParticipant): Fault[] {
  const { workspace, sandbox } = participant;
  const pages = workspace.reduce((sum, entry) => sum + (entry.type === "file" ? Math.ceil(entry.size / 4096) : 0), 0);
  const needed = Math.ceil((pages * 4096) / MIB);
  const short = (["disk", "memory"] as const).filter((limit) => needed >= sandbox[limit]);
  if (short.length === 0) return [];
  const limits = short.map((limit) => `sandbox.${limit} (now ${formatThousands(sandbox[limit])})`).join(" and ");
  const fault = `its workspace needs ${formatThousands(needed)} MiB. Raise ${limits} well above that.`;
  return [{ task: task?.id ?? null, message: `${cannotRun(arm, task, participant)}: ${fault}` }];
}
