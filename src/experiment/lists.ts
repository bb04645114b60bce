// A factor given as a list is short for named levels that each set the one setting.
import { posix } from "node:path";
import { canonical } from "../base/hash.ts";
import { suggestion } from "../base/suggestions.ts";
import { count } from "../base/text.ts";
import { foldFileName, getOwn, isMap } from "../base/values.ts";
import { findPosition, type Located, mapOf, type SourcePosition } from "./document.ts";
import { MAXIMA } from "./maxima.ts";
import type { ReportProblem } from "./problems.ts";
import { ARM } from "./settings/arm.ts";
import { EXPERIMENT } from "./settings/experiment.ts";

const MAX_LEVEL_LENGTH = 40;

/** Names the level that a plain value makes. Returns undefined if the value gives no readable name. */
export function levelName(value: unknown): string | undefined {
  if (value === null) return "none";
  if (Array.isArray(value)) return undefined;
  if (isMap(value)) {
    if ("template" in value) return levelName(value.template);
    if (typeof value.file === "string") return levelName(posix.parse(value.file).name);
    const words = [value.name, value.version].filter((word) => typeof word === "string");
    return levelName(words.join("-") || (Object.keys(value)[0] ?? ""));
  }
  const text = typeof value === "number" ? String(value).replace(/^-/, "minus") : String(value);
  if (text.length > MAX_LEVEL_LENGTH) return undefined;
  const name = text.replace(/[^\p{L}\p{M}\p{N}._+-]+/gu, "-").replace(/^[^\p{L}\p{N}]+|[.-]+$/gu, "");
  return name || undefined;
}

/** Splits a dotted factor into keys. The name of a model or partner may itself contain dots. */
function splitFactor(factor: string, experiment: Record<string, unknown>): string[] {
  const [first = "", ...rest] = factor.split(".");
  const section = getOwn(experiment, first);
  for (let length = rest.length; isMap(section) && length > 1; length--) {
    const name = rest.slice(0, length).join(".");
    if (Object.hasOwn(section, name)) return [first, name, ...rest.slice(length)];
  }
  return [first, ...rest];
}

/** Tells whether a value is a single value. Some maps are, but most are a set of settings. */
function isPlain(value: unknown, key: string | undefined): boolean {
  return !isMap(value) || "file" in value || "template" in value || key === "agent" || key === "network";
}

function toNamedLevels(
  factor: string,
  keys: string[],
  values: unknown[],
  list: SourcePosition,
  reportProblem: ReportProblem,
): Located {
  const levels = new Map<string, Located>();
  const names = new Set<string>();
  const seen = new Set<string>();
  for (const [index, value] of values.entries()) {
    // JSON has no infinite numbers; the schema refuses them later.
    const form = canonical(JSON.parse(JSON.stringify(value)));
    if (seen.has(form))
      reportProblem(["vary", factor], `Value ${index + 1} is in the list twice. For more runs, use \`repeats\`.`);
    seen.add(form);
    let name = levelName(value) ?? `${keys.at(-1)?.slice(0, MAX_LEVEL_LENGTH)}${index + 1}`;
    while (names.has(foldFileName(name))) name += `_${index + 1}`;
    names.add(foldFileName(name));
    const position = list.parts.get(index) ?? list;
    levels.set(
      name,
      keys.reduceRight<Located>((inner, key) => mapOf([[key, inner]], position.offset), { value, position }),
    );
  }
  return mapOf(levels, list.offset);
}

/** Rewrites each list under `vary` as named levels, in place. The file has not been validated yet. */
export function writeOutLists({ value: experiment, position }: Located, reportProblem: ReportProblem): void {
  const varyPosition = findPosition(position, ["vary"]);
  if (!isMap(experiment) || !isMap(experiment.vary) || !varyPosition) return;
  const settings = Object.keys(ARM.fields);
  for (const [factor, values] of Object.entries(experiment.vary)) {
    const list = varyPosition.parts.get(factor);
    if (!Array.isArray(values) || !list || factor.length > MAXIMA.nameLength) continue;
    const keys = splitFactor(factor, experiment);
    const [first = ""] = keys;
    const known = settings.includes(first) && !keys.includes("__proto__");
    if (!settings.includes(first) && Object.hasOwn(EXPERIMENT.fields, first)) {
      reportProblem(
        ["vary", factor],
        `\`${first}\` is the same for the whole experiment and cannot vary. Set it at the top level.`,
      );
    } else if (values.length > MAXIMA.arms) {
      reportProblem(["vary", factor], `This factor makes more than ${count(MAXIMA.arms, "arm")}. Use fewer levels.`);
    } else if (!values.every((value) => isPlain(value, keys.at(-1)))) {
      const level = known ? `{ ${first}: ... }` : "{ model: ... }";
      reportProblem(
        ["vary", factor],
        `A list can contain only single values. Name each level instead: \`${factor}: { a: ${level}, b: ${level} }\`.`,
      );
    } else if (!known) {
      const named = `Or name the levels: \`${factor}: { a: { model: ... }, b: { model: ... } }\`.`;
      reportProblem(
        ["vary", factor],
        `A factor that is a list must be named after a setting. ${suggestion(first, settings)} ${named}`,
      );
    } else {
      const levels = toNamedLevels(factor, keys, values, list, reportProblem);
      experiment.vary[factor] = levels.value;
      varyPosition.parts.set(factor, levels.position);
    }
  }
}
