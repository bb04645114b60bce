import { type Arm, participantsOf } from "../format/design.ts";
import type { Tally } from "../format/tally.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { TALLIES } from "../measures/tallies.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { statusOf, totalCost } from "../record/status.ts";
import { talliesOf } from "../record/tallies.ts";
import { hasWriter } from "../record/writer-lock.ts";
import type { RoleInfo, Study, StudyRun } from "./resources.ts";

/** Returns the record's status, including the progress of running attempts. */
export function describeStudy(record: StoredRecord): Study {
  const { question, hypothesis } = record.design;
  const status = statusOf(record);
  const open = new Map(
    [...record.ledger.logs.values()]
      .filter(({ work, close }) => work.kind === "attempt" && close === null)
      .map((log) => [log.work.run, talliesOf(record, log, record.readLog(log))]),
  );
  const rolesByArm = new Map(record.design.arms.map((arm) => [arm.id, listRoles(arm)]));
  const abandoned = status.seal === null && !hasWriter(record.store.path);
  const states = new Map(record.runs.map((run) => [run.id, run]));
  const gradable = gradableRuns(record);
  return {
    ...status,
    abandoned,
    question,
    hypothesis,
    locks: record.locks.map(({ fingerprint }) => fingerprint),
    scripted: status.scripted || [...open.values()].flat().some(({ scripted }) => scripted),
    arms: status.arms.map((arm) => ({ ...arm, cast: rolesByArm.get(arm.id) ?? [] })),
    runs: status.runs.map((run) => {
      const tallies = open.get(run.id);
      const state = states.get(run.id);
      const all = [...(state?.attempts.flatMap(({ tallies }) => tallies) ?? []), ...(tallies ?? [])];
      const knownCost = all.reduce((sum, tally) => sum + tally.knownCost, 0);
      const counts = {
        spent: run.attempts === 0 ? null : { cost: totalCost(all), knownCost },
        figures: state ? readFigures(state, tallies ?? run.tallies) : {},
        gradings: countGradings(gradable.get(run.id)),
      };
      if (!tallies) return { ...run, ...counts };
      const history = run.history.map((end) => end ?? (abandoned ? "interrupted" : null));
      return { ...run, ...counts, history, tallies, turns: tallies[0]?.turns ?? 0 };
    }),
  };
}

/** `tallies` are those of the last attempt, which may still be running. */
function readFigures(run: RunState, tallies: Tally[]): StudyRun["figures"] {
  const last = run.attempts.at(-1);
  if (!last || tallies.length === 0) return {};
  const counted = { ...run, attempts: run.attempts.with(-1, { ...last, tallies }) };
  return Object.fromEntries(TALLIES.map((measure) => [measure.id, measure.result(counted).value]));
}

function countGradings(run: GradableRun | undefined): number {
  return run ? run.logs.filter(({ close }) => close !== null).length + run.answers.length : 0;
}

function listRoles(arm: Arm): RoleInfo[] {
  return participantsOf(arm).map(({ name, agent, model }) => {
    return { name, agent: agent.version === null ? agent.name : `${agent.name} ${agent.version}`, model: model.id };
  });
}
