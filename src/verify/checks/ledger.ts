// The checks that need only the ledger and the lock.
import { isHash, isWholeHash } from "../../base/hash.ts";
import { count } from "../../base/text.ts";
import { endOf } from "../../format/ends.ts";
import { LEDGER_FILE } from "../../record/layout.ts";
import type { Evidence, Findings } from "../findings.ts";

/** Checks that no ledger entry was changed, moved, removed or inserted. */
export function* checkLedger({ ledger }: Evidence): Findings {
  for (const fault of ledger.faults) yield { code: "ledger", message: `In ${LEDGER_FILE}, ${fault}.` };
}

/** Checks that format numbers never decrease, so that no part of a record can claim an older format's looser rules. */
export function* checkFormats({ ledger, record }: Evidence): Findings {
  const locks = new Map(record?.allLocks.map(({ fingerprint, lock }) => [fingerprint, lock.format]));
  let minFormat = record?.allLocks[0].lock.format ?? 0;
  for (const { event, line } of ledger.links) {
    const format = event.type === "amend" ? locks.get(event.lock) : "format" in event ? event.format : undefined;
    if (format === undefined) continue;
    if (format < minFormat) {
      yield {
        code: "ledger",
        message: `In ${LEDGER_FILE}, line ${line} has format ${format} after format ${minFormat}.`,
      };
    }
    minFormat = Math.max(minFormat, format);
  }
}

const RESUME = 'If a command crashed, "pinspect run" resumes the record and seals it.';

/** Checks that nothing follows the ledger's last whole line. */
export function* checkLedgerEnd({ ledger }: Evidence): Findings {
  if (ledger.tail.length === 0) return;
  const size = count(ledger.tail.length, "byte");
  yield {
    code: "torn",
    message: `${LEDGER_FILE} ends in an unfinished line of ${size}, probably because of a crash. ${RESUME}`,
  };
}

/** Checks that the ledger ends with a seal. */
export function* checkSealed(evidence: Evidence): Findings {
  yield* checkLedgerEnd(evidence);
  if (evidence.ledger.seal === null) {
    yield {
      code: "open",
      message: `The record is open: it does not end with a seal, or is still being written. ${RESUME}`,
    };
  }
}

/** Checks that the record uses the published lock and still contains the published seal. */
export function* checkPublished({ ledger, record }: Evidence, { fingerprint, seal }: Published): Findings {
  if (fingerprint !== undefined && !(record && isHash(fingerprint, record.fingerprint))) {
    const own = record?.fingerprint ?? "unreadable";
    yield {
      code: "fingerprint",
      message:
        describeMalformedHash(fingerprint) ??
        `The record uses a different lock: its fingerprint is ${own}, not ${fingerprint}.`,
    };
  }
  if (seal !== undefined && !ledger.links.some(({ hash, event }) => event.type === "seal" && isHash(seal, hash))) {
    yield {
      code: "seal",
      message:
        describeMalformedHash(seal) ??
        `The ledger has no seal ${seal}: this is another record, or one that was rewritten or rolled back.`,
    };
  }
}

/** A mistyped hash is the user's error, so the message must not blame the record. */
function describeMalformedHash(given: string): string | null {
  return isWholeHash(given) ? null : `"${given}" is not a complete hash. Give all 64 digits.`;
}

export interface Published {
  /** The fingerprint that was published before the runs. */
  fingerprint?: string;
  /** A seal that was published. Any seal in the ledger is accepted, and what came after it is listed. */
  seal?: string;
}

/** Checks that every attempt belongs to a planned run and is allowed by the locked retry rule. */
export function* checkRuns({ ledger, record }: Evidence): Findings {
  if (!record) return;
  const planned = new Set(record.runs.map(({ id }) => id));
  for (const { work, path } of ledger.logs.values()) {
    if (!planned.has(work.run))
      yield { code: "run", message: `${path} belongs to run ${work.run}, which the lock does not plan.` };
  }
  if (planned.size !== record.design.runs.length) {
    yield { code: "lock", message: "The lock plans a run twice, or in an arm that it does not have." };
  }
  for (const { id, attempts } of record.runs) {
    const stops = attempts.map(({ stop }) => stop);
    for (const [index, { number }] of attempts.entries()) {
      const ended = endOf(stops.slice(0, index), record.design.retry);
      if (number !== index + 1) {
        yield { code: "run", message: `Run ${id} has attempt ${number} where attempt ${index + 1} was expected.` };
      } else if (ended !== null || stops[index - 1] === null) {
        const state = ended ? `had ended (${ended})` : "was still running";
        yield { code: "run", message: `Run ${id} got attempt ${number} although it ${state}.` };
      }
    }
  }
}
