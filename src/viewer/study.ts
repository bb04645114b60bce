import { type Arm, participantsOf } from "../format/design.ts";
import type { StoredRecord } from "../record/record.ts";
import { statusOf, totalCost } from "../record/status.ts";
import { talliesOf } from "../record/tallies.ts";
import { hasWriter } from "../record/writer-lock.ts";
import type { RoleInfo, Study } from "./resources.ts";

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
  const closed = new Map(record.runs.map(({ id, attempts }) => [id, attempts.flatMap(({ tallies }) => tallies)]));
  return {
    ...status,
    abandoned,
    question,
    hypothesis,
    scripted: status.scripted || [...open.values()].flat().some(({ scripted }) => scripted),
    arms: status.arms.map((arm) => ({ ...arm, cast: rolesByArm.get(arm.id) ?? [] })),
    runs: status.runs.map((run) => {
      const tallies = open.get(run.id);
      const all = [...(closed.get(run.id) ?? []), ...(tallies ?? [])];
      const knownCost = all.reduce((sum, tally) => sum + tally.knownCost, 0);
      const spent = run.attempts === 0 ? null : { cost: totalCost(all), knownCost };
      if (!tallies) return { ...run, spent };
      const history = run.history.map((end) => end ?? (abandoned ? "interrupted" : null));
      return { ...run, spent, history, tallies, turns: tallies[0]?.turns ?? 0 };
    }),
  };
}

function listRoles(arm: Arm): RoleInfo[] {
  return participantsOf(arm).map(({ name, agent, model }) => {
    return { name, agent: agent.version === null ? agent.name : `${agent.name} ${agent.version}`, model: model.id };
  });
}
