import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { isHash, sha256 } from "../base/hash.ts";
import { withWriteErrors } from "../base/write.ts";
import { sourceAsLocked, tasksAsLocked } from "../experiment/checkout.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { budgetGap } from "../experiment/models.ts";
import { type Experiment, readAsLocked, readExperiment } from "../experiment/read.ts";
import type { Obstacle } from "../experiment/tasks/refusal.ts";
import type { GivenRepository } from "../folders/repositories.ts";
import type { Design } from "../format/design.ts";
import { type Lock, lockPathOf, readLock, writeLock } from "../format/lock.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import type { EngineName } from "../format/sandbox.ts";
import { computePower, type Power } from "../stats/power.ts";
import { networkNote } from "./harbor.ts";
import { LockMemory } from "./memory.ts";
import { priceOf, type StudyPrice } from "./price.ts";
import { type ResolveOptions, resolve } from "./resolve.ts";
import { REMOVE_KEY, refuseKeys } from "./secrets.ts";
import { type CheckTrial, tryChecks } from "./try-checks.ts";

export interface LockOptions extends ResolveOptions {
  /** Overwrite a lock that differs. */
  replace?: boolean;
  /** Repeat the installs, captures and trials that an earlier lock has made with the same inputs. */
  fresh?: boolean;
  /** The environment whose keys, like those in the `.env`, must not appear in any input. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface LockResult {
  format: number;
  /** The SHA-256 of the lock file. */
  fingerprint: string;
  path: string;
  /** False if an identical lock already existed. */
  written: boolean;
  runs: number;
  arms: { id: string; repeats: number; agent: string; version: string | null; model: string; engine: EngineName }[];
  tasks: number;
  /** What each check did on the untouched workspace, and after the solution. */
  checks: CheckTrial[];
  /** The paths that were left out of the input folders, relative to the experiment's folder. */
  leftOut: string[];
  /** The folders that the subject receives as Git repositories. */
  repositories: GivenRepository[];
  /** The tasks that `skip_unsupported` left out, once for each reason. */
  skipped: Obstacle[];
  /** A note for the user if Harbor tasks have less network access than Harbor would give them. */
  networkNote: string | null;
  /** What the design can detect. */
  power: Power | null;
  /** What the study costs at least and at most. */
  price: StudyPrice;
}

/** Writes a lock next to the experiment file. It fixes everything that the subjects are told and that is measured. */
export async function lock(file: string, options: LockOptions = {}): Promise<LockResult> {
  const experiment = readExperiment(file, options);
  const path = lockPathOf(file);
  let [source, plan] = [experiment.source, experiment.plan()];
  const old = existsSync(path) ? readFileSync(path) : null;
  let earlier: Design | undefined;
  if (old && !options.replace) {
    refuseChangedSource(old, experiment, path);
    const locked = readLock(old);
    if (!options.fresh) earlier = locked.resolved;
    source = sourceAsLocked(locked.source, source);
    plan = { ...experiment.plan(source), tasks: tasksAsLocked(locked.resolved.tasks, plan.tasks) };
    if (locked.resolved.prefixes) plan.prefixes = locked.resolved.prefixes;
  }

  const { streamBlob, folder, leftOut, skipped } = experiment;
  refuseKeys({ parts: [source, plan], streamBlob }, { env: options.env, folders: [folder] }, REMOVE_KEY);
  const remembering = { ...options, earlier, memory: new LockMemory(folder, options) };
  const { design, trials } = await tryChecks(await resolve(plan, experiment, remembering), experiment, remembering);
  const bytes = writeLock({ source, resolved: design, amends: null });
  const written = !old?.equals(bytes);
  if (old && written && !options.replace) {
    throw differentLockError(path, [
      "The experiment file has not changed, but one of these has: a sandbox engine, an agent program, what `install` makes, a PInspect default, or the list of tests that pass after a solution.",
    ]);
  }
  if (written) {
    withWriteErrors(path, () => {
      writeFileSync(`${path}.partial`, bytes);
      renameSync(`${path}.partial`, path);
    });
  }
  const { runs, budget, measures } = design;
  const judges = measures.judges.map(({ model }) => model);
  const gap = budgetGap(budget, judges);
  if (gap) options.onNote?.(gap);
  return {
    format: RESULT_FORMAT,
    fingerprint: sha256(bytes),
    path,
    written,
    runs: runs.length,
    ...summarizeDesign(design),
    checks: trials,
    leftOut,
    repositories: experiment.repositories,
    skipped,
    networkNote: networkNote(design),
    price: priceOf(design),
  };
}

/** Returns the experiment's lock. Throws unless the file still matches that lock or one of its amendments. */
export function matchingLock(
  experiment: Experiment,
  fingerprint?: string,
  amendmentsOf: (lock: Lock, fingerprint: string) => Lock[] = () => [],
): { bytes: Buffer; lock: Lock; streamBlob: StreamBlob } {
  const { file } = experiment;
  const path = lockPathOf(file);
  if (!existsSync(path)) throw new PInspectError("check", `${file} is not locked. Run "pinspect lock ${file}" first.`);
  const bytes = readFileSync(path);
  const lock = readLock(bytes);
  if (fingerprint !== undefined && !isHash(fingerprint, sha256(bytes))) {
    throw new PInspectError(
      "check",
      `${path} has the fingerprint ${sha256(bytes)}, not ${fingerprint}. Use the lock that was published, and all 64 digits of its fingerprint.`,
    );
  }
  const { source, streamBlob } = readAsLocked(experiment, lock);
  const changes = sourceDifferences(lock.source, source);
  const isSame = (amendment: Lock): boolean => sourceDifferences(amendment.source, source).length === 0;
  if (changes.length === 0 || amendmentsOf(lock, sha256(bytes)).some(isSame)) return { bytes, lock, streamBlob };
  const remedy = `Undo the change, or start a new experiment with "pinspect lock --replace ${file}". To add runs to a record, or change its measures or budget, see "pinspect amend".`;
  throw new PInspectError("check", `${file} no longer matches its lock:\n${formatChanges(changes)}\n${remedy}`);
}

/** Reports a changed experiment file early, before any sandbox is started. */
function refuseChangedSource(old: Buffer, { source }: Experiment, path: string): void {
  let changes: string[];
  try {
    changes = sourceDifferences(readLock(old).source, source);
  } catch {
    changes = ["The lock file was edited, or this release cannot read it."];
  }
  if (changes.length > 0) throw differentLockError(path, changes);
}

function differentLockError(path: string, changes: string[]): PInspectError {
  const remedy = "Use --replace to overwrite it. Records keep their own copy of the old lock.";
  return new PInspectError("check", `${path} already contains a different lock:\n${formatChanges(changes)}\n${remedy}`);
}

function formatChanges(changes: string[]): string {
  return changes.map((change) => `  ${change.replaceAll("\n", "\n  ")}`).join("\n");
}

function summarizeDesign(design: Design): Pick<LockResult, "arms" | "tasks" | "power"> {
  const arms = design.arms.map(({ id, repeats, subject: { agent, model, sandbox } }) => {
    return { id, repeats, agent: agent.name, version: agent.version, model: model.id, engine: sandbox.engine };
  });
  return { arms, tasks: design.tasks.length, power: computePower(design) };
}
