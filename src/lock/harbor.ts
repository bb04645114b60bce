// Writes the note that `lock` prints about the network access of Harbor tasks.

import { count, truncateList } from "../base/text.ts";
import type { Design } from "../format/design.ts";

/** Harbor gives a task internet access by default. In PInspect, an arm has only the access that the experiment sets. */
export function networkNote({ arms, tasks }: Design): string | null {
  const online = tasks.filter(({ harbor }) => harbor && harbor.network !== "no-network");
  const closed = arms.filter(({ subject }) => subject.network.mode !== "open").map(({ id }) => id);
  if (online.length === 0 || closed.length === 0) return null;
  const who =
    closed.length === arms.length
      ? "No arm of this experiment has it"
      : `These arms do not have it: ${truncateList(closed, 8).join(", ")}`;
  const unproved = online.filter(({ solution }) => solution === null).length;
  const proof =
    unproved === 0
      ? "Every solution worked without internet access."
      : `For ${count(unproved, "task")}, there is no solution to show whether internet access is needed.`;
  return `Harbor would give internet access to ${count(online.length, "task")}. ${who}. ${proof} Set \`network: open\` to allow it.`;
}
