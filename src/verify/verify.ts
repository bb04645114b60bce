import { isHash } from "../base/hash.ts";
import type { Entry } from "../format/entries.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { lockedBlobs } from "../record/create.ts";
import { deviationsIn, entriesOf, type Ledger } from "../record/ledger.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { checkAmendments } from "./checks/amendments.ts";
import { checkBlobs, checkLineEnds, checkListing, listIgnoredFiles } from "./checks/files.ts";
import { checkGrading } from "./checks/grading.ts";
import { checkFormats, checkLedger, checkPublished, checkRuns, checkSealed, type Published } from "./checks/ledger.ts";
import { checkLogs, type LogTotals } from "./checks/logs.ts";
import { checkLooks } from "./checks/looks.ts";
import { checkParent, listParents } from "./checks/parent.ts";
import { checkTimestamps, readRoots } from "./checks/timestamps.ts";
import { listClaims } from "./claims.ts";
import { gatherEvidence } from "./evidence.ts";
import type { Claims, Evidence, Finding, Verification } from "./findings.ts";

export interface VerifyOptions extends Published {
  /** A file with the root certificates of the timestamp authorities that the reader trusts. */
  ca?: string;
  /** For a fork: the record that it starts from. */
  parent?: string;
}

/** Checks a record against its own evidence, offline, and lists every finding. */
export async function verify(path: string, options: VerifyOptions = {}): Promise<Verification> {
  const roots = options.ca === undefined ? null : readRoots(options.ca);
  const { evidence, findings: aboutLocks } = gatherEvidence(path);
  const { ledger, record } = evidence;
  const totals: LogTotals = { events: 0, requests: 0, blobs: collectLedgerBlobs(evidence) };
  const timestamps = await checkTimestamps(evidence, roots);
  const parent = options.parent === undefined ? null : await openVerifiedParent(options.parent);
  const findings = [
    ...checkLineEnds(evidence),
    ...aboutLocks,
    ...checkPublished(evidence, options),
    ...checkLedger(evidence),
    ...checkFormats(evidence),
    ...checkSealed(evidence),
    ...checkRuns(evidence),
    ...checkAmendments(evidence),
    ...timestamps.findings,
    ...(parent?.findings ?? []),
    ...(record && parent?.record ? checkParent(record, parent.record) : []),
    ...checkLogs(evidence, totals),
    ...checkGrading(evidence),
    ...checkLooks(evidence),
    ...checkBlobs(evidence, totals.blobs),
    ...checkListing(evidence),
  ];
  const runs = record?.runs ?? [];
  const facts: Omit<Verification, keyof Claims> = {
    format: RESULT_FORMAT,
    ok: findings.length === 0,
    state: ledger.seal === null ? "open" : "sealed",
    findings,
    fingerprint: record?.fingerprint ?? null,
    seal: ledger.seal,
    scripted: record?.scripted ?? false,
    stoppedAt: entriesOf(ledger, "look").find(({ stops }) => stops)?.after ?? null,
    checked: {
      runs: runs.length,
      ended: runs.filter(({ end }) => end !== null && end !== "not-needed").length,
      notNeeded: runs.filter(({ end }) => end === "not-needed").length,
      attempts: runs.flatMap(({ attempts }) => attempts).length,
      events: totals.events,
      requests: totals.requests,
      blobs: totals.blobs.size,
    },
    violations: runs.filter(({ end }) => end === "violation").map(({ id }) => id),
    deviations: deviationsIn(ledger),
    ignored: listIgnoredFiles(evidence.store),
    after: options.seal === undefined ? [] : entriesAfter(ledger, options.seal),
    rerunOf: ledger.header?.rerunOf ?? null,
    parents: listParents(record, parent?.record ?? null),
    amendments: (record?.allLocks ?? []).flatMap((held) => {
      const { fingerprint, lock } = held;
      const newRuns = runs.filter(({ addedBy }) => addedBy === fingerprint).length;
      return lock.amends
        ? { fingerprint, ...lock.amends, afterTheFact: record?.locks.includes(held) ?? true, newRuns }
        : [];
    }),
    timestamps: timestamps.stamps,
  };
  return { ...facts, ...listClaims(facts, options) };
}

async function openVerifiedParent(path: string): Promise<{ record: StoredRecord | null; findings: Finding[] }> {
  if ((await verify(path)).ok) return { record: openRecord(path), findings: [] };
  const message = `The parent ${path} does not verify. Verify it by itself to see why, and use an unchanged copy.`;
  return { record: null, findings: [{ code: "parent", message }] };
}

/** The blobs that the locks and the ledger's own entries refer to. */
function collectLedgerBlobs({ ledger, record }: Evidence): Set<string> {
  return new Set([
    ...(record?.allLocks ?? []).flatMap(({ lock }) => [...lockedBlobs(lock.resolved)]),
    ...entriesOf(ledger, "amend").map(({ lock }) => lock),
    ...entriesOf(ledger, "labels").map(({ blob }) => blob),
    ...entriesOf(ledger, "timestamp").map(({ token }) => token),
  ]);
}

function entriesAfter({ links }: Ledger, seal: string): string[] {
  const at = links.findIndex(({ hash }) => isHash(seal, hash));
  return at < 0 ? [] : links.slice(at + 1).flatMap(({ event }) => describeEntry(event));
}

function describeEntry(entry: Entry): string[] {
  switch (entry.type) {
    case "start": {
      const { work } = entry;
      if (work.kind === "attempt") return [`attempt ${work.attempt} of run ${work.run}`];
      return [`${work.kind} ${work.kind === "judge" ? work.judge : work.check} on run ${work.run}`];
    }
    case "answer":
      return [`check ${entry.check} on run ${entry.run}`];
    case "look":
      return [`the look after ${entry.after}`];
    case "amend":
      return [`amendment ${entry.lock}`];
    case "labels":
      return [`labels by ${entry.name}`];
    case "timestamp":
      return [`timestamp of the ${entry.of}`];
    default:
      return [];
  }
}
