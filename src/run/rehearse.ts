import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readExperiment } from "../experiment/read.ts";
import { lockedTurns, mayEnd } from "../format/conversation.ts";
import { type Arm, type Design, participantsOf } from "../format/design.ts";
import type { End } from "../format/events.ts";
import { writeLock } from "../format/lock.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { findPrefix } from "../format/start.ts";
import { type ResolveOptions, resolve } from "../lock/resolve.ts";
import { type CheckTrial, tryChecks } from "../lock/try-checks.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { type Told, toldOf } from "../record/told.ts";
import { verify } from "../verify/verify.ts";
import { executeLock } from "./execute.ts";
import type { RunWatch } from "./progress.ts";

export interface RehearseOptions extends ResolveOptions, RunWatch {
  /** Keep the rehearsal's record in this folder. */
  out?: string;
  jobs?: number;
}

export interface RehearsedArm {
  id: string;
  run: string;
  /** True if the run had the expected end. */
  ok: boolean;
  end: End | null;
  expected: End;
  detail: string;
  turns: number;
  /** What each role was told, starting with the subject. */
  told: Told[];
}

export interface Rehearsal {
  format: number;
  /** Every arm ended as expected, and the record verifies. */
  ok: boolean;
  scripted: true;
  arms: RehearsedArm[];
  checks: CheckTrial[];
  findings: { code: string; message: string }[];
  out: string | null;
}

/** Runs every arm once with its real agent and sandbox against the scripted model. Needs no key, and writes no lock. */
export async function rehearse(file: string, options: RehearseOptions = {}): Promise<Rehearsal> {
  const experiment = readExperiment(file);
  const { source, streamBlob } = experiment;
  const resolved = await resolve(experiment.plan(), experiment, options);
  const { design: whole, trials: checks } = await tryChecks(resolved, experiment, options);
  const design = shortenDesign(whole);
  const out = options.out ?? mkdtempSync(join(tmpdir(), "rehearsal-"));
  try {
    const lockBytes = writeLock({ source, resolved: design, amends: null });
    const request = { lockBytes, design, streamBlob, folder: null, out, rerunOf: null };
    await executeLock(request, { ...options, engine: undefined, scripted: true });
    options.signal?.throwIfAborted();
    const record = openRecord(out);
    const { findings } = await verify(out);
    const arms = record.runs.map((run) => summarizeArm(record, run));
    const ok = findings.length === 0 && arms.every((arm) => arm.ok);
    return { format: RESULT_FORMAT, ok, scripted: true, arms, checks, findings, out: options.out ?? null };
  } finally {
    if (options.out === undefined) rmSync(out, { recursive: true, force: true });
  }
}

/**
 * Keeps one run of each arm on the first task, with one attempt, no budget, and just enough turns to send every kind of
 * message.
 */
function shortenDesign(design: Design): Design {
  const markers = new Set(design.arms.map(({ subject }) => subject.ending.marker)).size;
  const arms = design.arms.map((arm) => {
    const { limits } = arm.subject;
    const replayed = (arm.start && findPrefix(design, arm.start)?.steps[arm.start.step]?.turn) ?? 0;
    const turns = Math.min(limits.turns, replayed + lockedTurns(arm.subject) + maxRounds(arm) + 1 + markers);
    return { ...arm, repeats: 1, subject: { ...arm.subject, limits: { ...limits, turns } } };
  });
  const tasks = design.tasks
    .slice(0, 1)
    .map(({ limits: { turns: _turns, ...limits }, ...task }) => ({ ...task, limits }));
  const firsts = design.runs.filter(({ task, repeat }) => repeat === 1 && task === (tasks[0]?.id ?? null));
  const runs = arms.flatMap(({ id }) => firsts.find(({ arm }) => arm === id) ?? []);
  const { looks: _looks, ...analysis } = design.analysis;
  return { ...design, arms, tasks, runs, analysis, budget: null, retry: { ...design.retry, attempts: 1 } };
}

function maxRounds({ partners }: Arm): number {
  return Math.max(0, ...partners.map(({ rounds }) => rounds));
}

/**
 * The script calls the end tool or says the marker from the second turn of a conversation. It does the same as a
 * partner.
 */
function expectedEnd({ subject: { ending, limits, messages }, partners }: Arm): End {
  const user = partners.find(mayEnd);
  if (user && user.rounds > 1) return "partner";
  if (ending.rule === "reply") return user ? "limit:turns" : "reply";
  const lastOpening = messages.findLastIndex(({ newConversation }) => newConversation) + 2;
  return ending.rule === "none" || limits.turns <= lastOpening ? "limit:turns" : ending.rule;
}

function summarizeArm(record: StoredRecord, { id, arm, end, attempts }: RunState): RehearsedArm {
  const expected = expectedEnd(arm);
  const last = attempts.at(-1);
  return {
    id: arm.id,
    run: id,
    ok: end === expected,
    end,
    expected,
    detail: last?.stop?.detail ?? "",
    turns: last?.tallies[0]?.turns ?? 0,
    told: last ? participantsOf(arm).map(({ name }) => toldOf(record, id, { role: name })) : [],
  };
}
