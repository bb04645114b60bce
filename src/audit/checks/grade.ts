// Checks the log of a judge or of a check.
import type { Event } from "../../record/events.ts";
import type { LogState } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { Findings } from "../findings.ts";
import { CallChecker, nameOf } from "./calls.ts";

export function* checkGrade(record: StoredRecord, { work }: LogState, events: Event[]): Findings {
  if (work.kind !== "judge") return;
  const lock = record.locks.find(({ fingerprint }) => fingerprint === work.lock)?.lock;
  const judge = lock?.resolved.measures.judges.find(({ model }) => model.name === work.judge);
  if (!judge) {
    yield { code: "grade", message: `${work.judge} is not a judge of any lock in the record` };
    return;
  }
  const calls = new CallChecker(events);
  for (const event of events) {
    if (event.type === "reply") yield* calls.reply(event, judge.model);
    if (event.type !== "request") continue;
    const refusal = (yield* calls.request(event, judge.model, false))?.refusal;
    if (refusal && event.verdict === "forwarded") yield { code: "request", message: `${nameOf(event)}: ${refusal}` };
  }
}
