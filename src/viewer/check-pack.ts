// Verifies a pack, and compares what an HTML report holds with what the pack gives. The report runs this in a worker.

import { messageOf, PInspectError, refuse } from "../base/errors.ts";
import { isZip } from "../base/unzip.ts";
import { LEDGER_FILE } from "../record/layout.ts";
import { entriesOf, readLedger } from "../record/ledger.ts";
import { openRecord, recordOf, type StoredRecord } from "../record/record.ts";
import { openZipStore } from "../record/zip-store.ts";
import { buildReport } from "../report/report.ts";
import type { Report } from "../report/types.ts";
import type { Verification } from "../verify/findings.ts";
import { verify } from "../verify/verify.ts";
import { readAllResources } from "./catalogue.ts";
import { serialise } from "./reader.ts";
import type { VerificationResult } from "./resources.ts";
import { listValueDifferences, type ValueDifference } from "./value-differences.ts";

/** The number of differences that are described. The others are only counted. */
const MAX_LISTED_DIFFERENCES = 20;
const NO_SIGNATURES =
  'The record has timestamps, and the browser cannot check signatures on a page at this address. Save the page and open the saved file, or use "pinspect verify".';

/** Says which state of which record a page was written from. */
export interface RecordHistory {
  fingerprint: string;
  /** The hash of the ledger's last entry. */
  head: string;
  seals: string[];
}

export interface PageContent {
  /** Null if the page was written from an altered record, and so has no results. */
  history: RecordHistory | null;
  /** Returns a resource as the pages would get it, or undefined if they cannot load it. */
  load(key: string): Promise<unknown>;
}

/** How a pack that verifies relates to the page. Only the first four come from comparing the page's content. */
export type PackRelation =
  | "same"
  /** The page is true of an earlier seal of the pack, and the report is still the same. */
  | "later"
  /** The page is true of an earlier seal of the pack, but the report has changed since. */
  | "later-changed"
  | "differs"
  | "earlier"
  | "page-unsealed"
  | "page-empty"
  | "other-record"
  | "other-study";

interface Comparison {
  relation: PackRelation;
  differences: ValueDifference[];
  differenceCount: number;
}

/** `report` is the pack's own, in its last state. */
export type PackCheck =
  | { relation: "unchecked"; reason: string }
  | { relation: "unverified"; verification: Verification }
  | (Comparison & { verification: Verification; report: Report });

export function describeHistory({ fingerprint, ledger: { links } }: StoredRecord): RecordHistory {
  const seals = links.filter(({ event }) => event.type === "seal").map(({ hash }) => hash);
  return { fingerprint, head: links.at(-1)?.hash ?? "", seals };
}

export async function checkPack(
  path: string,
  page: PageContent,
  onProgress: (sentence: string) => void,
): Promise<PackCheck> {
  try {
    onProgress("Verifying the record…");
    assertIsPack(path);
    const verification = await verify(path);
    if (!crypto.subtle && verification.findings.some(({ code }) => code === "timestamp")) refuse(NO_SIGNATURES);
    if (!verification.ok) return { relation: "unverified", verification: asShown(verification) };
    onProgress("The record verifies. Computing its results and transcripts again…");
    const record = openRecord(path);
    const report = buildReport(record);
    const comparison = await comparePage(page, record, verification, report);
    return { ...comparison, verification: asShown(verification), report: asShown(report) };
  } catch (error) {
    const cause = error instanceof PInspectError ? "" : "The check failed: ";
    return { relation: "unchecked", reason: asShown(cause + messageOf(error)) };
  }
}

function assertIsPack(path: string): void {
  const remedy = 'Choose the zip file that "pinspect pack" wrote, without unzipping it.';
  if (!isZip(path)) refuse(`${path} is not a pack, because it is not a zip file. ${remedy}`);
  if (openZipStore(path) === null) refuse(`${path} is not a pack, because it holds no record. ${remedy}`);
}

async function comparePage(
  page: PageContent,
  record: StoredRecord,
  verification: Verification,
  report: Report,
): Promise<Comparison> {
  const comparison: Comparison = { relation: "same", differences: [], differenceCount: 0 };
  if ((await page.load("study")) === undefined) return { ...comparison, relation: "page-empty" };
  const history = await readClaimedHistory(page);
  const { head } = history;
  if (!describeHistory(record).seals.includes(head)) {
    return { ...comparison, relation: explainOtherHead(history, record) };
  }
  const isLastState = head === verification.seal;
  const source = isLastState ? record : recordAtSeal(record, head);
  for await (const [key, shown, expected] of pairResources(page, source, isLastState ? verification : null)) {
    for (const difference of listValueDifferences(shown, expected, key)) {
      if (++comparison.differenceCount > MAX_LISTED_DIFFERENCES) continue;
      comparison.differences.push(asShown(difference));
    }
  }
  if (comparison.differenceCount > 0) return { ...comparison, relation: "differs" };
  if (isLastState) return comparison;
  const [change] = listValueDifferences({ ...buildReport(source), seal: report.seal }, report, "");
  return { ...comparison, relation: change ? "later-changed" : "later" };
}

/** The fingerprint and the seal that the page shows count for more than its history, which no reader sees. */
async function readClaimedHistory(page: PageContent): Promise<RecordHistory> {
  const { fingerprint = "", head = "", seals = [] } = page.history ?? {};
  const shown = await loadVerification(page);
  return { fingerprint: shown?.fingerprint ?? fingerprint, head: shown?.seal ?? head, seals };
}

async function loadVerification(page: PageContent): Promise<Verification | null | undefined> {
  return ((await page.load("verification")) as VerificationResult | undefined)?.verification;
}

/** The page's head is none of the record's seals. */
function explainOtherHead({ fingerprint, head, seals }: RecordHistory, record: StoredRecord): PackRelation {
  if (fingerprint !== record.fingerprint) return "other-study";
  if (record.ledger.links.some(({ hash }) => hash === head)) return "page-unsealed";
  return seals.some((seal) => seal === record.ledger.seal) ? "earlier" : "other-record";
}

/** Returns the record as it was at an earlier seal. Nothing that a seal covers changes afterwards. */
function recordAtSeal({ store, allLocks: [original, ...amendments] }: StoredRecord, seal: string): StoredRecord {
  const bytes = store.read(LEDGER_FILE) ?? Buffer.alloc(0);
  const ledger = readLedger(bytes.subarray(0, bytes.indexOf("\n", bytes.indexOf(`\n{"hash":"${seal}"`) + 1) + 1));
  return recordOf(store, ledger, [original, ...amendments.slice(0, entriesOf(ledger, "amend").length)]);
}

/** Yields each resource's key, the page's value and the record's value. An earlier state has no `verification`. */
async function* pairResources(
  page: PageContent,
  record: StoredRecord,
  verification: Verification | null,
): AsyncGenerator<[key: string, shown: unknown, expected: unknown]> {
  for await (const { key, json } of readAllResources(record)) yield [key, await page.load(key), JSON.parse(json)];
  const shown = await loadVerification(page);
  // The page then says that it is not verified, and claims nothing.
  if (shown === null) return;
  // A pack leaves out the ignored files of its folder.
  const known = verification
    ? { ...asShown(verification), ignored: shown?.ignored }
    : { ...shown, fingerprint: record.fingerprint, seal: record.ledger.seal, scripted: record.scripted };
  yield ["verification", shown, known];
}

/** Escapes the characters that could hide or reorder text, as for every resource. */
function asShown<T>(value: T): T {
  return JSON.parse(serialise("verification", value));
}
