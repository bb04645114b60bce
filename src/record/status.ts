import { groupBy } from "../base/values.ts";
import type { End } from "../format/events.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import type { Network } from "../format/sandbox.ts";
import type { Tally } from "../format/tally.ts";
import { deviationsIn } from "./ledger.ts";
import { inListingOrder } from "./listing.ts";
import type { StoredRecord } from "./record.ts";
import { type AnsweredBy, answeredByIn, countFlawedReplies, type Flaws } from "./replies.ts";
import { type RunState, totalSpent } from "./runs.ts";

export interface RunStatus {
  id: string;
  arm: string;
  /** Null without tasks. */
  task: string | null;
  levels: Record<string, string>;
  /** The fingerprint of the amendment that added it. Null for a run of the original lock. */
  addedBy: string | null;
  /** Null until the run has ended. */
  end: End | null;
  detail: string;
  /** The number of the subject's turns in the last closed attempt. */
  turns: number;
  attempts: number;
  /** How each attempt ended; null for one that is going on or was cut off by a crash. */
  history: (End | null)[];
  /** What each role did in the last attempt, the subject first. Empty until that attempt is closed. */
  tallies: Tally[];
}

export interface ArmStatus {
  id: string;
  levels: Record<string, string>;
  network: Network["mode"];
  runs: number;
  /** How many of its runs ended each way. */
  ends: Partial<Record<End, number>>;
  /** The subject's truncated replies, and its tool calls that could not be run. */
  flaws: Flaws;
}

export interface Status {
  format: number;
  name: string;
  fingerprint: string;
  /** Null while the record is open. */
  seal: string | null;
  scripted: boolean;
  deviations: string[];
  /** US dollars for all attempts and judges; null if a price or a token count is unknown. */
  cost: number | null;
  /** The part of the cost that is known, which is what counts against the budget. */
  knownCost: number;
  budget: number | null;
  /** The models and hosts that the replies name, for each locked model. */
  answeredBy: AnsweredBy[];
  arms: ArmStatus[];
  /** By arm, then by task, then by repeat. */
  runs: RunStatus[];
}

/** Runs and endings by arm. The ledger holds all of it, so no log is read. */
export function statusOf(record: StoredRecord): Status {
  const { design, ledger, fingerprint, scripted } = record;
  const listed = inListingOrder(design, record.runs);
  const byArm = groupBy(listed, ({ arm }) => arm.id);
  const arms = design.arms.map(({ id, levels, subject }) => {
    const runs = byArm.get(id) ?? [];
    const ends: ArmStatus["ends"] = {};
    for (const { end } of runs) if (end !== null) ends[end] = (ends[end] ?? 0) + 1;
    return { id, levels, network: subject.network.mode, runs: runs.length, ends, flaws: countFlawedReplies(runs) };
  });
  return {
    format: RESULT_FORMAT,
    name: design.name,
    fingerprint,
    seal: ledger.seal,
    scripted,
    deviations: deviationsIn(ledger),
    cost: totalCost([...ledger.logs.values()].flatMap(({ close }) => close?.tallies ?? [])),
    knownCost: totalSpent(ledger),
    budget: design.budget,
    answeredBy: answeredByIn(record),
    arms,
    runs: listed.map(runStatus),
  };
}

/** Null if any part is unknown. */
export function totalCost(tallies: Pick<Tally, "cost">[]): number | null {
  return tallies.some(({ cost }) => cost === null) ? null : tallies.reduce((sum, { cost }) => sum + (cost ?? 0), 0);
}

function runStatus({ id, arm, task, addedBy, end, attempts }: RunState): RunStatus {
  const last = attempts.at(-1);
  return {
    id,
    arm: arm.id,
    task: task?.id ?? null,
    levels: arm.levels,
    addedBy,
    end,
    detail: last?.stop?.detail ?? "",
    turns: last?.tallies[0]?.turns ?? 0,
    attempts: attempts.length,
    history: attempts.map(({ stop }) => stop?.end ?? null),
    tallies: last?.tallies ?? [],
  };
}
