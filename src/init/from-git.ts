// Writes a study whose tasks are the past commits of a repository.

import { existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { refuse } from "../base/errors.ts";
import { withWriteErrors } from "../base/write.ts";
import { EXPERIMENT_FILE } from "../experiment/read.ts";
import { writeStudyFiles } from "../mining/files.ts";
import type { SkippedCommit } from "../mining/funnel.ts";
import type { TaskFlag } from "../mining/lints.ts";
import { type Mined, type MineOptions, mine } from "../mining/mine.ts";
import { layOutStudy } from "../mining/study.ts";

export interface MinedSummary {
  /** `fixedTests` go from failing to passing. The list is empty if the test command writes no JUnit report. */
  tasks: { id: string; commit: string; fixedTests: string[]; flags: TaskFlag[] }[];
  skipped: SkippedCommit[];
  /** Why the search ended. */
  stopped: Mined["stopped"];
  /** The tests that do not count, because their results varied. */
  flakyTests: string[];
  /** The files that one arm gets. With `isStarter`, the repository has none, and these were written for it. */
  instructions: { paths: string[]; isStarter: boolean };
  agent: string;
}

/** The returned paths are relative to `folder`. */
export async function writeMinedStudy(
  folder: string,
  repository: string,
  options: MineOptions,
): Promise<MinedSummary & { file: string; written: string[] }> {
  if (existsSync(folder) && readdirSync(folder).length > 0) {
    refuse(`${folder} is not empty. Choose a new folder, for example: pinspect init my-study --from-git ...`);
  }
  // The search takes minutes, so a folder that cannot be written must show first.
  withWriteErrors(folder, () => mkdirSync(folder, { recursive: true }));
  const { study, tasks, skipped, stopped } = await mine(repository, options);
  const files = layOutStudy(study, tasks, realpathSync.native(folder));
  withWriteErrors(folder, () => writeStudyFiles(folder, files));
  return {
    file: EXPERIMENT_FILE,
    written: files.map(({ path }) => path),
    tasks: tasks.map(({ id, candidate, behaviour, flags }) => {
      return { id, commit: candidate.commit.id, fixedTests: behaviour.hasReport ? behaviour.fixed : [], flags };
    }),
    skipped,
    stopped,
    flakyTests: study.junit ? study.flaky : [],
    instructions: { paths: study.instructions.files.map(({ path }) => path), isStarter: study.instructions.isStarter },
    agent: study.agent,
  };
}
