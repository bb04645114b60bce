// Builds one message that lists all the tasks that cannot be run, and says how to leave them out.
import { count, truncateList } from "../../base/text.ts";
import { groupBy } from "../../base/values.ts";

export interface Obstacle {
  task: string;
  reason: string;
}

const MAX_TASKS_NAMED = 12;
const MAX_REASONS = 20;

/** Returns one line for each reason, with the most common reason first. */
export function obstacleLines(obstacles: Obstacle[]): string[] {
  const groups = [...groupBy(obstacles, ({ reason }) => reason)].sort(([, a], [, b]) => b.length - a.length);
  const lines = groups.map(([reason, own]) => {
    const names = truncateList(
      own.map(({ task }) => task),
      MAX_TASKS_NAMED,
    );
    return `  ${names.join(", ")}: ${reason.replaceAll("\n", "\n    ")}`;
  });
  return truncateList(lines, MAX_REASONS);
}

export function describeRefusal(obstacles: Obstacle[], remedy: string): string {
  const tasks = count(new Set(obstacles.map(({ task }) => task)).size, "task");
  return [`${tasks} cannot be run here as written:`, ...obstacleLines(obstacles), remedy].join("\n");
}

export function exceptAdvice(tasks: string[]): string {
  const ids = [...new Set(tasks)].sort().map((id) => JSON.stringify(id));
  return `To leave ${ids.length > 1 ? "these tasks" : "this task"} out, add under \`tasks\`: except: [${ids.join(", ")}]`;
}
