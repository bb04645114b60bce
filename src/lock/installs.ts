// Installs the dependencies of each arm on each task, and adds the hashes of the results to the arms.
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import type { ResolvedParticipant } from "../attempt/plan.ts";
import type { StreamBlob } from "../base/files.ts";
import { mapInParallel } from "../base/pool.ts";
import { printable } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { digestInstallInputs } from "../dependencies/dependencies.ts";
import { InstallError } from "../dependencies/installation.ts";
import { loadLayer } from "../dependencies/store.ts";
import { type Design, participantsOf } from "../format/design.ts";
import { armsOnTasks, withTask } from "../format/on-task.ts";
import type { Participant } from "../format/participant.ts";
import type { Task } from "../format/task.ts";
import type { UncapturedArm } from "./captures.ts";
import { type Fault, refuseFaults } from "./faults.ts";
import { cannotRun } from "./inspection.ts";

const PARALLEL_INSTALLS = 2;

export interface InstallsContext {
  sandboxFactory: SandboxFactory;
  streamBlob: StreamBlob;
  signal?: AbortSignal | undefined;
  /** Installs that have the same inputs as one of this design get the same result. */
  earlier?: Design | undefined;
  /** The subjects of a fork's parent runs. Their results are used too, if the cache still has them. */
  parents?: Participant[];
  onNote?: Watch["onNote"];
}

/** Throws one error that names every install that failed. */
export async function withInstalls<A extends UncapturedArm>(
  { arms, tasks }: { arms: A[]; tasks: Task[] },
  { sandboxFactory, streamBlob, signal, earlier, parents = [], onNote }: InstallsContext,
): Promise<A[]> {
  const inputsOf = ({ install, ...rest }: ResolvedParticipant): string =>
    install ? digestInstallInputs({ ...rest, install }) : "";
  const inherited = parents.filter(({ install }) => !install?.sha256 || loadLayer(install.sha256));
  if (inherited.length < parents.length)
    onNote?.("The cache lacks the dependencies of a parent run, so those of the fork may differ.");
  const lockedOnes = [...inherited, ...(earlier ? armsOnTasks(earlier).flatMap(participantsOf) : [])];
  const locked = new Map(lockedOnes.map((one) => [inputsOf(one), one.install?.sha256]));
  const cells = arms.flatMap((arm) => {
    const [subject, ...partners] = participantsOf<ResolvedParticipant>(arm);
    const onTasks = tasks.map((task) => ({ arm, task, participant: withTask(arm, task).subject }));
    const others = [...(subject && tasks.length === 0 ? [subject] : []), ...partners];
    return [...onTasks, ...others.map((participant) => ({ arm, task: null, participant }))].filter(
      ({ participant }) => participant.install,
    );
  });

  const faults = new Map<InstallError, Fault[]>();
  const hashes = await mapInParallel(cells, { size: PARALLEL_INSTALLS, signal }, async ({ arm, task, participant }) => {
    try {
      return await sandboxFactory.install(participant, streamBlob, locked.get(inputsOf(participant)));
    } catch (error) {
      if (!(error instanceof InstallError)) throw error;
      // Tasks that share an install share its message too.
      const same = faults.get(error) ?? [];
      const message = same[0]?.message ?? `${cannotRun(arm, task, participant)}: ${printable(error.message)}`;
      faults.set(error, [...same, { task: task?.id ?? null, message }]);
      return "";
    }
  });
  const all = [...faults.values()].flat();
  // Leaving tasks out helps only if others remain.
  refuseFaults(
    tasks.every(({ id }) => all.some(({ task }) => task === id)) ? all.map((one) => ({ ...one, task: null })) : all,
  );

  const results = cells.map((cell, index) => ({ ...cell, sha256: hashes[index] ?? "" }));
  return arms.map((arm) => {
    const own = results.filter((result) => result.arm === arm);
    const withHash = <P extends ResolvedParticipant | null>(one: P): P => {
      const sha256 = own.find(({ participant }) => participant === one)?.sha256;
      return one?.install && sha256 ? { ...one, install: { ...one.install, sha256 } } : one;
    };
    const taskInstalls = [
      ...(arm.taskInstalls ?? []),
      ...own.flatMap(({ task, sha256 }) => (task ? { task: task.id, sha256 } : [])),
    ];
    const partners = arm.partners.map((one) => ({ ...one, participant: withHash(one.participant) }));
    return { ...arm, subject: withHash(arm.subject), partners, ...(taskInstalls.length > 0 && { taskInstalls }) };
  });
}
