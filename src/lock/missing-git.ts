// Warns if a sandbox has no `git`. PInspect writes a workspace's repository without Git, so nothing else would notice.
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { canonical } from "../base/hash.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import { type Design, participantsOf } from "../format/design.ts";
import { armsOnTasks } from "../format/on-task.ts";
import { isRepository } from "../format/repository.ts";
import type { Sandbox } from "../sandbox/types.ts";

/** Checks each distinct sandbox that receives a repository. The sandboxes must already be prepared. */
export async function noteMissingGit(
  design: Pick<Design, "arms" | "tasks">,
  { sandboxFactory, signal, onNote }: Watch & { sandboxFactory: Pick<SandboxFactory, "start"> },
): Promise<void> {
  const given = armsOnTasks(design)
    .flatMap(participantsOf)
    .filter(({ workspace }) => workspace.some(isRepository));
  const kinds = groupBy(given, ({ sandbox: { engine, digest } }) => canonical([engine, digest]));
  for (const [one] of kinds.values()) {
    if (!one || (await hasGit(await sandboxFactory.start(one, { signal, minutes: 1 })))) continue;
    const { engine, image } = one.sandbox;
    const remedy = engine === "bubblewrap" ? "Install git under /usr" : "Use an image that includes git";
    onNote?.(
      `A workspace is a Git repository, but its sandbox (${image ?? engine}) has no git. ` +
        `${remedy}, or set \`git: false\` in \`workspace\` to copy only the files.`,
    );
  }
}

/** This also closes the sandbox. */
async function hasGit(sandbox: Sandbox): Promise<boolean> {
  const command = { argv: ["bash", "-c", "type git"], outputBytes: 1000, seconds: 60 };
  return (await sandbox.exec(command).finally(() => sandbox.close())).code === 0;
}
