// Executes a lock. It prepares everything first, so that a setup fault is reported once, then starts the missing runs.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { type Projection, projectCost, projectedRunCost } from "../analysis/projection.ts";
import { PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { packageVersion, VIEWER_PORT } from "../base/package.ts";
import { type Design, participantsOf } from "../format/design.ts";
import { readLock } from "../format/lock.ts";
import { armsOnTasks } from "../format/on-task.ts";
import type { EngineName } from "../format/sandbox.ts";
import { openProviders } from "../gateway/providers.ts";
import { type GradeOptions, type GradeResult, grade, gradeResult } from "../grade/grade.ts";
import type { GradeWatch } from "../grade/runner.ts";
import { storeAllAnswers } from "../judging/answers/store.ts";
import { REPLACE_KEY, refuseKeys } from "../lock/secrets.ts";
import { addLockTokens } from "../lock/timestamps.ts";
import { addToRecord } from "../record/append.ts";
import { ensureRecord, lockedBlobs, type NewRecord } from "../record/create.ts";
import { LEDGER_FILE } from "../record/layout.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { type Status, statusOf } from "../record/status.ts";
import type { RecordWriter } from "../record/writer.ts";
import { type Endpoint, endpointOf } from "../referee/addresses.ts";
import type { Script } from "../scripted/script.ts";
import type { RunHalt, RunWatch } from "./progress.ts";
import { Scheduler } from "./scheduler.ts";
import { runInStages } from "./stages.ts";
import { runWithGrading } from "./with-grading.ts";

export interface ExecuteOptions extends RunWatch {
  /** How many runs execute at once. Default: 4 at first, then as many as the machine, the providers and the budget allow. */
  jobs?: number;
  /** Grade each run as it ends, and also the runs that ended earlier. Test at each locked look, and stop at a clear answer. */
  grade?: boolean;
  /** With `grade`, reports on the grading that is left when the runs have ended. */
  onGradeProgress?: GradeWatch["onProgress"];
  /** Work on no more than this many of the missing runs. */
  maxRuns?: number;
  /** Use the scripted model in place of every model. The record notes this. */
  scripted?: boolean;
  /** What the scripted model says, in place of the rehearsal's script. Implies `scripted`. With `grade`, it plays the judges too. */
  script?: Script;
  /** Use this engine and its image instead of the locked ones. The record notes the deviation. */
  engine?: EngineName | "auto";
  /** Where keys are read, before the `.env`. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface RunResult extends Status {
  /** The record's folder. */
  out: string;
  /** Why the command stopped before it had done the runs that it set out to do. */
  stopped: RunHalt | null;
  /** The cost of all runs in US dollars, from each arm's mean so far and without grading. It is null if unknown. */
  projectedCost: number | null;
  /** The final bill of each arm, with judges and a range. It is null once every run has ended. */
  projection: Projection | null;
  /** Null without the option `grade`. */
  grading: GradeResult | null;
}

export interface RunRequest extends Omit<NewRecord, "scripted"> {
  /** The folder that may contain a `.env`. */
  folder: string | null;
  out: string;
  /** Valid timestamp tokens for the lock. They are added to the record before any further run. */
  tokens?: Buffer[];
  /** The lock comes from a record, and its dependencies may install differently here. */
  isRerun?: boolean;
  /** The judges' keys may go to whatever addresses the record's locks name. */
  trust?: boolean;
}

const LOOKS_NEED_GRADING =
  "The locked looks are tested only with --grade. Without it, the study cannot stop early, and a look that is passed is lost.";

export function isScripted({ scripted, script }: ExecuteOptions): boolean {
  return Boolean(scripted || script);
}

export async function executeLock(request: RunRequest, options: ExecuteOptions): Promise<RunResult> {
  const { out, design, tokens = [] } = request;
  const { jobs, maxRuns = design.runs.length } = options;
  for (const [name, value] of Object.entries({ jobs: jobs ?? 1, maxRuns })) {
    if (!Number.isInteger(value) || value < 1)
      throw new PInspectError("input", `${name} must be a whole number of at least 1.`);
  }
  if (existsSync(out) && !statSync(out).isDirectory()) {
    throw new PInspectError(
      "input",
      `${out} is a file, but --out needs a folder. To resume a packed record, unzip it first.`,
    );
  }
  const scripted = isScripted(options);
  const planned = new Set(design.runs.map(({ id }) => id));
  const missing = (record: StoredRecord): RunState[] => {
    assertSameExperiment(record, sha256(request.lockBytes), scripted);
    return record.runs.filter(({ id, end }) => end === null && planned.has(id));
  };
  const finish = (stopped: RunHalt | null, record: StoredRecord, grading: GradeResult | null): RunResult => {
    const projection = projectCost(record);
    return {
      ...statusOf(record),
      out,
      stopped,
      projection,
      projectedCost: projectedRunCost(record, projection),
      grading,
    };
  };
  const catchUp = (record: StoredRecord, writer: RecordWriter): void => {
    addLockTokens(tokens, record, writer);
    // A crash may have come between the end of a run and the scoring of its answer.
    storeAllAnswers(record, writer);
  };

  const earlier = existsSync(join(out, LEDGER_FILE)) ? openRecord(out) : null;
  if (earlier && missing(earlier).length === 0) {
    const isWhole = earlier.ledger.seal !== null && tokens.length === 0;
    if (isWhole && !options.grade) return finish(null, earlier, null);
    if (!isWhole) await addToRecord(out, async (record, writer) => catchUp(record, writer));
    const grading = options.grade ? await grade(out, gradeOptions(request, options)) : null;
    return finish(null, openRecord(out), grading);
  }

  const { lockBytes, streamBlob, folder } = request;
  const inputs = { parts: [readLock(lockBytes).source, design], streamBlob, blobs: lockedBlobs(design) };
  refuseKeys(inputs, { env: options.env, folders: folder === null ? [] : [folder] }, REPLACE_KEY);
  const participants = armsOnTasks(design).flatMap(participantsOf);
  const providers = await openProviders({
    models: participants.map(({ model }) => model),
    retry: design.retry,
    script: options.script ?? (scripted ? (await import("./default-script.ts")).defaultScript(design) : null),
    env: options.env ?? process.env,
    folder: request.folder,
  });
  const sandboxFactory = new SandboxFactory(options.onNote ?? (() => undefined), {
    engine: options.engine,
    signal: options.signal,
    env: options.env,
    acceptsOtherDependencies: request.isRerun === true,
  });
  try {
    await sandboxFactory.prepare(participants, request.streamBlob).catch((error) => {
      throw options.engine ? error : withOtherEngine(error);
    });
    await ensureRecord(out, { ...request, scripted });
    if (design.analysis.looks && !options.grade) options.onNote?.(LOOKS_NEED_GRADING);
    const stages = { out, maxRuns, takesLooks: options.grade === true, missing, onNote: options.onNote };
    const { stopped, graded } = await runInStages(stages, async (record, writer, runs) => {
      catchUp(record, writer);
      const { facts: engines, deviations } = sandboxFactory;
      writer.note({ type: "begin", command: "run", version: packageVersion(), engines, deviations: [...deviations] });
      const barred = [...barredEndpoints(design), ...providers.own];
      const repositories = new Repositories(record.streamBlob, participants);
      const context = { sandboxFactory, providers, barred, streamBlob: record.streamBlob, repositories };
      const scheduler = new Scheduler(record, writer, context, options);
      if (!options.grade) return { stopped: await scheduler.run(runs, jobs), graded: null };
      return runWithGrading({ record, writer, scheduler, runs, jobs }, gradeOptions(request, options));
    });
    const record = openRecord(out);
    return finish(stopped, record, graded && gradeResult(record, graded));
  } finally {
    await Promise.all([sandboxFactory.close(), providers.close()]);
  }
}

function gradeOptions({ folder, trust }: RunRequest, options: ExecuteOptions): GradeOptions {
  const { jobs, engine, env, signal, onNote, script, onGradeProgress: onProgress } = options;
  const keys = folder === null ? undefined : [join(folder, ".env")].find(existsSync);
  return { jobs, engine, env, signal, onNote, script, onProgress, keys, trust };
}

function withOtherEngine(error: unknown): unknown {
  if (!(error instanceof PInspectError && error.kind === "setup")) return error;
  const remedy =
    "If this machine lacks the locked engine, image or architecture, use --engine auto. The record will note the deviation.";
  return new PInspectError("setup", `${error.message}\n${remedy}`, { cause: error });
}

function assertSameExperiment({ store, ledger, fingerprint }: StoredRecord, wanted: string, scripted: boolean): void {
  if (fingerprint !== wanted) {
    throw new PInspectError(
      "check",
      `The record in ${store.path} belongs to a different lock (${fingerprint}, not ${wanted}). Choose another folder with --out.`,
    );
  }
  if (ledger.header?.scripted !== scripted) {
    const [holds, remedy] = scripted ? ["real models", "Omit --scripted"] : ["the scripted model", "Add --scripted"];
    throw new PInspectError(
      "input",
      `The record in ${store.path} was made with ${holds}. ${remedy}, or choose another folder with --out.`,
    );
  }
}

/** A subject with web access must not be able to bypass the gateway or read the viewer. */
function barredEndpoints({ arms, measures }: Design): Endpoint[] {
  const urls = new Set([...arms.flatMap(participantsOf), ...measures.judges].map(({ model }) => model.url));
  return [...[...urls].map(endpointOf), { host: "127.0.0.1", port: VIEWER_PORT }];
}
