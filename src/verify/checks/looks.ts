// Checks each look: that the lock plans it, that it came at its time, and that its decision follows from the grades.
import { nextLook, testLook } from "../../analysis/looks.ts";
import { messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { EntryOf } from "../../format/entries.ts";
import { lookUnit, runsAfter } from "../../format/looks.ts";
import type { Ledger } from "../../record/ledger.ts";
import { recordOf, type StoredRecord } from "../../record/record.ts";
import type { Evidence, Findings } from "../findings.ts";

export function* checkLooks({ ledger, record }: Evidence): Findings {
  if (!record) return;
  for (const [index, { event }] of ledger.links.entries()) {
    if (event.type !== "look") continue;
    const before = recordOf(record.store, ledgerBefore(ledger, index), [record.allLocks[0]]);
    const fault = findFault(event, before) ?? findLaterRun(event, record);
    const name = `The look after ${count(event.after, lookUnit(record.design.analysis))}`;
    if (fault) yield { code: "look", message: `${name} ${fault}.` };
  }
}

function findFault({ after, stops }: EntryOf<"look">, before: StoredRecord): string | null {
  if (nextLook(before) !== after) return "is not the locked look that was due at that point";
  try {
    const outcome = testLook(before, after);
    if (outcome === "unfinished") return "was taken before its runs had ended and were graded";
    if (stops === (outcome === "stop")) return null;
    return stops
      ? "stopped the study, but the locked test gives no clear answer there"
      : "let the study go on, but the locked test gives a clear answer there";
  } catch (error) {
    return `cannot be checked: ${messageOf(error).replace(/\.$/, "")}`;
  }
}

function findLaterRun({ after, stops }: EntryOf<"look">, { allLocks, runs }: StoredRecord): string | null {
  const later = runsAfter(allLocks[0].lock.resolved, after);
  const started = stops && runs.find(({ id, attempts }) => later.has(id) && attempts.length > 0);
  return started ? `stopped the study, but run ${started.id} was started afterwards` : null;
}

/** The ledger as it was before the entry at `index`. A grade that was added later has no part in the look. */
function ledgerBefore(ledger: Ledger, index: number): Ledger {
  const links = ledger.links.slice(0, index);
  const paths = (type: "start" | "close"): Set<string> =>
    new Set(links.flatMap(({ event }) => (event.type === type && "log" in event ? event.log : [])));
  const [started, closed] = [paths("start"), paths("close")];
  const logs = [...ledger.logs.values()]
    .filter(({ path }) => started.has(path))
    .map((log) => ({ ...log, close: closed.has(log.path) ? log.close : null }));
  return { ...ledger, links, logs: new Map(logs.map((log) => [log.path, log])), seal: null };
}
