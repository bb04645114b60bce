import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { readText, unreadable } from "../base/read.ts";
import { printable } from "../base/text.ts";
import type { Plan } from "../format/design.ts";
import type { Lock } from "../format/lock.ts";
import { asCheckedOut } from "./checkout.ts";
import { visitContents } from "./contents.ts";
import { type Document, parseYaml } from "./document.ts";
import { Inputs } from "./inputs.ts";
import { isCredential } from "./left-out.ts";
import { writeOutLists } from "./lists.ts";
import { MAXIMA } from "./maxima.ts";
import { planOf } from "./plan.ts";
import { type Complain, collecting, describeProblem, type Problem, ProblemsError } from "./problems.ts";
import type { GivenRepository } from "./repositories.ts";
import { type ExperimentSource, sourceOf } from "./source.ts";
import { surroundingsOf } from "./surroundings.ts";
import { readTasks } from "./tasks/read.ts";
import type { Obstacle } from "./tasks/refusal.ts";
import type { SourceTask } from "./tasks/types.ts";
import { validate } from "./validate.ts";

export type { ExperimentSource } from "./source.ts";

export interface Experiment {
  /** As it was given. */
  file: string;
  /** Absolute. */
  folder: string;
  source: ExperimentSource;
  /** The content of the files that `source` lists. Throws if one has changed since. */
  streamBlob: StreamBlob;
  /** What its folders hold that is not given, relative to `folder`. */
  leftOut: string[];
  repositories: GivenRepository[];
  /** The tasks that `skip_unsupported` left out, and why. */
  skipped: Obstacle[];
  /** A level as it is written, with the names of its files in place of their content. */
  writtenLevel(factor: string, level: string): string;
  /** Spells out the source and its tasks, with a line and column for each problem. */
  plan(source?: ExperimentSource): Plan;
}

/** `admitted` names credential files that any folder may give. */
export function readExperiment(file: string, admitted: string[] = []): Experiment {
  const document = parseYaml(experimentText(file), file);
  const folder = dirname(resolve(file));
  const { source, tasks, skipped, inputs } = located(document, () => {
    const written = collecting((complain) => validated(document, complain));
    return collecting((complain) => {
      const inTasks = written.tasks?.include ?? [];
      const inputs = new Inputs(realpathSync.native(folder), complain, { inTasks, anywhere: admitted });
      const source = sourceOf(written, surroundingsOf(document, inputs, complain));
      const { tasks, skipped } = readTasks(source, inputs, complain);
      inputs.checkHidden();
      return { source: withDigests(source, tasks), tasks, skipped, inputs };
    });
  });
  return {
    file,
    folder,
    source,
    streamBlob: (hash) => inputs.streamBlob(hash),
    leftOut: inputs.leftOut,
    repositories: inputs.repositories,
    skipped,
    writtenLevel: (factor, level) => canonical(Object(document.value).vary?.[factor]?.[level] ?? {}),
    plan: (given = source) => located(document, () => planOf(given, tasks)),
  };
}

/** The experiment with the credential files that these locks list, if their release did not leave them out. */
export function readAsLocked(experiment: Experiment, ...locks: Lock[]): Experiment {
  const listed = new Set<string>();
  for (const { source } of locks) visitContents(source, { entry: ({ path }) => listed.add(path) });
  const admitted = [...listed].filter(isCredential);
  return admitted.length > 0 ? readExperiment(experiment.file, admitted) : experiment;
}

/** The design holds the tasks themselves, and a lock need not hold them twice. */
function withDigests(source: ExperimentSource, tasks: SourceTask[]): ExperimentSource {
  if (!source.tasks) return source;
  const { file: _file, folder: _folder, ...choice } = source.tasks;
  const digests = tasks.map((task) => ({ name: task.id, value: sha256(canonical(asCheckedOut(task))) }));
  return { ...source, tasks: { ...choice, digests } };
}

function validated(document: Document, complain: Complain) {
  writeOutLists(document, complain);
  // There is no result only after a complaint, and then nobody sees it.
  return validate(document.value, complain) as NonNullable<ReturnType<typeof validate>>;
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
    throw new PInspectError("input", printable(unreadable(file, error)), { cause: error });
  }
}

/** Puts the file, line and column before each problem that the work throws. */
function located<T>(document: Document, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    const describe = (problem: Problem) => `${document.where(problem.path)}: ${describeProblem(problem)}`;
    throw new ProblemsError(error.problems, describe);
  }
}
