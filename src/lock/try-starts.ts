// Replays each fork's prefix before the lock: its requests must be the parent's, and it may have settled a check.
import pLimit from "p-limit";
import { unrepeatableIn } from "../agents/agents.ts";
import { setupMinutes } from "../agents/given.ts";
import { startParticipant } from "../agents/participant.ts";
import { Repositories } from "../agents/repositories.ts";
import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { needsSandbox } from "../agents/tool-runner.ts";
import { PInspectError } from "../base/errors.ts";
import { changesOf, type StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { linked } from "../base/signals.ts";
import { count, printable } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import type { Arm, Design } from "../format/design.ts";
import { dated, type Stop, SUBJECT } from "../format/events.ts";
import { checksOn } from "../format/on-task.ts";
import { prefixOf, resultsOf, type Start } from "../format/start.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { openProviders } from "../gateway/providers.ts";
import { executeCheck, toOutcome } from "../grade/check.ts";
import { emptyInput } from "../judging/check-input.ts";
import { Referee, scaffoldOf } from "../referee/referee.ts";
import { textOf } from "../referee/sources.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { SCRIPTED_WORDS } from "../scripted/rehearsal.ts";
import { type Trial, type TrialRun, withLeft, withUntouched } from "./solution.ts";

interface Context extends Watch {
  design: Design;
  sandboxFactory: SandboxFactory;
  streamBlob: StreamBlob;
  repositories: Repositories;
  /** The outcomes of the checks on each distinct untouched workspace. */
  untouched: Map<string, Promise<string[]>>;
}

const AT_ONCE = 3;
const DEFAULT_MINUTES = 60;

/** The arms, each with the checks that its prefix settles. Throws an input error if one does not reach its fork point. */
export async function tryStarts(
  design: Design,
  given: Watch & Pick<Context, "sandboxFactory" | "streamBlob">,
): Promise<Arm[]> {
  const context = { ...given, design, repositories: new Repositories(given.streamBlob), untouched: new Map() };
  const failures: unknown[] = [];
  const arms = await pLimit(AT_ONCE).map(design.arms, async (arm, index) => {
    if (!arm.start || failures.length > 0) return arm;
    try {
      return { ...arm, start: { ...arm.start, settled: await tryStart(arm, arm.start, context) } };
    } catch (error) {
      failures[index] = error;
      return arm;
    }
  });
  if (failures.length > 0) throw failures.find(Boolean);
  return arms;
}

async function tryStart(arm: Arm, start: Start, context: Context): Promise<string[]> {
  const { design, sandboxFactory, signal, onNote, untouched } = context;
  const { subject } = arm;
  const checks = checksOn(design.measures, { arm, task: null }).filter(({ run }) => run !== null);
  const startPlain = (minutes: number): Promise<Sandbox> =>
    sandboxFactory.start({ sandbox: subject.sandbox, agent: null }, { signal, minutes });
  const outcomesOf = async ({ left, streamBlob }: Trial): Promise<string[]> => {
    const outcomes: string[] = [];
    for (const check of checks) {
      const run = { check, left, streamBlob, input: emptyInput({ arm, task: null }) };
      const sandbox = await startPlain(check.minutes);
      const execution = await linked([signal], (own) => executeCheck(sandbox, { ...run, signal: own }));
      const { result, value } = toOutcome(check, execution, []);
      // The required tests are not known yet, so any change in which tests pass counts.
      const passed = [...execution.tests].flatMap(([test, status]) => (status === "passed" ? test : []));
      outcomes.push(canonical([result, value ?? null, passed.sort()]));
    }
    return outcomes;
  };
  const plain: TrialRun = { ...context, task: null, subject, start: startPlain };
  const withAgent = { ...plain, start: (minutes: number) => sandboxFactory.start(subject, { signal, minutes }) };
  const replay = (sandbox: Sandbox): Promise<{ differences: number }> => replayIn(sandbox, arm, start, context);

  return withLeft(withAgent, subject.limits.minutes ?? DEFAULT_MINUTES, replay, async (trial) => {
    const { left, differences } = trial;
    if (differences > 0) {
      onNote?.(
        `In arm ${arm.id}, ${count(differences, "call")} of the prefix gave another result than in the parent. The model is sent the parent's.`,
      );
    }
    const changes = [
      ...changesOf(left.given, left.files),
      ...changesOf(left.givenOutside?.home ?? [], left.home ?? []),
    ];
    if (start.step === 0 || changes.length === 0) return [];
    const key = sha256(canonical([subject.sandbox, subject.workspace, subject.setup ?? [], checks]));
    const known = untouched.get(key) ?? withUntouched(plain, outcomesOf);
    untouched.set(key, known);
    const [before, after] = [await known, await outcomesOf(trial)];
    const settled = checks.filter((_, at) => before[at] !== after[at]).map(({ id }) => id);
    if (settled.length > 0) {
      onNote?.(
        `In arm ${arm.id}, the prefix alone changes the outcome of ${settled.join(", ")}. The report will say so.`,
      );
    }
    return settled;
  });
}

/** Runs the arm, offline, until its first live call is due. That call is not sent. */
async function replayIn(sandbox: Sandbox, arm: Arm, start: Start, context: Context): Promise<{ differences: number }> {
  const { design, sandboxFactory, streamBlob } = context;
  const { subject } = arm;
  const referee = new Referee(design, arm);
  const over = new AbortController();
  const minutes = subject.limits.minutes ?? DEFAULT_MINUTES;
  const emit: Recorder["emit"] = (event, request) => {
    if (over.signal.aborted) return;
    referee.see(dated(event), request);
    if (referee.stop || referee.replay?.isLive) over.abort();
  };
  const stop = (why: Stop): void => emit({ type: "stop", ...why });
  // A program's side calls, such as for a title, are not replayed.
  const script = (): string => SCRIPTED_WORDS;
  const providers = await openProviders({ models: [], retry: design.retry, script, env: {}, folder: null });
  const timer = setTimeout(() => stop({ end: "limit:minutes", detail: "" }), minutes * 60_000);
  let toolSandbox: Sandbox | null = null;
  try {
    const asked = { signal: context.signal, minutes: minutes + setupMinutes(subject) };
    if (needsSandbox(subject)) toolSandbox = await sandboxFactory.start({ ...subject, agent: null }, asked);
    await linked([context.signal, over.signal], async (signal) => {
      const { agent, drain } = await startParticipant({
        participant: { ...subject, network: { mode: "offline", allow: [] } },
        sandbox,
        toolSandbox,
        toolCalls: referee.toolCallsOf(SUBJECT),
        hooks: {
          recorder: { participant: SUBJECT, signal, emit },
          policy: { rule: (screening, headers) => referee.rule(SUBJECT, screening, headers) },
          replay: referee.replay,
        },
        upstream: providers.upstream(subject.model),
        barred: [],
        streamBlob,
      });
      let conversation = 1;
      for (let action = referee.nextAction(); action && !signal.aborted; action = referee.nextAction()) {
        if (action.type === "relay") stop({ end: "error", detail: `the partner ${action.to} is due to speak` });
        else if (action.type !== "turn") emit(action);
        if (action.type !== "turn") continue;
        if (action.conversation > conversation) await agent.newConversation(scaffoldOf(design, subject).sessions ?? []);
        conversation = action.conversation;
        emit(action);
        const outcome = await agent.turn(textOf(action.message), signal);
        emit({ type: "rest", participant: SUBJECT, ...outcome, seconds: 0 });
      }
      await drain();
    });
  } finally {
    clearTimeout(timer);
    await Promise.all([toolSandbox?.close(), providers.close()]);
  }
  context.signal?.throwIfAborted();
  const done = referee.replay?.step ?? 0;
  refuseChance(design, arm, start, done);
  if (referee.stop) throw refusal(arm, start, referee.stop.detail, done);
  return { differences: referee.tallies[0]?.replayed?.differences ?? 0 };
}

/** Throws if one of the `done` requests matched the parent's in a text that the runs will not repeat. */
function refuseChance(design: Design, arm: Arm, start: Start, done: number): void {
  const steps = prefixOf(design, start)?.steps ?? [];
  for (let step = 1; step < done; step++) {
    const [text] = resultsOf({ steps }, step).flatMap((result) => unrepeatableIn(arm.subject.agent.name, result) ?? []);
    if (text === undefined) continue;
    const why = `the tool result has ${JSON.stringify(text)}, which differs from run to run`;
    throw refusal(arm, start, `the request of step ${step + 1} is the parent's only by chance: ${why}`, step);
  }
}

/** `done` steps were replayed faithfully. */
function refusal({ id, subject }: Arm, { run, step }: Start, detail: string, done: number): PInspectError {
  const { name } = subject.agent;
  const why = name === "bare" ? "" : `${name} builds its own requests, and none is rewritten. `;
  const earlier = done > 0 ? `, or fork at step ${done - 1} or before` : "";
  return new PInspectError(
    "input",
    printable(
      `Arm ${id} cannot start from step ${step} of run ${run}: ${detail}.\n${why}Give it the parent's settings${earlier}.`,
    ),
  );
}
