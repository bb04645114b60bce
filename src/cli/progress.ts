// Shows progress. It is redrawn on a terminal, and printed at intervals in a log.
import { count, excerpt, truncateList } from "../base/text.ts";
import { formatDuration, formatThousands } from "../base/units.ts";
import type { GradeWatch } from "../grade/runner.ts";
import type { Activity, Progress, RunWatch } from "../run/progress.ts";
import { endText } from "./print/ends.ts";
import type { Terminal } from "./terminal.ts";

const LOG_EVERY_MS = 15_000;

/** A run or job in progress. `wait` identifies what it is waiting for, and stays the same until the wait ends. */
interface Row {
  text: string;
  wait: string | null;
}

/** Without a terminal, each new wait is printed at once, and the full progress is printed at intervals. */
function createDisplay(terminal: Terminal): (summary: string, rows: Row[]) => void {
  let logged = performance.now();
  let known = new Set<string | null>();
  const listed = (rows: Row[]) => truncateList(rows.map(({ text }) => text)).map((line) => `  ${line}`);
  return (summary, rows) => {
    if (terminal.isLive) return terminal.live([summary, ...listed(rows)]);
    const news = rows.filter(({ wait }) => wait !== null && !known.has(wait));
    known = new Set(rows.map(({ wait }) => wait));
    const isDue = performance.now() - logged >= LOG_EVERY_MS;
    if (isDue) logged = performance.now();
    for (const line of isDue ? [summary, ...listed(rows)] : listed(news)) terminal.note(line);
  };
}

export function watchGrading(terminal: Terminal): GradeWatch {
  const show = createDisplay(terminal);
  return {
    ...terminal.watch(),
    onProgress({ done, total, waiting }) {
      const rows = waiting.map((wait) => ({ text: `waiting: ${wait}`, wait }));
      show(`${done} of ${count(total, "grading job")} done`, rows);
    },
  };
}

export function watchRuns(terminal: Terminal): RunWatch {
  const show = createDisplay(terminal);
  return {
    ...terminal.watch(),
    onEnd({ run, attempt, end, detail, turns, tokens }) {
      const name = attempt > 1 ? `${run} (attempt ${attempt})` : run;
      const why = detail && `: ${excerpt(detail, 100)}`;
      terminal.note([`${name}  `, endText(end), ` after ${count(turns, "turn")}, ${count(tokens, "token")}${why}`]);
    },
    onProgress: (progress) => show(summary(progress), progress.active.map(activityRow)),
  };
}

function summary({ done, total, active, secondsLeft }: Progress): string {
  const left = secondsLeft === null ? "" : `, about ${formatDuration(secondsLeft)} left`;
  return `${done} of ${count(total, "run")} done, ${active.length} running${left}`;
}

function activityRow({ run, turn, tokens, waiting }: Activity): Row {
  const text = `${run}  turn ${turn}  ${formatThousands(tokens)} tokens${waiting ? `  waiting: ${waiting}` : ""}`;
  return { text, wait: waiting && `${run} ${waiting}` };
}
