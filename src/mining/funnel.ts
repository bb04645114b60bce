// Keeps account of every commit that has been examined, and of which ones become tasks.
import { sha256 } from "../base/hash.ts";
import { type Candidate, type Rejection, toCandidate } from "./candidates.ts";
import { type Commit, type HistoryEntry, subjectOf } from "./history.ts";
import { type Behaviour, CANNOT_START, FAILS_WITH_FIX, ONLY_FLAKY } from "./reliability.ts";
import type { Study } from "./study.ts";

/** After this many commits in a row do not work, the older ones are unlikely to suit today's dependencies. */
const MAX_FAILURES_IN_A_ROW = 8;

export interface SkippedCommit extends Rejection {
  commit: string;
  subject: string;
}

export interface Selection {
  kept: { candidate: Candidate; behaviour: Behaviour }[];
  skipped: SkippedCommit[];
  flaky: string[];
}

type Outcome = Rejection | Selection["kept"][number];

const UNFINISHED = { reason: "had not been tried when the search stopped" };

export class Funnel {
  readonly #history: Iterator<HistoryEntry, void>;
  readonly #study: Study;
  /** From the newest commit to the oldest. */
  readonly #outcomes = new Map<Commit, Outcome>();
  readonly #fixes = new Set<string>();
  #next: Candidate | undefined;

  constructor(history: Iterator<HistoryEntry, void>, study: Study) {
    [this.#history, this.#study] = [history, study];
  }

  /** Finds the next commit that is worth a trial. */
  peek(): Candidate | undefined {
    const { repository, environment } = this.#study;
    while (this.#next === undefined) {
      const { value: entry } = this.#history.next();
      if (!entry) return undefined;
      const found = this.#unlessRepeated(toCandidate(repository, entry, environment.runner.command.includes("$@")));
      this.#outcomes.set(entry.commit, "reason" in found ? found : UNFINISHED);
      if (!("reason" in found)) this.#next = found;
    }
    return this.#next;
  }

  take(): Candidate | undefined {
    const candidate = this.peek();
    this.#next = undefined;
    return candidate;
  }

  report(candidate: Candidate, result: Behaviour | Rejection): void {
    this.#outcomes.set(candidate.commit, "reason" in result ? result : { candidate, behaviour: result });
  }

  get keepsFailing(): boolean {
    const reasons = [...this.#outcomes.values()].map((outcome) => ("reason" in outcome ? outcome.reason : null));
    const recent = reasons.slice(reasons.lastIndexOf(null) + 1);
    return recent.filter((one) => one === FAILS_WITH_FIX || one === CANNOT_START).length >= MAX_FAILURES_IN_A_ROW;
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
