// Applies a user's regular expression to a reply. It has a time limit, since a pattern can backtrack for years.
import { type Context, createContext, Script } from "node:vm";
import { compileCheckPattern } from "../../format/pattern.ts";

export const PATTERN_SECONDS = 1;
/** The limit is on elapsed time, so a busy machine could reach it. A search that got little processor time is retried. */
const MAX_TRIES = 5;

/** Only this fixed script runs in the context. The context gives the search a timeout, and is no security boundary. */
const CALL_SEARCH = new Script("search()");
let context: Context | undefined;

/** The first group of the last match in which it is not blank, or null. */
export function lastMatch(written: string, reply: string): { text: string } | null | "too slow" {
  const { source, flags } = compileCheckPattern(written);
  return withTimeLimit(() => {
    let last: { text: string } | null = null;
    for (const match of reply.matchAll(new RegExp(source, `${flags}g`))) {
      if (match[1]?.trim()) last = { text: match[1] };
    }
    return last;
  });
}

export function withTimeLimit<T>(search: () => T): T | "too slow" {
  context ??= createContext({});
  context.search = search;
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    const before = process.cpuUsage();
    try {
      return CALL_SEARCH.runInContext(context, { timeout: PATTERN_SECONDS * 1000 });
    } catch {
      // The search timed out, or backtracking overflowed its stack.
      if (process.cpuUsage(before).user / 1e6 > PATTERN_SECONDS / 4) break;
    }
  }
  return "too slow";
}
