import { excerpt } from "../../base/text.ts";
import { groupBy } from "../../base/values.ts";
import { kindStyle } from "../../measures/styles.ts";
import { markLineBreaks } from "../figures.ts";
import type { Methods, Statement } from "../methods/types.ts";
import type { Results, Runs } from "../types.ts";
import { capitalise, type ReportPart, section } from "./parts.ts";

const MAX_QUOTE_LENGTH = 150;
const MAX_STATEMENT_LENGTH = 400;

/** If `before` is given, only the statements that it lacks are shown. */
export function methodParts({ methods, arms }: Results & Runs, before?: Methods): ReportPart[] {
  const fresh = <Key extends Exclude<keyof Methods, "scope">>(key: Key): Methods[Key][number][] => {
    const known = new Set(before?.[key].map((one) => JSON.stringify(one)));
    return methods[key].filter((one) => !known.has(JSON.stringify(one)));
  };
  const varied = [...groupBy(fresh("varied"), ({ where }) => where)];
  const settings = [...groupBy(methods.varied, ({ name }) => name).values()];
  const isPartial = varied.length > 0 && settings.some((own) => own.flatMap((one) => one.arms).length < arms.length);
  const others: ReportPart = {
    text: "An arm that is not listed for a setting does not use that setting.",
    tone: "aside",
  };
  return [
    ...section("Design", statementParts(fresh("design")), 3),
    ...section(methods.varied.length > 0 ? "The same in every arm" : "The subject", statementParts(fresh("shared")), 3),
    ...varied.flatMap(([where, own]) => section(`Only with ${where}`, statementParts(own), 3)),
    ...(isPartial ? [others] : []),
    ...section("Measures and analysis", statementParts(fresh("measuring")), 3),
  ];
}

/** Summarises the essential statements in a line or two each. */
export function methodSummary({ methods: { design, shared, varied, measuring } }: Results): ReportPart[] {
  const distinctive = skipSharedStarts(varied.filter(({ exact }) => exact).map(({ text }) => text));
  const summarise = ({ text, exact }: Statement): string =>
    exact
      ? `"${excerpt(markLineBreaks(distinctive.get(text) ?? text), MAX_QUOTE_LENGTH)}"`
      : excerpt(text, MAX_STATEMENT_LENGTH);
  const essentialFacts = (statements: Statement[]): [string, string][] =>
    statements.filter(({ essential }) => essential).map((one) => [one.name, summarise(one)]);
  const differences = [...groupBy(varied, ({ where }) => where)].flatMap(([where, own]) =>
    essentialFacts(own).map(([name, text], n): [string, string] => [n === 0 ? where : "", `${name}: ${text}`]),
  );
  return [{ facts: [...essentialFacts([...design, ...shared]), ...differences, ...essentialFacts(measuring)] }];
}

/** Shortens the start of each long text whose excerpt would not otherwise show how it differs from the others. */
function skipSharedStarts(texts: string[]): Map<string, string> {
  const sorted = [...new Set(texts)].sort();
  const shorten = (text: string, index: number): [string, string] => {
    // In sorted order, a text shares its longest start with one of its neighbours.
    const shared = Math.max(sharedLength(text, sorted[index - 1]), sharedLength(text, sorted[index + 1]));
    if (text.length <= MAX_QUOTE_LENGTH || shared < MAX_QUOTE_LENGTH - 20) return [text, text];
    const lead = [...text.slice(shared - 101, shared)].slice(-50).join("");
    return [text, `…${lead.replace(/^\S{0,20}\s/, "")}${text.slice(shared)}`];
  };
  return new Map(sorted.map(shorten));
}

function sharedLength(text: string, other = ""): number {
  let length = 0;
  while (length < text.length && text[length] === other[length]) length++;
  return length;
}

/** A verbatim text that is long or has unusual white space is shown as a block quote. */
function statementParts(statements: Statement[]): ReportPart[] {
  const isLong = ({ exact, text }: Statement): boolean => exact && (text.length > 70 || /\s\s|[^\S ]/.test(text));
  const parts: ReportPart[] = [];
  for (const statement of statements) {
    const { name, text, exact } = statement;
    const [fact, last]: [[string, string], ReportPart?] = [[name, exact ? `"${text}"` : text], parts.at(-1)];
    if (isLong(statement)) parts.push({ label: capitalise(name), quote: text });
    else if (last && "facts" in last) last.facts.push(fact);
    else parts.push({ facts: [fact] });
  }
  return parts;
}

export function quoteParts({ quotes, measures }: Results): ReportPart[] {
  const judged = measures.filter(({ kind }) => kindStyle(kind).hasQuotes);
  if (judged.length === 0) return [];
  const introduction =
    "Each quote is a judge's evidence from the first run that showed the measure. PInspect checked that the quote is " +
    "in the record. Judges see [name] in place of a model's name.";
  const parts = judged.map(({ id, text, k }): ReportPart => {
    const quote = quotes.find(({ item }) => item === id);
    if (!quote) return { text: `${id}: ${text} (${k ? "no quote" : "no run is known to show this measure"})` };
    const where = `${quote.path === null ? "" : `, in ${quote.path}`}${quote.label === "partial" ? ", labelled partial" : ""}`;
    return { label: `${id}: ${text}`, quote: quote.text, source: { run: quote.run, text: `Run ${quote.run}${where}` } };
  });
  return [{ text: introduction, tone: "aside" }, ...parts];
}
