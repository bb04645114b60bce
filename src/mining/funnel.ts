// Keeps account of every commit that has been examined, and of which ones become tasks.
import { sha256 } from "../base/hash.ts";
import { type Candidate, type CandidateRules, type Rejection, toCandidate } from "./candidates.ts";
import { type Commit, type HistoryEntry, subjectOf } from "./history.ts";
import { type Behaviour, CANNOT_START, FAILS_WITH_FIX, ONLY_FLAKY } from "./reliability.ts";
import type { Environment } from "./setups/propose.ts";

export interface SkippedCommit extends Rejection {
  commit: string;
  subject: string;
}

export interface Selection {
  kept: { candidate: Candidate; environment: Environment; behaviour: Behaviour }[];
  skipped: SkippedCommit[];
  flaky: string[];
}

type Outcome = Rejection | Selection["kept"][number];

const UNFINISHED = { reason: "had not been tried when the search stopped" };

export class Funnel {
  readonly #history: Iterator<HistoryEntry, void>;
  readonly #rules: CandidateRules;
  /** From the newest commit to the oldest. */
  readonly #outcomes = new Map<Commit, Outcome>();
  readonly #fixes = new Set<string>();
  readonly #queue: Candidate[] = [];
  readonly #failed = new Map<Commit, Candidate>();

  constructor(history: Iterator<HistoryEntry, void>, rules: CandidateRules) {
    [this.#history, this.#rules] = [history, rules];
  }

  /** Finds the next commit that is worth a trial. */
  peek(): Candidate | undefined {
    while (this.#queue.length === 0) {
      const { value: entry } = this.#history.next();
      if (!entry) return undefined;
      const found = this.#unlessRepeated(toCandidate(entry, this.#rules));
      this.#outcomes.set(entry.commit, "reason" in found ? found : UNFINISHED);
      if (!("reason" in found)) this.#queue.push(found);
    }
    return this.#queue[0];
  }

  take(): Candidate | undefined {
    return this.peek() && this.#queue.shift();
  }

  report(candidate: Candidate, environment: Environment, result: Behaviour | Rejection): void {
    const { commit } = candidate;
    this.#outcomes.set(commit, "reason" in result ? result : { candidate, environment, behaviour: result });
    if ("reason" in result && [FAILS_WITH_FIX, CANNOT_START].includes(result.reason))
      this.#failed.set(commit, candidate);
  }

  get keptCount(): number {
    return this.select().kept.length;
  }

  /** The commits that did not work, since the oldest one that did. */
  get recentFailures(): Candidate[] {
    const entries = [...this.#outcomes];
    const recent = entries.slice(entries.findLastIndex(([, outcome]) => !("reason" in outcome)) + 1);
    return recent.flatMap(([commit]) => this.#failed.get(commit) ?? []);
  }

  retryRecentFailures(): void {
    const candidates = this.recentFailures;
    for (const { commit } of candidates) this.#failed.delete(commit);
    this.#queue.unshift(...candidates);
  }

  /** A test that was flaky on one task is trusted on none, which can cost another task its only evidence. */
  select(): Selection {
    const behaviours = [...this.#outcomes.values()].flatMap((outcome) =>
      "reason" in outcome ? [] : outcome.behaviour,
    );
    const flaky = new Set(behaviours.flatMap((one) => one.flaky));
    const hasReports = behaviours.some(({ hasReport }) => hasReport);
    const review = (outcome: Outcome): Outcome => {
      if ("reason" in outcome) return outcome;
      if (outcome.behaviour.hasReport !== hasReports) return { reason: "gave no JUnit report, unlike other commits" };
      return outcome.behaviour.fixed.every((name) => flaky.has(name)) ? { reason: ONLY_FLAKY } : outcome;
    };
    const selection: Selection = { kept: [], skipped: [], flaky: [...flaky].sort() };
    for (const [commit, found] of this.#outcomes) {
      const outcome = review(found);
      if ("reason" in outcome) selection.skipped.push({ commit: commit.id, subject: subjectOf(commit), ...outcome });
      else selection.kept.push(outcome);
    }
    return selection;
  }

  /** A fix that was copied to a second branch would count twice in the statistics. */
  #unlessRepeated(found: Candidate | Rejection): Candidate | Rejection {
    if ("reason" in found) return found;
    const changedLines = sha256(found.fix.toString("latin1").replace(/^(index |@@ | ).*\n/gm, ""));
    if (this.#fixes.has(changedLines)) return { reason: "makes the same change as a later commit" };
    this.#fixes.add(changedLines);
    return found;
  }
}
