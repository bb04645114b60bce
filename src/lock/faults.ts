// Reports every task that cannot be locked in one error.
import { type ErrorKind, PInspectError } from "../base/errors.ts";
import { count, excerpt, truncateList } from "../base/text.ts";
import { exceptAdvice } from "../experiment/tasks/refusal.ts";

export interface Fault {
  /** Null in a study without tasks. */
  task: string | null;
  /** Names the task, and may span several lines. */
  message: string;
}

/** Later faults are shown without the output of their commands. */
const MAX_FAULTS_IN_FULL = 5;
const MAX_FAULTS_IN_BRIEF = 200;

/** Throws if there are any faults. */
export function refuseFaults(faults: Fault[], kind: ErrorKind = "input"): void {
  if (faults.length === 0) return;
  const messages = [...new Set(faults.map(({ message }) => message))].sort();
  const tasks = [...new Set(faults.flatMap(({ task }) => task ?? []))];
  const brief = messages.slice(MAX_FAULTS_IN_FULL).map((message) => excerpt(message.split("\n", 1)[0] ?? "", 200));
  const parts = [
    ...(tasks.length > 1 ? [`${count(tasks.length, "task")} cannot be locked.`] : []),
    ...messages.slice(0, MAX_FAULTS_IN_FULL),
    ...(brief.length > 0 ? [truncateList(brief, MAX_FAULTS_IN_BRIEF).join("\n")] : []),
    ...(tasks.length > 0 && tasks.length <= MAX_FAULTS_IN_BRIEF ? [exceptAdvice(tasks)] : []),
  ];
  throw new PInspectError(kind, parts.join("\n\n"));
}
