import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { count, printable } from "../../../base/text.ts";
import { LongList } from "../components/long-list.tsx";
import { useViewer } from "../data.ts";
import { type Hit, MAX_SEARCHED_FILES, searchAttempt } from "./hits.ts";

/** How often the page updates its results during a search. */
const UPDATE_MILLISECONDS = 200;
/** The number of attempts that are loaded concurrently. */
const CONCURRENT_LOADS = 6;

interface SearchProgress {
  hits: (Hit & { run: string })[];
  done: boolean;
  error?: string;
}

export function SearchPage({ words }: { words: string }): VNode {
  const scope = (
    <p class="hint">
      The search covers the messages, system prompts, text added by the agent program, reasoning, tool calls and tool
      results of every attempt. It also covers the output of checks, the judges’ reasons, and up to {MAX_SEARCHED_FILES}{" "}
      changed files in each workspace, before and after the change.
    </p>
  );
  if (words.trim() === "") return scope;
  return (
    <div>
      <h1>Search results for “{printable(words)}”</h1>
      {scope}
      <Hits key={words} words={words} />
    </div>
  );
}

/** Repeats the search when the record changes. It reads again only what was running or has been graded since. */
function useHits(words: string): SearchProgress {
  const { source, study } = useViewer();
  const [progress, setProgress] = useState<SearchProgress>({ hits: [], done: false });
  const ended = useRef(new Map<string, Hit[]>());
  const last = useRef(Promise.resolve());
  const isMounted = useRef(true);
  useEffect(
    () => () => {
      isMounted.current = false;
    },
    [],
  );
  useEffect(() => {
    let isLatest = true;
    const found: SearchProgress["hits"] = [];
    const search = async (): Promise<void> => {
      const attempts = study.runs.flatMap(({ id: run, history, gradings }) => {
        return history.map((end, n) => ({
          run,
          end,
          gradings,
          attempt: n + 1,
          prefix: history.length > 1 ? `attempt ${n + 1}, ` : "",
        }));
      });
      for (let start = 0; start < attempts.length && isMounted.current; start += CONCURRENT_LOADS) {
        const batch = attempts.slice(start, start + CONCURRENT_LOADS).map(async (target) => {
          const key = `${target.run}/${target.attempt}/${target.gradings}`;
          const hits = ended.current.get(key) ?? (await searchAttempt(source, target, words));
          if (target.end !== null) ended.current.set(key, hits);
          return hits.map((hit) => ({ ...hit, run: target.run, where: target.prefix + hit.where }));
        });
        for (const hit of (await Promise.all(batch)).flat()) found.push(hit);
      }
    };
    last.current = last.current.then(async () => {
      if (!isLatest) return;
      const update = (): void => setProgress((shown) => (shown.done ? shown : { hits: [...found], done: false }));
      const timer = setInterval(update, UPDATE_MILLISECONDS);
      const error = await search().then(() => undefined, messageOf);
      clearInterval(timer);
      setProgress({ hits: found, done: true, error });
    });
    return () => {
      isLatest = false;
    };
  }, [study]);
  return progress;
}

function Hits({ words }: { words: string }): VNode {
  const { hits, done, error } = useHits(words);
  const runs = new Set(hits.map(({ run }) => run)).size;
  return (
    <>
      <p class="lead" aria-live="polite" aria-busy={!done}>
        {runs === 0 ? "No matches" : `${count(hits.length, "match", "matches")} in ${count(runs, "run")}`}
        {done ? "." : " so far…"}
      </p>
      {error && <p class="warning">The search failed: {printable(error)}</p>}
      <LongList items={hits} height={84}>
        {({ run, link, where, snippet: [before, match, after] }) => (
          <div class="hit">
            <a href={link}>{run}</a> <span class="hint">{where}</span>
            <p>
              {before}
              <mark>{match}</mark>
              {after}
            </p>
          </div>
        )}
      </LongList>
    </>
  );
}
