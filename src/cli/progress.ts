// Live progress of runs: redrawn on a terminal, and a line now and then in a log.
import { count, excerpt } from "../base/text.ts";
import { duration, grouped } from "../base/units.ts";
import type { Activity, Progress, RunWatch } from "../run/progress.ts";
import { endText } from "./print/ends.ts";
import type { Terminal } from "./terminal.ts";

const MOST_LINES = 10;
const LOG_EVERY_MS = 15_000;

export function watchRuns(terminal: Terminal): RunWatch {
  let logged = performance.now();
  let waits = new Set<string>();
  return {
    ...terminal.watch(),
    onEnd({ run, attempt, end, detail, turns, tokens }) {
      const name = attempt > 1 ? `${run} (attempt ${attempt})` : run;
      const why = detail && `: ${excerpt(detail, 100)}`;
      terminal.note([`${name}  `, endText(end), ` after ${count(turns, "turn")}, ${count(tokens, "token")}${why}`]);
    },
    onProgress(progress) {
      const { active } = progress;
      if (terminal.isLive) {
        const more = active.length > MOST_LINES ? [`  and ${active.length - MOST_LINES} more`] : [];
        return terminal.live([summary(progress), ...active.slice(0, MOST_LINES).map(activity), ...more]);
      }
      const waiting = new Map(active.flatMap((one) => (one.waiting ? [[`${one.run} ${one.waiting}`, one]] : [])));
      for (const [key, one] of [...waiting].slice(0, MOST_LINES)) if (!waits.has(key)) terminal.note(activity(one));
      waits = new Set(waiting.keys());
      if (performance.now() - logged < LOG_EVERY_MS) return;
      logged = performance.now();
      for (const line of [summary(progress), ...active.slice(0, MOST_LINES).map(activity)]) terminal.note(line);
    },
  };
}

function summary({ done, total, active, secondsLeft }: Progress): string {
  const left = secondsLeft === null ? "" : `, about ${duration(secondsLeft)} left`;
  return `${done} of ${count(total, "run")} done, ${active.length} going${left}`;
}

function activity({ run, turn, tokens, waiting }: Activity): string {
  return `  ${run}  turn ${turn}  ${grouped(tokens)} tokens${waiting ? `  waiting: ${waiting}` : ""}`;
}
