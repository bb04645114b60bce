// Grades each run as it ends, while the other runs continue.
import { messageOf } from "../base/errors.ts";
import { onAbort, sharedController } from "../base/signals.ts";
import { participantsOf } from "../format/design.ts";
import { type GradeJob, gradeJobs, jobsOfRun } from "../grade/jobs.ts";
import { GRADING_JOBS, type Graded, type SetupOptions, withRunner } from "../grade/setup.ts";
import { rubricsOf } from "../judging/rubric.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import type { RecordWriter } from "../record/writer.ts";
import { isOwnServer } from "./auto-jobs.ts";
import type { RunHalt } from "./progress.ts";
import type { Scheduler } from "./scheduler.ts";

export interface RunJob {
  record: StoredRecord;
  writer: RecordWriter;
  scheduler: Scheduler;
  runs: RunState[];
  jobs?: number;
}

/**
 * Also grades the runs that ended earlier. A grading error does not stop the runs, which are more expensive. It is
 * thrown after they have ended.
 */
export async function runWithGrading(
  { record, writer, scheduler, runs, jobs }: RunJob,
  options: SetupOptions,
): Promise<{ stopped: RunHalt | null; graded: Graded }> {
  const rubrics = rubricsOf(record);
  const earlier = gradeJobs(record, rubrics, rubrics);
  const judges = rubrics.flatMap(({ items, judges }) => (items.length > 0 ? judges.map(({ model }) => model) : []));
  const hasChecks = rubrics.some(({ checks }) => checks.length > 0);
  const arms = hasChecks ? [...runs, ...earlier.map(({ run }) => run)].map(({ arm }) => arm) : [];
  // A self-hosted server queues calls, which uses up the subjects' time limits. A judge on such a server therefore
  // takes the job slot of the run that it grades, and earlier runs are graded after all the others have ended.
  const queues =
    !record.ledger.header?.scripted &&
    runs.some(({ arm }) => participantsOf(arm).some(({ model }) => isOwnServer(model)));
  const sharesServer = (job: GradeJob): boolean =>
    queues && job.kind === "judge" && job.assignments.some(({ judge }) => isOwnServer(judge.model));
  const gradingOver = sharedController();
  let stopped: RunHalt | null = null;
  let isRunning = true;
  const graded = await withRunner(
    { record, writer, rubrics, judges, arms, room: scheduler.room, spentOnRuns: () => scheduler.spent },
    { ...options, onProgress: (progress) => isRunning || options.onProgress?.(progress) },
    async (runner) => {
      const running = scheduler.run(runs, jobs, {
        spent: () => runner.spent,
        async add(own) {
          const todo = jobsOfRun(record, own, rubrics);
          for (const job of todo) if (!sharesServer(job)) runner.add(job);
          for (const job of todo.filter(sharesServer)) {
            await new Promise<void>((resolve) => {
              runner.add(job, resolve);
              onAbort(gradingOver.signal, resolve);
            });
          }
        },
      });
      const ended = Promise.allSettled([running]).then(() => {
        isRunning = false;
        for (const job of earlier.filter(sharesServer)) runner.add(job);
      });
      const grading = runner.run(
        earlier.filter((job) => !sharesServer(job)),
        jobs ?? GRADING_JOBS,
        ended,
      );
      await grading.catch((error) => {
        if (isRunning) options.onNote?.(`Grading has stopped, but the runs continue. ${messageOf(error)}`);
      });
      gradingOver.abort();
      stopped = await running;
      return grading;
    },
  );
  return { stopped, graded };
}
