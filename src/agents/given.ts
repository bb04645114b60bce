// Prepares a participant's sandbox: copies in its files and repositories, then runs its `setup` commands.

import type { Files } from "../base/files.ts";
import { asGiven, GIVEN_TIME } from "../base/listings.ts";
import { formatCommandOutput } from "../base/text.ts";
import type { EventOf } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import { runSteps } from "../sandbox/steps.ts";
import { HOME, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import type { Repositories } from "./repositories.ts";

/** The time limit for all of a participant's setup commands together. */
const SETUP_MINUTES = 15;
const OUTPUT_BYTES = 8 * 1024;

const VARIABLES = {
  // Python and many build tools then write the same bytes in every run, which a record stores once.
  SOURCE_DATE_EPOCH: String(GIVEN_TIME / 1e6),
  // Offline, pip must build with the tools that are installed. It reads this variable the wrong way round.
  PIP_NO_BUILD_ISOLATION: "0",
  // Debian's pip otherwise refuses to install even into the home.
  PIP_BREAK_SYSTEM_PACKAGES: "1",
};

/** Waits up to five seconds for processes to exit, then prints the names of any besides the sandbox's own two. */
const LEFT_RUNNING = `for ((try = 0; try < 50; try++)); do
  names=()
  for dir in /proc/[0-9]*; do
    [[ " 1 $PPID $$ " != *" \${dir#/proc/} "* ]] && read -r name <$dir/comm && names+=("$name")
  done
  ((\${#names[@]})) || exit
  sleep 0.1
done
printf '%s\\n' "\${names[@]}"`;

export type WorkspaceSettings = Pick<
  Participant,
  "workspace" | "home" | "remove" | "install" | "env" | "setup" | "sandbox"
>;
export type SetupOutcome = Pick<EventOf<"setup">, "command" | "code" | "output" | "seconds">;

export interface Giving {
  repositories: Repositories;
  signal?: AbortSignal | undefined;
  onSetup?(outcome: SetupOutcome): void;
}

/** A setup command failed. The message is written to follow the participant's name. */
export class SetupError extends Error {}

/** The extra minutes for which a participant's sandbox is needed because of `setup`. */
export function setupMinutes({ setup = [] }: Pick<WorkspaceSettings, "setup">): number {
  return setup.length > 0 ? SETUP_MINUTES : 0;
}

/**
 * Call this before the sandbox is connected to the gateway, so that `setup` runs offline. Returns the files as they
 * were before `setup`.
 */
export async function prepareWorkspace(sandbox: Sandbox, given: WorkspaceSettings, giving: Giving): Promise<Files> {
  const { setup = [] } = given;
  if (given.sandbox.root) await sandbox.mark();
  const { entries, streamBlob } = await giving.repositories.filesOf(given, sandbox.layer?.workspace);
  await sandbox.markLayer(entries);
  const files = { entries: asGiven(entries), streamBlob };
  if (entries.length > 0) await sandbox.put(WORKSPACE, files.entries, streamBlob);
  if (given.home) await sandbox.put(HOME, asGiven(given.home), streamBlob);
  if (setup.length === 0) return files;
  try {
    await runSetup(sandbox, setup, giving);
    return files;
  } catch (error) {
    const loss = await Promise.race([sandbox.lost, null]);
    if (!loss || loss.end === "error") throw error;
    throw new SetupError(`its setup ended the sandbox (${loss.detail}). Check the limits under "sandbox".`);
  }
}

async function runSetup(sandbox: Sandbox, setup: string[], { signal, onSetup }: Giving): Promise<void> {
  const options = { minutes: SETUP_MINUTES, env: VARIABLES, outputBytes: OUTPUT_BYTES, signal };
  for await (const { failure, remedy, ...step } of runSteps(sandbox, setup, options)) {
    onSetup?.(step);
    if (failure === null) continue;
    const advice = remedy ?? "Fix the command. Setup runs offline, with the same permissions as the agent.";
    throw new SetupError(
      `its setup command \`${step.command}\` ${failure}. ${advice}${formatCommandOutput("It", step.output)}`,
    );
  }
  // The writes and requests of a leftover process would count as the participant's, and checks would run without it.
  const { stdout } = await sandbox.exec({ argv: ["bash", "-c", LEFT_RUNNING], outputBytes: 1000, seconds: 60, signal });
  const names = [...new Set(stdout.toString().match(/.+/g))];
  if (names.length === 0) return;
  throw new SetupError(
    `its setup left ${names.join(", ")} running. Stop every background process in the last setup command. If the agent needs a server, give it a script that starts one.`,
  );
}
