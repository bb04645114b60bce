// Spends a study's budget on whole runs. The oldest run has the first claim on it, and a younger run starts or goes on
// only while the budget is likely to cover it too.
import { sum } from "../base/values.ts";
import { countsInRates } from "../format/ends.ts";
import type { Tally } from "../format/tally.ts";

/** An attempt that is under way, or about to start. */
export interface Spender {
  arm: string;
  /** Empty if the attempt has not started. */
  tallies: Tally[];
}

interface EarlierRun {
  arm: { id: string };
  end: Parameters<typeof countsInRates>[0];
  attempts: { tallies: Tally[] }[];
}

/** A run is expected to cost as much as this share of its arm's finished runs stayed within. */
const LIKELY_SHARE = 0.75;
/** Before any run of its arm has ended, a run is assumed to cost this many times what one has spent so far. */
const UNKNOWN_FACTOR = 10;
/** A run that has already cost more than every finished one is assumed to cost this many times as much. */
const OVERRUN_FACTOR = 2;
/** Sums of prices are not exact. */
const ROUNDING = 1e-9;

export class RunCosts {
  /** The costs of each arm's finished runs in US dollars, in ascending order. */
  readonly #finished = new Map<string, number[]>();
  /** For each arm, the most that an attempt of an earlier command spent without finishing. */
  readonly #spentInVain = new Map<string, number>();

  constructor(runs: EarlierRun[]) {
    for (const { arm, end, attempts } of runs) {
      for (const { tallies } of end === null ? attempts : []) {
        this.#spentInVain.set(arm.id, Math.max(this.#spentInVain.get(arm.id) ?? 0, totalCost(tallies)));
      }
      if (countsInRates(end)) this.noteFinished({ arm: arm.id, tallies: attempts.at(-1)?.tallies ?? [] });
    }
  }

  noteFinished({ arm, tallies }: Spender): void {
    const costs = this.#finished.get(arm) ?? [];
    const cost = totalCost(tallies);
    costs.splice(costs.findLastIndex((other) => other <= cost) + 1, 0, cost);
    this.#finished.set(arm, costs);
  }

  /**
   * Whether `dollars` are likely to finish the first `count` of the attempts, which are given from the oldest to the
   * youngest. The others only add to what is known about costs.
   */
  covers(dollars: number, attempts: Spender[], count = attempts.length): boolean {
    const answered = attempts.filter(({ tallies }) => tallies.some(hasReply));
    const mostSpent = new Map<string, number>();
    for (const { arm, tallies } of answered) mostSpent.set(arm, Math.max(mostSpent.get(arm) ?? 0, totalCost(tallies)));
    const asked = attempts.slice(0, count);
    const isHopeless = ({ arm, tallies }: Spender): boolean =>
      tallies.length === 0 && !this.#finished.has(arm) && dollars < (this.#spentInVain.get(arm) ?? 0);
    if (asked.some(isHopeless)) return false;
    if (this.#finished.size === 0 && answered.length === 0) return count === 1;
    // Arms can differ a hundredfold in cost, so one run of each must show its prices before a second one starts.
    const unpriced = asked.map(({ arm }) => arm).filter((arm) => !this.#finished.has(arm) && !mostSpent.has(arm));
    if (new Set(unpriced).size < unpriced.length) return false;
    const guess = Math.max(0, ...mostSpent.values());
    return sum(asked.map((one) => this.#stillNeeded(one, mostSpent.get(one.arm) ?? guess))) <= dollars + ROUNDING;
  }

  #stillNeeded({ arm, tallies }: Spender, mostSpent: number): number {
    const spent = totalCost(tallies);
    const own = this.#finished.get(arm);
    if (own) return (likelyCost(own, spent) ?? OVERRUN_FACTOR * spent) - spent;
    const others = [...this.#finished.values()].flatMap((costs) => likelyCost(costs, 0) ?? []);
    return Math.max(sum(others) / Math.max(others.length, 1), UNKNOWN_FACTOR * mostSpent) - spent;
  }
}

export function totalCost(tallies: Tally[]): number {
  return sum(tallies.map(({ knownCost }) => knownCost));
}

function hasReply({ tokens, uncounted }: Tally): boolean {
  return tokens.input + tokens.output + uncounted > 0;
}

/** The likely cost of a run that has spent `spent`, from the finished runs that cost at least as much. */
function likelyCost(sorted: number[], spent: number): number | undefined {
  const first = sorted.findIndex((cost) => cost >= spent);
  return first === -1 ? undefined : sorted[first + Math.ceil(LIKELY_SHARE * (sorted.length - first)) - 1];
}
