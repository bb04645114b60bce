// Where each planned run stands.
import type { Arm, Design, Retry } from "../experiment/design.ts";
import type { Tally } from "./entries.ts";
import type { End, Stop } from "./events.ts";
import type { Ledger, LogState } from "./ledger.ts";

export interface AttemptState {
  number: number;
  log: LogState;
  /** Null while the attempt is going on, and after a crash until the record is resumed. */
  stop: Stop | null;
  /** The subject's first; empty until the attempt is closed. */
  tallies: Tally[];
}

export interface RunState {
  id: string;
  arm: Arm;
  repeat: number;
  attempts: AttemptState[];
  /** Null until the run has ended, which it has not while the lock allows it another attempt. */
  end: End | null;
}

/** The end of a run whose attempts stopped like this, or null if it gets another. */
export function endOf(stops: (Stop | null)[], retry: Retry): End | null {
  const end = stops.at(-1)?.end ?? null;
  if (end !== "error" && end !== "interrupted") return end;
  // A wrong key is not the run's fault, so it counts with the interruptions.
  const errors = stops.filter((stop) => stop?.end === "error" && !stop.setup).length;
  return errors >= retry.attempts || stops.length - errors > retry.interruptions ? end : null;
}

/** Whether a run that ended like this counts in rates. */
export function counts(end: End | null): boolean {
  return end !== null && end !== "violation" && end !== "error" && end !== "interrupted";
}

/** In the locked order. */
export function runsOf(design: Design, ledger: Ledger): RunState[] {
  const attempts = new Map<string, AttemptState[]>(design.runs.map(({ id }) => [id, []]));
  for (const log of ledger.logs.values()) {
    if (log.work.kind !== "attempt") continue;
    const state = { number: log.work.attempt, log, stop: log.close?.stop ?? null, tallies: log.close?.tallies ?? [] };
    attempts.get(log.work.run)?.push(state);
  }
  const arms = new Map(design.arms.map((arm) => [arm.id, arm]));
  return design.runs.flatMap(({ id, arm: armId, repeat }) => {
    const arm = arms.get(armId);
    const own = attempts.get(id) ?? [];
    const stops = own.map(({ stop }) => stop);
    return arm ? [{ id, arm, repeat, attempts: own, end: endOf(stops, design.retry) }] : [];
  });
}

/** US dollars spent in every closed log, grading included, where the cost is known. */
export function spentIn(ledger: Ledger): number {
  const tallies = [...ledger.logs.values()].flatMap(({ close }) => close?.tallies ?? []);
  return tallies.reduce((sum, { cost }) => sum + (cost ?? 0), 0);
}
