// Fills in the `{{name}}` placeholders of templates. A value that differs from run to run is deferred until the run.

import { suggestion } from "../base/suggestions.ts";
import { isMap } from "../base/values.ts";
import { outerNames, type Template, textFrom, type Values, valueKey, valueNamed } from "../format/values.ts";
import type { Field, FilledOf, SourceOf } from "./fields/field.ts";
import type { SourceTemplate } from "./fields/texts.ts";
import { mapFields } from "./fields/walk.ts";
import { DeferredText, joinTexts, type PlannedText } from "./planned-text.ts";
import { type Path, quoted, type ReportProblem } from "./problems.ts";
import { EXPERIMENT, type ExperimentSource } from "./settings/experiment.ts";

const PLACEHOLDER = /\{\{([^{}\n]*)\}\}/g;

export interface Scope {
  values: Values;
  /** The names of the values that differ from run to run. */
  deferred: string[];
}

export function isTemplate(text: unknown): text is SourceTemplate {
  return isMap(text) && typeof text.$template === "string";
}

/** Returns the names that a source's templates use. For `a.b` it also returns `a`, which may hold it as JSON. */
export function namesInTemplates(source: ExperimentSource): string[] {
  const names: string[] = [];
  mapFields("text", EXPERIMENT, source, (text) => {
    if (!isTemplate(text)) return;
    for (const [, name = ""] of text.$template.matchAll(PLACEHOLDER))
      names.push(name.trim(), ...outerNames(name.trim()));
  });
  return names;
}

/** Returns a copy of some settings in which every template is filled. */
export function fillTemplates<F extends Field>(
  field: F,
  settings: SourceOf<F>,
  scope: Scope,
  reportProblem: ReportProblem,
): FilledOf<F> {
  return mapFields("text", field, settings, (text, path, { isFixed = false }) => {
    if (!isTemplate(text)) return text;
    // Splitting at a pattern with one group puts the names at the odd positions.
    const pieces = text.$template
      .split(PLACEHOLDER)
      .map((piece, index) =>
        index % 2 === 0 ? piece : fillPlaceholder(piece, scope, { path, isFixed }, reportProblem),
      );
    return joinTexts(pieces);
  }) as FilledOf<F>;
}

function fillPlaceholder(
  written: string,
  { values, deferred }: Scope,
  { path, isFixed }: { path: Path; isFixed: boolean },
  reportProblem: ReportProblem,
): PlannedText {
  const name = written.trim();
  const isAmong = (names: string[], one: string): boolean => names.some((other) => valueKey(other) === valueKey(one));
  const holder = [name, ...outerNames(name)].find((one) => isAmong(deferred, one) || isAmong(Object.keys(values), one));
  if (holder !== undefined && isAmong(deferred, holder)) {
    if (!isFixed) return new DeferredText([{ value: name }]);
    reportProblem(path, `This text is the same for every run, but {{${name}}} is not. Use a value that does not vary.`);
    return `{{${written}}}`;
  }
  const value = valueNamed(name, values);
  const fault =
    value === undefined
      ? `{{${name}}} is not a value. ${suggestion(name, [...new Set([...Object.keys(values), ...deferred])])}`
      : valueFault(name, value, path);
  if (fault) reportProblem(path, fault);
  return value ?? `{{${written}}}`;
}

/** Explains why a value cannot be put into the text at `path`, which is a path in a source or in a plan. */
function valueFault(name: string, value: string, path: Path): string | undefined {
  const key = path.at(-1);
  if (key === "marker" && /[\r\n]/.test(value)) return `A marker is one line, but {{${name}}} contains a line break.`;
  const relayed = (key === "receive" || key === "deliver") && /\{(message|mission)\}/.exec(value)?.[0];
  return relayed ? `{{${name}}} contains ${relayed}, which the relay would fill in. Reword the value.` : undefined;
}

/** Lists the problems of filling a template with these values. Each continues a sentence that names a task or an arm. */
export function templateFaults(template: Template, ...maps: Values[]): string[] {
  const faults = template.parts.flatMap((part) => {
    if (typeof part === "string") return [];
    const value = valueNamed(part.value, ...maps);
    if (value === undefined) return [`has no value ${quoted(part.value)}, which a template needs. Add it.`];
    const fault = valueFault(part.value, value, template.path);
    return fault ? [`cannot be used. ${fault}`] : [];
  });
  if (faults.length > 0 || textFrom(template, ...maps).trim() !== "") return faults;
  return [`leaves ${quoted(textFrom(template))} empty. Fill in its value.`];
}
