import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { describeReadError, readText } from "../base/read.ts";
import { printable } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import type { GivenRepository } from "../folders/repositories.ts";
import type { Plan } from "../format/design.ts";
import { withKeyOrders } from "../format/key-order.ts";
import type { Lock } from "../format/lock.ts";
import { digestTask } from "./checkout.ts";
import { type Document, parseYaml } from "./document.ts";
import { Inputs } from "./inputs.ts";
import { writeOutLists } from "./lists.ts";
import { withLockedFiles } from "./locked-files.ts";
import { MAXIMA } from "./maxima.ts";
import { unsendableOrders } from "./numbered-properties.ts";
import { planOf } from "./plan.ts";
import { collectProblems, describeProblem, type Problem, ProblemsError, type ReportProblem } from "./problems.ts";
import { createReader } from "./reader.ts";
import { EXPERIMENT, type ExperimentSource } from "./settings/experiment.ts";
import { TASK } from "./settings/tasks.ts";
import { readTasks } from "./tasks/read.ts";
import type { Obstacle } from "./tasks/refusal.ts";
import type { SourceTask } from "./tasks/types.ts";
import { checkText } from "./texts.ts";
import { validate } from "./validate.ts";

export type { ExperimentSource } from "./settings/experiment.ts";

/** The name that a generated study gives its experiment file. */
export const EXPERIMENT_FILE = "experiment.yaml";

export interface Experiment {
  /** The path of the experiment file, as the caller gave it. */
  file: string;
  /** The absolute path of the experiment's folder. */
  folder: string;
  source: ExperimentSource;
  /** Reads a file that `source` lists. Throws if the file has changed since it was listed. */
  streamBlob: StreamBlob;
  /** The paths in its folders that are not given to any agent or check, relative to `folder`. */
  leftOut: string[];
  repositories: GivenRepository[];
  /** The tasks that `skip_unsupported` left out, and why. */
  skipped: Obstacle[];
  /** The paths that a new lock would leave out, but that `source` includes because an existing lock lists them. */
  givenByLock: string[];
  /** Returns a level as it was written, with the names of its files in place of their content. */
  writtenLevel(factor: string, level: string): unknown;
  /** Plans the source and its tasks. Each problem is reported with its line and column. */
  plan(source?: ExperimentSource): Plan;
  /** Call this through `readAsLocked`. */
  withLocks(locks: Lock[]): Experiment;
}

/** The result of reading an experiment's files. */
interface Reading {
  file: string;
  document: Document;
  inputs: Inputs;
  /** The digests of the tasks have not been added yet. */
  source: ExperimentSource;
  tasks: SourceTask[];
  skipped: Obstacle[];
}

export function readExperiment(file: string, watch: Watch = {}): Experiment {
  const document = parseYaml(experimentText(file), file);
  const reading = withLocations(document, () => {
    const { $schema: _, ...written } = collectProblems((reportProblem) => validateDocument(document, reportProblem));
    return collectProblems((reportProblem): Reading => {
      const inputs = new Inputs(
        realpathSync.native(dirname(resolve(file))),
        reportProblem,
        Object(written.tasks).include ?? [],
      );
      const source = EXPERIMENT.read(written, [], createReader(document, inputs, reportProblem));
      checkSolution(source, reportProblem);
      const taskSet = readTasks(source, inputs, reportProblem, watch);
      inputs.checkHidden();
      return { file, document, inputs, source, ...taskSet };
    });
  });
  return toExperiment(reading);
}

/**
 * Returns the experiment as these locks fixed it. Each folder has the files that a lock lists for it, even if a new lock would
 * leave them out. If a lock lists no key orders, schemas have the default order.
 */
export function readAsLocked(experiment: Experiment, ...locks: Lock[]): Experiment {
  return experiment.withLocks(locks);
}

function toExperiment(reading: Reading): Experiment {
  const { file, document, inputs, tasks, skipped } = reading;
  const { leftOut, givenByLock, repositories, emptied } = inputs.listings;
  const source = withDigests(reading.source, tasks);
  const plan = (given: ExperimentSource = source): Plan =>
    withLocations(document, () => {
      const problems = [...emptied, ...unsendableOrders(document)];
      if (problems.length > 0) throw new ProblemsError(problems);
      return planOf(given, tasks);
    });
  return {
    file,
    folder: dirname(resolve(file)),
    source,
    streamBlob: (hash) => inputs.listings.contents.streamBlob(hash),
    leftOut,
    givenByLock,
    repositories,
    skipped,
    writtenLevel: (factor, level) => Object(document.value).vary?.[factor]?.[level] ?? {},
    plan,
    withLocks: (locks) => toExperiment(lockedReading(reading, locks)),
  };
}

function checkSolution({ solution, tasks }: ExperimentSource, reportProblem: ReportProblem): void {
  if (solution != null && tasks) {
    reportProblem(
      ["solution"],
      "This is for a study without tasks. Give each task a solution.sh, or each check `needs`.",
    );
  }
  checkText(solution, ["solution"], reportProblem);
}

function lockedReading(reading: Reading, locks: Lock[]): Reading {
  const source = withLockedFiles(
    EXPERIMENT,
    reading.source,
    locks.map((lock) => lock.source),
    reading.inputs,
  );
  const lockedTasks = groupBy(
    locks.flatMap(({ resolved }) => resolved.tasks),
    ({ id }) => id,
  );
  const tasks = reading.tasks.map((task) =>
    withLockedFiles(TASK, task, lockedTasks.get(task.id) ?? [], reading.inputs),
  );
  const hasKeyOrders = locks.every(({ keyOrders }) => keyOrders !== undefined);
  return { ...reading, source: hasKeyOrders ? source : withKeyOrders(source, []), tasks };
}

/** A lock's design holds the tasks themselves, so its source holds only their hashes. */
function withDigests(source: ExperimentSource, tasks: SourceTask[]): ExperimentSource {
  if (!source.tasks) return source;
  const { file: _file, folder: _folder, ...choice } = source.tasks;
  const digests = tasks.map((task) => ({ name: task.id, value: digestTask(task) }));
  return { ...source, tasks: { ...choice, digests } };
}

function validateDocument(document: Document, reportProblem: ReportProblem): Record<string, unknown> {
  writeOutLists(document, reportProblem);
  // Validation returns nothing only after it has reported a problem, and then the result is not used.
  return validate(document.value, reportProblem) ?? {};
}

function experimentText(file: string): string {
  try {
    if (statSync(file).isDirectory()) {
      const usual = join(file, "experiment.yaml");
      const example = existsSync(usual) ? `, such as ${usual}` : "";
      throw new PInspectError("input", `${file} is a folder. Name the experiment file${example}.`);
    }
    if (file.endsWith(".lock.json"))
      throw new PInspectError("input", `${file} is a lock. Name the experiment file beside it.`);
    return readText(file, file, MAXIMA.fileBytes);
  } catch (error) {
    throw new PInspectError("input", printable(describeReadError(file, error)), { cause: error });
  }
}

/** Puts the file, line and column before each problem that the work throws. */
function withLocations<T>(document: Document, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    const describe = (problem: Problem) => `${document.where(problem.path)}: ${describeProblem(problem)}`;
    throw new ProblemsError(error.problems, describe);
  }
}
