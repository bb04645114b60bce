import type { Halt } from "../base/pool.ts";
import type { Watch } from "../base/watch.ts";
import type { End } from "../format/events.ts";

/** Why a command stopped before its runs had ended. */
export type RunHalt = Halt | "outage" | "ungraded";

/** An attempt that is running. */
export interface Activity {
  run: string;
  attempt: number;
  turn: number;
  /** The input and output tokens of all roles. */
  tokens: number;
  /** Why the attempt is delayed. Null while its model or its sandbox is working. */
  waiting: string | null;
}

export interface Progress {
  /** The number of runs that have ended. It will equal `total` when this command finishes. */
  done: number;
  total: number;
  active: Activity[];
  /** An estimate from the speed so far. Null until the first run has ended. */
  secondsLeft: number | null;
}

export interface EndedAttempt {
  run: string;
  attempt: number;
  end: End;
  detail: string;
  turns: number;
  tokens: number;
}

export interface RunWatch extends Watch {
  /** This is called a few times a second. */
  onProgress?: (progress: Progress) => void;
  onEnd?: (attempt: EndedAttempt) => void;
}
