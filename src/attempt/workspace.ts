// Records how one participant's workspace changes during an attempt.

import { statePathsOf } from "../agents/agents.ts";
import { Collector, type Outside } from "../agents/collect.ts";
import type { Files } from "../agents/repositories.ts";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { asGiven, deltaOf } from "../base/listings.ts";
import { SUBJECT } from "../format/events.ts";
import { isRepository } from "../format/repository.ts";
import type { Recorder } from "../gateway/hooks.ts";
import type { Left } from "../judging/check-files.ts";
import { type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import type { AttemptPlan, ResolvedParticipant } from "./plan.ts";

type Settings = NonNullable<AttemptPlan["workspaces"]>;

export class WorkspaceRecorder {
  /** The files at the start, and the files as they were last recorded. */
  readonly snapshot: Left = { given: [], files: [], home: null };
  readonly #participant: ResolvedParticipant;
  readonly #sandbox: Sandbox;
  readonly #settings: Settings;
  readonly #emit: Recorder["emit"];
  readonly #collector: Collector;

  constructor(participant: ResolvedParticipant, sandbox: Sandbox, settings: Settings, emit: Recorder["emit"]) {
    this.#participant = participant;
    this.#sandbox = sandbox;
    this.#settings = settings;
    this.#emit = emit;
    const statePaths = statePathsOf(participant.agent.name);
    this.#collector = new Collector(sandbox, participant.sandbox, settings.keepBlob, statePaths);
  }

  /** Lists the starting files, and records them if the lock does not list them all. */
  async recordStart(copiedIn: Files): Promise<void> {
    const { name, workspace, setup, sandbox } = this.#participant;
    const { files, ...outside } = await this.#collector.given(this.#participant, copiedIn);
    Object.assign(this.snapshot, { given: files, givenOutside: outside, files });
    if (setup || sandbox.root || workspace.some(isRepository)) {
      this.#emit({ type: "given", participant: name, ...deltaOf(asGiven(workspace), files), ...outside });
    }
  }

  /** Records what a fork's prefix changed, so that those changes are not attributed to the subject. */
  async recordFork(): Promise<void> {
    const changes = deltaOf(this.snapshot.given, await this.#collector.workspace());
    this.#emit({ type: "fork", participant: SUBJECT, ...changes });
  }

  isNeededAfter(turn: number): boolean {
    const { name, agent } = this.#participant;
    const { afterFirstTurn, afterEveryTurn } = this.#settings;
    // A user's own agent can change files without a tool call, so its requests may not show the changes.
    return agent.name === "command" || (name === SUBJECT && (afterEveryTurn || (afterFirstTurn && turn === 1)));
  }

  async record({ turn, final }: { turn: number; final: boolean }): Promise<void> {
    const { name } = this.#participant;
    const files = await this.#collector.workspace();
    const includesOutside = name === SUBJECT && (final || this.#settings.afterEveryTurn);
    const outside: Outside = includesOutside ? await this.#collector.outside() : { home: null };
    const changes = deltaOf(this.snapshot.files, files);
    this.#emit({ type: "workspace", participant: name, turn, final, ...changes, ...outside });
    Object.assign(this.snapshot, { files, ...outside });
  }

  /** Replaces `paths` in another sandbox with the files and folders that are here. Links are not copied. */
  async copyTo(target: Sandbox, paths: string[], streamBlob: StreamBlob): Promise<FileEntry[]> {
    const { disk } = this.#participant.sandbox;
    const found = await this.#sandbox.collect(WORKSPACE, this.#settings.keepBlob, { disk, paths });
    const files = found.filter(({ type }) => type === "file" || type === "folder");
    // The previous copy may contain read-only folders.
    const remove = 'for path; do [ -L "$path" ] || chmod -R u+rwX -- "$path"; done; rm -rf -- "$@"';
    await target.exec({ argv: ["bash", "-c", remove, "rm", ...paths], outputBytes: 0, seconds: 60 });
    await target.put(WORKSPACE, files, streamBlob);
    return files;
  }
}
