// Fills `{{name}}` in templates. A value that is not known until a run's task is gets a mark in its place, which the
// plan carries like any text, and which becomes a `Template` of the lock at the end.
import { isMap } from "../base/values.ts";
import { outerNames, type Template, textFrom, type Values, valueKey, valueNamed } from "../format/values.ts";
import { visitContents } from "./contents.ts";
import { type Complain, type Path, quoted, suggestion } from "./problems.ts";

const PLACEHOLDER = /\{\{([^{}\n]*)\}\}/g;
/** Half of a surrogate pair, which no text of an experiment can hold. */
const MARK = "\udfff";
const MARKED = /\udfff([^\udfff]*)\udfff/u;
/** These hold no texts. */
const PASSED_OVER = ["models", "values", "workspace", "files", "vary", "tasks", "input"];

/** How a source holds a template. It stands where a text does, and `fillTemplates` leaves none. */
export function asTemplate(text: string): string {
  return { $template: text } as unknown as string;
}

/** The names that the templates of a source use, with the names of the values that could hold them. */
export function namesInTemplates(source: object): string[] {
  const names: string[] = [];
  visitContents(source, {
    text(text, at) {
      if (at.at(-1) !== "$template") return;
      for (const [, name = ""] of text.matchAll(PLACEHOLDER)) names.push(name.trim(), ...outerNames(name.trim()));
    },
  });
  return names;
}

export interface Scope {
  values: Values;
  /** The names whose values differ from run to run. */
  later: string[];
}

/** A copy of some settings in which each template is a text. */
export function fillTemplates<T>(settings: T, scope: Scope, complain: Complain, path: Path = []): T {
  if (Array.isArray(settings)) {
    return settings.map((item, index) => {
      if (!isMap(item) || typeof item.name !== "string") return fillTemplates(item, scope, complain, [...path, index]);
      return { ...item, value: fillTemplates(item.value, scope, complain, [...path, item.name]) };
    }) as T;
  }
  if (!isMap(settings)) return settings;
  if (typeof settings.$template === "string") return fill(settings.$template, scope, complain, path) as T;
  const entries = Object.entries(settings).map(([key, value]) => {
    return [key, PASSED_OVER.includes(key) ? value : fillTemplates(value, scope, complain, [...path, key])];
  });
  return Object.fromEntries(entries) as T;
}

function fill(template: string, { values, later }: Scope, complain: Complain, path: Path): string {
  return template.replace(PLACEHOLDER, (placeholder, written: string) => {
    const name = written.trim();
    const isAmong = (names: string[], one: string): boolean => names.some((other) => valueKey(other) === valueKey(one));
    const holder = [name, ...outerNames(name)].find((one) => isAmong(later, one) || isAmong(Object.keys(values), one));
    if (holder !== undefined && isAmong(later, holder)) {
      if (!path.includes("dockerfile") && path.at(-1) !== "prompt") return MARK + name + MARK;
      complain(path, `This text is the same for every run, but {{${name}}} is not. Use a value that is.`);
      return placeholder;
    }
    const value = valueNamed(name, values);
    const fault =
      value === undefined
        ? `{{${name}}} is not a value. ${suggestion(name, [...new Set([...Object.keys(values), ...later])])}`
        : valueFault(name, value, path);
    if (fault) complain(path, fault);
    return value ?? placeholder;
  });
}

/** Why this value cannot stand in the text at `path`. */
function valueFault(name: string, value: string, path: Path): string | undefined {
  const key = path.at(-1);
  if (key === "marker" && /[\r\n]/.test(value)) return `A marker is one line, but {{${name}}} holds a line break.`;
  const relayed = (key === "receive" || key === "deliver") && /\{(message|mission)\}/.exec(value)?.[0];
  return relayed ? `{{${name}}} holds ${relayed}, which the relay would fill in. Reword the value.` : undefined;
}

/** Takes the marks out of a planned arm or the measures, and lists the texts that had them. */
export function withTemplates<T extends object>(planned: T): T & { templates: Template[] } {
  const templates: Template[] = [];
  const unmark = (node: unknown, path: Template["path"]): unknown => {
    if (Array.isArray(node)) return node.map((item, index) => unmark(item, [...path, index]));
    if (isMap(node)) {
      const entries = Object.entries(node).map(([key, value]) => {
        return [key, PASSED_OVER.includes(key) ? value : unmark(value, [...path, key])];
      });
      return Object.fromEntries(entries);
    }
    if (typeof node !== "string" || !MARKED.test(node)) return node;
    const parts = node.split(MARKED).flatMap((part, index): Template["parts"] => {
      return index % 2 === 1 ? [{ value: part }] : part === "" ? [] : [part];
    });
    templates.push({ path, parts });
    return textFrom({ parts });
  };
  return { ...(unmark(planned, []) as T), templates };
}

/** What is wrong with filling a template from these maps of values. Each goes on from the name of a task or an arm. */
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
