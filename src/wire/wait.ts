// Finds the retry delay that a server gives in the body of an error instead of in a header.

const SECONDS: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const SPAN = /(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)(?![a-z])/g;
/** Matches phrases such as `try again in 7m12.5s`, `retry after 20 seconds` and Google's `"retryDelay":"55s"`. */
const PHRASE = new RegExp(
  `(?:(?:try again|retry) (?:in|after)|wait|retrydelay)[\\\\": ]+((?:${SPAN.source}[, ]*)+)`,
  "g",
);
const FIELD = /retry_?after(?:_?seconds)?[\\": ]+(\d+(?:\.\d+)?)[\\",}]/g;

/** Returns the longest delay that the text names, in seconds, or null if it names none. */
export function parseRetryDelay(error: string): number | null {
  const text = error.toLowerCase();
  const waits = [
    ...[...text.matchAll(PHRASE)].map(([, spans = ""]) => sumSeconds(spans)),
    ...[...text.matchAll(FIELD)].map(([, seconds]) => Number(seconds)),
  ].filter((seconds) => seconds <= Number.MAX_SAFE_INTEGER);
  return waits.length === 0 ? null : Math.round(Math.max(...waits) * 1000) / 1000;
}

function sumSeconds(spans: string): number {
  let seconds = 0;
  for (const [, amount, unit = ""] of spans.matchAll(SPAN)) {
    seconds += Number(amount) * (SECONDS[/^(ms|milli)/.test(unit) ? "ms" : unit.charAt(0)] ?? 0);
  }
  return seconds;
}
