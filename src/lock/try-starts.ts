// Replays each fork's prefix before locking. The requests must be the same as the parent's, and the report must know
// if the replayed steps alone change the outcome of a check.
import { findUnrepeatableText } from "../agents/agents.ts";
import { planAttempt } from "../attempt/plan.ts";
import { PInspectError } from "../base/errors.ts";
import { type KeepBlob, listFileChanges } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { mapInParallel } from "../base/pool.ts";
import { withCombinedSignal } from "../base/signals.ts";
import { count, printable } from "../base/text.ts";
import type { Arm, Design } from "../format/design.ts";
import { type Event, type Stop, SUBJECT } from "../format/events.ts";
import { checksOn } from "../format/on-task.ts";
import { findPrefix, prefixToolResults, type Start } from "../format/start.ts";
import { executeCheck, toOutcome } from "../grade/check.ts";
import type { Left } from "../judging/check-files.ts";
import { emptyInput } from "../judging/check-input.ts";
import { Referee } from "../referee/referee.ts";
import type { HostAction } from "../referee/turns.ts";
import { SCRIPTED_WORDS } from "../scripted/rehearsal.ts";
import type { ModelRequest } from "../wire/types.ts";
import { type LockContext, runScriptedAttempt } from "./scripted-attempt.ts";
import { startWithoutAgent, type Trial, withTemporaryBlobs, withUntouched } from "./solution.ts";

interface ForkContext extends LockContext {
  design: Design;
  /** The outcomes of the checks on each distinct untouched workspace. */
  untouched: Map<string, Promise<string[]>>;
}

const PARALLEL_REPLAYS = 3;
const DEFAULT_MINUTES = 60;
const AT_FORK_POINT: Stop = { end: "limit:steps", detail: "the fork point is reached" };

/** Stops the attempt at the first request that would go to a real model, before that request is sent. */
class PrefixReferee extends Referee {
  override get stop(): Stop | null {
    return super.stop ?? (this.replay?.isLive ? AT_FORK_POINT : null);
  }

  override nextAction(): HostAction | null {
    const action = super.nextAction();
    if (action?.type !== "relay") return action;
    return { type: "stop", end: "error", detail: `it is the turn of the partner ${action.to}` };
  }

  override see(event: Event, request?: ModelRequest | null): void {
    if (!this.stop) super.see(event, request);
  }
}

/** Returns the arms with the checks that their prefixes settle. Throws an input error if a prefix cannot be replayed. */
export function tryStarts(design: Design, lockContext: LockContext): Promise<Arm[]> {
  const context = { ...lockContext, design, untouched: new Map() };
  return mapInParallel(design.arms, { size: PARALLEL_REPLAYS, signal: context.signal }, async (arm) => {
    const { start } = arm;
    if (!start) return arm;
    return withTemporaryBlobs(context.streamBlob, async (keepBlob, streamBlob) => {
      const left = await replayPrefix(arm, start, keepBlob, context);
      const settled = start.step === 0 ? [] : await findSettledChecks(arm, { left, streamBlob }, context);
      return { ...arm, start: { ...start, settled } };
    });
  });
}

/** Returns the subject's files as the prefix leaves them. */
async function replayPrefix(arm: Arm, start: Start, keepBlob: KeepBlob, context: ForkContext): Promise<Left> {
  const { design, onNote } = context;
  const { limits } = arm.subject;
  const subject = { ...arm.subject, limits: { ...limits, minutes: limits.minutes ?? DEFAULT_MINUTES } };
  const referee = new PrefixReferee(design, { ...arm, subject });
  // The script only answers a program's side calls, such as for a title, which are not replayed.
  const plan = { ...planAttempt(design, arm, keepBlob), subject, referee, script: () => SCRIPTED_WORDS };
  const { error, members } = await runScriptedAttempt({ ...plan, retry: design.retry }, context);
  if (error) throw error;
  const replayed = referee.replay?.step ?? 0;
  assertRepeatable(design, arm, start, replayed);
  const left = members.get(SUBJECT)?.collector?.snapshot;
  if (referee.stop !== AT_FORK_POINT || !left) throw cannotStartError(arm, start, referee.stop?.detail ?? "", replayed);
  const differences = referee.tallies[0]?.replayed?.differences ?? 0;
  if (differences > 0) {
    onNote?.(
      `In arm ${arm.id}, ${count(differences, "replayed tool call")} gave a different result than in the parent run. The model receives the parent's results.`,
    );
  }
  return left;
}

/** Returns the ids of the checks whose outcome after the prefix differs from that on the untouched workspace. */
async function findSettledChecks(arm: Arm, afterPrefix: Trial, context: ForkContext): Promise<string[]> {
  const { design, signal, onNote, untouched } = context;
  const { subject } = arm;
  const { given, givenOutside, files, home } = afterPrefix.left;
  if (listFileChanges(given, files).length + listFileChanges(givenOutside?.home ?? [], home ?? []).length === 0)
    return [];

  const trialRun = { ...context, task: null, subject };
  const checks = checksOn(design.measures, { arm, task: null }).filter(({ run }) => run !== null);
  const runChecks = async ({ left, streamBlob }: Trial): Promise<string[]> => {
    const outcomes: string[] = [];
    for (const check of checks) {
      const run = { check, left, streamBlob, input: emptyInput({ arm, task: null }) };
      const sandbox = await startWithoutAgent(trialRun, check.minutes);
      const execution = await withCombinedSignal([signal], (own) => executeCheck(sandbox, { ...run, signal: own }));
      const { result, value } = toOutcome(check, execution, []);
      // The required tests are not known yet, so any change in which tests pass counts.
      const passed = [...execution.tests].flatMap(([test, status]) => (status === "passed" ? test : []));
      outcomes.push(canonical([result, value ?? null, passed.sort()]));
    }
    return outcomes;
  };
  const key = sha256(
    canonical([
      subject.sandbox,
      subject.workspace,
      subject.remove ?? [],
      subject.install ?? null,
      subject.env ?? {},
      subject.setup ?? [],
      checks,
    ]),
  );
  const baseline = untouched.get(key) ?? withUntouched(trialRun, runChecks);
  untouched.set(key, baseline);
  const [before, after] = [await baseline, await runChecks(afterPrefix)];
  const settled = checks.filter((_, index) => before[index] !== after[index]).map(({ id }) => id);
  if (settled.length > 0) {
    onNote?.(
      `In arm ${arm.id}, the replayed steps alone change the outcome of ${settled.join(", ")}. The report will say so.`,
    );
  }
  return settled;
}

/** Throws if a replayed request contains a text, such as a timing, that matched the parent's but varies between runs. */
function assertRepeatable(design: Design, arm: Arm, start: Start, replayed: number): void {
  const steps = findPrefix(design, start)?.steps ?? [];
  for (let step = 1; step < replayed; step++) {
    const [text] = prefixToolResults({ steps }, step).flatMap(
      (result) => findUnrepeatableText(arm.subject.agent.name, result) ?? [],
    );
    if (text === undefined) continue;
    const why = `the tool result has ${JSON.stringify(text)}, which differs from run to run`;
    throw cannotStartError(
      arm,
      start,
      `the request of step ${step + 1} is the same as the parent's only by chance: ${why}`,
      step,
    );
  }
}

/** `replayed` is the number of steps that were replayed faithfully. */
function cannotStartError({ id, subject }: Arm, { run, step }: Start, detail: string, replayed: number): PInspectError {
  const { name } = subject.agent;
  const why = name === "bare" ? "" : `${name} builds its own requests, and PInspect does not rewrite them. `;
  const earlier = replayed > 0 ? `, or fork at step ${replayed - 1} or before` : "";
  return new PInspectError(
    "input",
    printable(
      `Arm ${id} cannot start from step ${step} of run ${run}: ${detail}.\n${why}Use the same settings as the parent run${earlier}.`,
    ),
  );
}
