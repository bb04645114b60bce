// Prepares judges and checks, so that a set-up error is reported once, before any grading starts.
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { PInspectError } from "../base/errors.ts";
import { packageVersion } from "../base/package.ts";
import type { Halt } from "../base/pool.ts";
import { budgetGap } from "../experiment/models.ts";
import type { Arm } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import type { EngineName } from "../format/sandbox.ts";
import { openProviders } from "../gateway/providers.ts";
import { assertTrusted, describeInstallRisk, strayKeys } from "../gateway/trust.ts";
import type { StoredRecord } from "../record/record.ts";
import { Room } from "../sandbox/room.ts";
import type { Script } from "../scripted/script.ts";
import { findJudgeKeys, type KeyOptions } from "./keys.ts";
import { type Failure, type GradeContext, GradeRunner, type GradeWatch } from "./runner.ts";
import { scriptedJudge } from "./scripted-judge.ts";

export interface SetupOptions extends GradeWatch, KeyOptions {
  /** Plays every judge of a scripted record. Default: a stand-in that looks for each item's words. */
  script?: Script;
  /** Run the checks on this engine instead of the locked one. The record notes the deviation. */
  engine?: EngineName | "auto";
  /** Allow a judge's key to go to a remote address that is not its provider's standard one, and dependencies to be installed again. */
  trust?: boolean;
}

export interface Needs extends Omit<GradeContext, "providers" | "sandboxFactory" | "room"> {
  judges: Model[];
  /** The arms whose runs have checks to run. */
  arms: Arm[];
  /** Given if runs share the machine. */
  room?: Room;
}

/** What one command's grading did. */
export interface Graded {
  stopped: Halt | null;
  calls: number;
  failures: Failure[];
}

/** The default number of judges and checks that run at once. */
export const GRADING_JOBS = 4;

export async function withRunner(
  needs: Needs,
  options: SetupOptions,
  work: (runner: GradeRunner) => Promise<Halt | null>,
): Promise<Graded> {
  const { record, writer } = needs;
  const script = scriptFor(record, options.script);
  const models = [...new Set(needs.judges)];
  // The record may come from someone else, so its lock could send the user's keys to any address.
  if (!script) assertTrusted(strayKeys(models), options.trust);
  const env = script ? {} : findJudgeKeys(models, record.store.path, options);
  const gap = script ? null : budgetGap(record.design.budget, models);
  if (gap) options.onNote?.(gap);
  const providers = await openProviders({ models, retry: record.design.retry, script, env, folder: "." });
  const sandboxFactory = new SandboxFactory(options.onNote ?? (() => undefined), {
    engine: options.engine,
    signal: options.signal,
    env: options.env,
    acceptsOtherDependencies: true,
    beforeInstall: (install) => assertTrusted([describeInstallRisk(install)], options.trust),
  });
  try {
    await sandboxFactory.prepare(
      [...new Set(needs.arms)].map(({ subject }) => ({ ...subject, agent: null })),
      record.streamBlob,
    );
    const { facts: engines, deviations } = sandboxFactory;
    writer.note({ type: "begin", command: "grade", version: packageVersion(), engines, deviations: [...deviations] });
    const room = needs.room ?? new Room(sandboxFactory.machine);
    const runner = new GradeRunner({ ...needs, providers, sandboxFactory, room }, options);
    const stopped = await work(runner);
    return { stopped, calls: runner.calls, failures: runner.failures };
  } finally {
    await Promise.all([sandboxFactory.close(), providers.close()]);
  }
}

/** A scripted record is never sent to a real judge, and a real record is never graded by a scripted judge. */
export function scriptFor({ ledger, store }: StoredRecord, script: Script | undefined): Script | null {
  if (ledger.header?.scripted) return script ?? scriptedJudge;
  if (script === undefined) return null;
  throw new PInspectError(
    "input",
    `The record in ${store.path} was not made with --scripted, so only its locked judges can grade it. Leave out --script.`,
  );
}
