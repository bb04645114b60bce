// Runs a task's solution, or nothing, in place of a subject, and keeps the resulting files.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Collector } from "../agents/collect.ts";
import { type Giving, prepareWorkspace, setupMinutes, type WorkspaceSettings } from "../agents/given.ts";
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import type { KeepBlob, StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { evenPieces } from "../base/pieces.ts";
import { MIB } from "../base/units.ts";
import type { Task } from "../format/task.ts";
import { putText } from "../grade/check.ts";
import type { Left } from "../judging/check-files.ts";
import { BlobWriter } from "../record/blobs.ts";
import { blobPath } from "../record/layout.ts";
import { folderStore } from "../record/store.ts";
import type { ExecResult, Sandbox } from "../sandbox/types.ts";

const SOLUTION_MINUTES = 10;
const OUTPUT_BYTES = 64 * 1024;
/** Small files are kept in memory up to this total, because writing thousands of them takes longer than a trial. */
const MAX_HELD_BYTES = 64 * MIB;

/** A Harbor task's solution has at least the time that the task gives an agent. */
export function solutionMinutes(task: Task | null): number {
  return Math.max(SOLUTION_MINUTES, (task?.harbor && task.limits.minutes) || 0);
}

export interface Trial {
  left: Left;
  /** Reads the files that the trial made, as well as the locked files. */
  streamBlob: StreamBlob;
}

export interface TrialRun extends Giving {
  task: Task | null;
  subject: WorkspaceSettings;
  streamBlob: StreamBlob;
  sandboxFactory: SandboxFactory;
}

export function startWithoutAgent({ sandboxFactory, subject, signal }: TrialRun, minutes: number): Promise<Sandbox> {
  return sandboxFactory.start({ ...subject, agent: null }, { signal, minutes });
}

/** Calls `use` with the files that a subject would leave if it did nothing. They are kept until `use` has settled. */
export async function withUntouched<T>(run: TrialRun, use: (trial: Trial) => Promise<T>): Promise<T> {
  if (run.subject.setup?.length) return withFinalFiles(run, 0, async () => ({}), use);
  const layer = run.sandboxFactory.layerOf({ ...run.subject, agent: null });
  const { entries, streamBlob } = await run.repositories.filesOf(run.subject, layer?.workspace);
  return use({ left: { given: entries, files: entries, home: [] }, streamBlob });
}

/** Calls `use` with the files that the task's solution leaves. */
export function withSolution<T>(
  run: TrialRun,
  script: string,
  use: (solved: Trial & { result: ExecResult }) => Promise<T>,
): Promise<T> {
  const { task, streamBlob, signal } = run;
  const { files = [], env = {} } = task?.harbor?.solution ?? {};
  const minutes = solutionMinutes(task);
  const solve = async (sandbox: Sandbox): Promise<{ result: ExecResult }> => {
    await sandbox.put("/solution", files, streamBlob);
    const argv = ["bash", await putText(sandbox, "solution.sh", script)];
    return { result: await sandbox.exec({ argv, env, seconds: minutes * 60, outputBytes: OUTPUT_BYTES, signal }) };
  };
  return withFinalFiles(run, minutes, solve, use);
}

/** Does `work` in place of a subject, and closes the sandbox before `use` is called. */
function withFinalFiles<Done, T>(
  run: TrialRun,
  minutes: number,
  work: (sandbox: Sandbox) => Promise<Done>,
  use: (trial: Trial & Done) => Promise<T>,
): Promise<T> {
  const { subject, signal } = run;
  return withTemporaryBlobs(run.streamBlob, async (keepBlob, streamBlob) => {
    const sandbox = await startWithoutAgent(run, minutes + setupMinutes(subject));
    try {
      const collector = new Collector(sandbox, subject.sandbox, keepBlob);
      await collector.start(subject, await prepareWorkspace(sandbox, subject, run));
      const done = await work(sandbox);
      signal?.throwIfAborted();
      await sandbox.halt();
      await collector.update({ withOutside: true });
      await sandbox.close();
      return await use({ ...done, left: collector.snapshot, streamBlob });
    } finally {
      await sandbox.close();
    }
  });
}

/** Gives `use` a blob store that is deleted afterwards. Reading from it also finds the locked blobs. */
export async function withTemporaryBlobs<T>(
  lockedBlobs: StreamBlob,
  use: (keepBlob: KeepBlob, streamBlob: StreamBlob) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "solution-"));
  try {
    const store = folderStore(folder);
    const { keep } = new BlobWriter(folder);
    const held = new Map<string, Buffer>();
    let room = MAX_HELD_BYTES;
    const keepBlob: KeepBlob = async (pieces) => {
      if (!Array.isArray(pieces) || room <= 0) return keep(pieces);
      const content = Buffer.concat(pieces);
      const hash = sha256(content);
      if (!held.has(hash)) room -= content.length;
      held.set(hash, content);
      return hash;
    };
    return await use(keepBlob, (hash) => {
      const content = held.get(hash);
      return content ? evenPieces([content]) : (store.pieces(blobPath(hash)) ?? lockedBlobs(hash));
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
