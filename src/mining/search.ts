// Tries commits from the newest on until there are enough tasks. When they stop working, it installs older dependencies.
import { availableParallelism } from "node:os";
import { messageOf } from "../base/errors.ts";
import { mapInParallel } from "../base/pool.ts";
import { excerpt } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import type { Candidate } from "./candidates.ts";
import type { Funnel } from "./funnel.ts";
import { subjectOf } from "./history.ts";
import { proposeEnvironment } from "./setups/propose.ts";
import type { Study } from "./study.ts";
import { isInputError, settleInstall, tryCandidate } from "./trial.ts";

/** After this many commits in a row do not work, they are tried again with the dependencies of their own time. */
const FAILURES_BEFORE_NEW_INSTALL = 3;
/** After this many, the search gives up. */
const MAX_FAILURES_IN_A_ROW = 8;
const MAX_AT_ONCE = 4;

export type SearchEnd = "count" | "history" | "failures" | "interrupted";

export interface Search extends Watch {
  funnel: Funnel;
  wanted: number;
  /** The user's own install command. */
  install: string | undefined;
}

export async function search(proposed: Study, options: Search): Promise<SearchEnd> {
  const { funnel, wanted, signal } = options;
  const first = funnel.peek();
  if (!first) return "history";
  let study = await settleInstall(proposed, first, options);
  try {
    for (;;) {
      await tryCandidates(study, FAILURES_BEFORE_NEW_INSTALL, options);
      if (funnel.keptCount >= wanted) return "count";
      const [failed] = funnel.recentFailures;
      const older = failed && (await withOlderDependencies(study, failed, options));
      if (older) {
        study = older;
        funnel.retryRecentFailures();
        continue;
      }
      // A commit that works again allows a later change of dependencies.
      const before = funnel.keptCount;
      await tryCandidates(study, MAX_FAILURES_IN_A_ROW, { ...options, wanted: before + 1 });
      if (funnel.keptCount === before) return funnel.peek() ? "failures" : "history";
    }
  } catch (error) {
    // The tasks that have been found are worth keeping.
    if (signal?.aborted && funnel.keptCount > 0) return "interrupted";
    throw error;
  }
}

async function tryCandidates(study: Study, maxFailures: number, { funnel, wanted, ...watch }: Search): Promise<void> {
  let pending = 0;
  const work = async (_: unknown, signal: AbortSignal): Promise<void> => {
    while (funnel.keptCount + pending < wanted && funnel.recentFailures.length < maxFailures) {
      const candidate = funnel.take();
      if (!candidate) return;
      pending++;
      const result = await tryCandidate(study, candidate, { signal });
      pending--;
      funnel.report(candidate, study.environment, result);
      const outcome = "reason" in result ? `it ${result.reason}` : `task ${funnel.keptCount}`;
      watch.onNote?.(`${candidate.commit.id.slice(0, 7)} ${excerpt(subjectOf(candidate.commit), 60)}: ${outcome}`);
    }
  };
  const size = Math.min(MAX_AT_ONCE, availableParallelism());
  await mapInParallel(Array.from({ length: size }), { size, signal: watch.signal }, work);
}

/** Returns null if the commit would get the same dependencies, or if its own cannot be installed. */
async function withOlderDependencies(study: Study, failed: Candidate, options: Search): Promise<Study | null> {
  const { repository, environment } = study;
  if (environment.manifests === null) return null;
  const { runner, env } = environment;
  try {
    const own = proposeEnvironment(repository, failed.commit.id, {
      test: runner.command,
      install: options.install,
      exclude: study.exclude,
    });
    const isSame = own.digest === environment.digest;
    if (isSame || own.install.length === 0) return null;
    options.onNote?.(`Trying again with the dependencies of ${failed.commit.id.slice(0, 7)}`);
    return await settleInstall({ ...study, environment: { ...own, runner, env } }, failed, options);
  } catch (error) {
    if (!isInputError(error)) throw error;
    options.onNote?.(messageOf(error));
    return null;
  }
}
