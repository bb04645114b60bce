import { participantsOf } from "../format/design.ts";
import type { Work } from "../format/entries.ts";
import type { Event } from "../format/events.ts";
import type { Model } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { readingOf } from "../legacy/logs/readings.ts";
import { scaffoldOf } from "../referee/referee.ts";
import { tallySetting } from "../referee/tally.ts";
import type { LogState } from "./ledger.ts";
import type { StoredRecord } from "./types.ts";

/** The tallies that the ledger must hold for a log with these events. A judge's participant is its model's name. */
export function talliesOf(record: StoredRecord, { work, format }: LogState, events: Event[]): Tally[] {
  const { tally } = readingOf(format.number);
  if (work.kind === "judge") return [tally(events, work.judge, findJudgeModel(record, work)?.price ?? null)];
  const arm = work.kind === "attempt" ? record.runs.find(({ id }) => id === work.run)?.arm : undefined;
  return (arm ? participantsOf(arm) : []).map((one) => {
    const setting = tallySetting(one, scaffoldOf(record.design, one), record.design.measures.ignore);
    return tally(events, one.name, one.model.price, setting);
  });
}

/** The model whose work a judge's log holds. */
export function findJudgeModel({ locks }: StoredRecord, work: Work): Model | undefined {
  if (work.kind !== "judge") return undefined;
  const { judges = [] } = locks.find(({ fingerprint }) => fingerprint === work.lock)?.lock.resolved.measures ?? {};
  return judges.find(({ model }) => model.name === work.judge)?.model;
}
