import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../base/errors.ts";
import { count, printable } from "../../../base/text.ts";
import { useShown } from "../data.ts";
import { LongList } from "../parts/long-list.tsx";
import { type Hit, hitsIn, patternOf, SEARCHED_FILES } from "./hits.ts";

/** How often the page shows what has been found so far. */
const UPDATE_MILLISECONDS = 200;
/** Attempts that are loaded side by side. */
const AT_ONCE = 6;

interface Progress {
  hits: (Hit & { run: string })[];
  done: boolean;
  error?: string;
}

export function SearchPage({ words }: { words: string }): VNode {
  const scope = (
    <p class="hint">
      Messages, reasoning, tool calls and results of every attempt, and up to {SEARCHED_FILES} files of each workspace.
    </p>
  );
  if (words.trim() === "") return scope;
  return (
    <div>
      <h1>“{printable(words)}”</h1>
      {scope}
      <Hits key={words} words={words} />
    </div>
  );
}

function Hits({ words }: { words: string }): VNode {
  const { source, study } = useShown();
  const [{ hits, done, error }, setProgress] = useState<Progress>({ hits: [], done: false });
  useEffect(() => {
    let isWanted = true;
    const found: Progress["hits"] = [];
    const search = async (): Promise<void> => {
      const pattern = patternOf(words);
      const places = study.runs.flatMap(({ id: run, history }) => {
        return history.map((_, n) => ({ run, attempt: n + 1, lead: history.length > 1 ? `attempt ${n + 1}, ` : "" }));
      });
      for (let start = 0; start < places.length && isWanted; start += AT_ONCE) {
        const batch = places.slice(start, start + AT_ONCE).map(async (place) => {
          const hits = await hitsIn(source, place, pattern);
          return hits.map((hit) => ({ ...hit, run: place.run, where: place.lead + hit.where }));
        });
        for (const hit of (await Promise.all(batch)).flat()) found.push(hit);
      }
    };
    const timer = setInterval(() => setProgress({ hits: [...found], done: false }), UPDATE_MILLISECONDS);
    search()
      .then(() => setProgress({ hits: found, done: true }))
      .catch((error) => setProgress({ hits: found, done: true, error: messageOf(error) }))
      .finally(() => clearInterval(timer));
    return () => {
      isWanted = false;
    };
  }, []);
  const runs = new Set(hits.map(({ run }) => run)).size;
  return (
    <>
      <p class="lead" aria-live="polite" aria-busy={!done}>
        {runs === 0 ? "No match" : `${count(hits.length, "match", "matches")} in ${count(runs, "run")}`}
        {done ? "." : " so far…"}
      </p>
      {error && <p class="warning">The search stopped: {printable(error)}</p>}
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
