// Compares a release's result with today's. Fields may be added and sentences reworded; nothing else may change.
import { expect } from "vitest";

/** The paths of PInspect's own sentences. Elsewhere, a `message`, `reason` or `text` is a model's or the user's. */
const WORDING = [
  /(^|\.)(sentence|detail|notice|notes)$/,
  /\b(findings|warnings|proved|notProved)\[[\w-]+\]\.message$/,
  /\b(leftOut|failedAttempts)\[\d+\]\.reason$/,
  /\bmethods\.scope$/,
  /^notes\[\d+\]\.text$/,
];
/** Lists that may gain entries, and the field that names an entry. */
const GROWING = { warnings: "code", proved: "code", notProved: "code", tallies: "id", measuring: "name" };

const show = (value) => (value === undefined ? "nothing" : JSON.stringify(value).slice(0, 200));
/** Statements of the methods section in PInspect's own words. Their numbers and quoted texts must stay the same. */
const REWORDED_METHODS =
  /^(arms|tasks|runs|judges|counts as reached|what judges read|primary comparison|partners|check .+)$|(^|'s )(agent|start|ending rule|tool .+)$/;
const listQuotesAndNumbers = (text) => String(String(text).match(/"[^"]*"|\d+/g));
const isRewordedMethod = (old, now) =>
  old.exact === false &&
  REWORDED_METHODS.test(old.name) &&
  listQuotesAndNumbers(old.text) === listQuotesAndNumbers(now.text);
/** The summary of the methods says at which step a fork starts, also where all arms start at the same step. */
const isNewInSummary = (old, now) => old.name === "start" && now.essential;
const isObject = (value) => typeof value === "object" && value !== null;

/**
 * One line for each old value that is missing or different. Each of the `corrections` is a pattern of paths, and a function that
 * gives the right value there from the old one.
 */
export function differences(released, now, corrections = [], path = "") {
  const old = corrections.reduce((value, [paths, right]) => (paths.test(path) ? right(value, now) : value), released);
  if (typeof old === "string" && typeof now === "string" && WORDING.some((pattern) => pattern.test(path))) return [];
  if (!isObject(old) || !isObject(now) || Array.isArray(old) !== Array.isArray(now)) {
    return isSame(old, now) ? [] : [`${path}: ${describe(old, now)}`];
  }
  if (!Array.isArray(old)) {
    return Object.keys(old)
      .filter((key) => key !== "text" || !isRewordedMethod(old, now))
      .filter((key) => key !== "essential" || !isNewInSummary(old, now))
      .flatMap((key) => differences(old[key], now[key], corrections, path ? `${path}.${key}` : key));
  }
  const name = GROWING[path.split(".").at(-1)];
  if (name && old.every((entry) => entry[name])) {
    return old.flatMap((entry) => {
      const match = now.find((other) => other[name] === entry[name]);
      return differences(entry, match, corrections, `${path}[${entry[name]}]`);
    });
  }
  const longer = now.length > old.length ? now : old;
  return longer.flatMap((_, at) => differences(old[at], now[at], corrections, `${path}[${at}]`));
}

/** A sum in another order, or tidied for a spreadsheet, may differ in its last digits. */
function isSame(old, now) {
  const isNumber = (value) => typeof value === "number" || (typeof value === "string" && /^\d+(\.\d+)?$/.test(value));
  return old === now || (typeof old === typeof now && isNumber(old) && isNumber(now) && Math.abs(old - now) < 1e-12);
}

/** Two long texts are shown from just before where they part. */
function describe(old, now) {
  if (typeof old !== "string" || typeof now !== "string") return `was ${show(old)}, is now ${show(now)}`;
  let at = 0;
  while (old[at] === now[at]) at++;
  const from = Math.max(0, at - 60);
  return `${from > 0 ? `from character ${from}, ` : ""}was ${show(old.slice(from))}, is now ${show(now.slice(from))}`;
}

/** Compares the two as `--json` would print them. */
export function expectSame(what, old, now, corrections = []) {
  const [before, after] = JSON.parse(JSON.stringify([old, now]));
  const lines = differences(before, after, corrections);
  if (lines.length === 0) return;
  const shown = [...lines.slice(0, 30), ...(lines.length > 30 ? [`and ${lines.length - 30} more`] : [])];
  expect.fail(`${what} is not what the release gave:\n  ${shown.join("\n  ")}`);
}

/** The blocks of `told`, each joined from its pieces, since a later build may give more parts their own source. */
export function wholeBlocks({ blocks }) {
  const joined = new Map();
  for (const { source, text, ...place } of blocks) {
    const key = `attempt ${place.attempt}, request ${place.call}, block ${place.index}`;
    const block = joined.get(key) ?? { ...place, text: "", sources: {} };
    joined.set(key, { ...block, text: block.text + text, sources: { ...block.sources, [source]: true } });
  }
  return Object.fromEntries(joined);
}
