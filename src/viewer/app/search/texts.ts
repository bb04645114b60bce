// The texts that a run's pages show, in each form in which a reader may copy or remember them.
import { printable } from "../../../base/text.ts";
import type { ToldBlock } from "../../../record/told.ts";
import type { Cell } from "../../../results/types.ts";
import type { MeasuredRun, ReplyBlock, TranscriptRow } from "../../resources.ts";
import { gradeAnchor } from "../route.ts";
import { splitArguments } from "../run/arguments.ts";

export type PageText = [text: string, isMarkdown?: boolean];

function asPlain(texts: (string | null | undefined)[]): PageText[] {
  return texts.flatMap((text): PageText[] => (text ? [[text]] : []));
}

export function listRowTexts(row: TranscriptRow): PageText[] {
  switch (row.type) {
    case "message":
      return [[row.message.map(({ text }) => text).join("")]];
    case "step":
      return [
        ...row.said.flatMap(listReplyTexts),
        ...asPlain([...row.differences.map(({ result }) => result), row.trouble]),
      ];
    case "network":
      return asPlain([row.connect.host, row.connect.reason, ...(row.connect.processes ?? [])]);
    case "refused":
    case "wait":
      return [[row.reason]];
    default:
      return [];
  }
}

function listReplyTexts({ kind, name, text, results }: ReplyBlock): PageText[] {
  if (kind !== "call") return [[text, true]];
  const args = splitArguments(text).map(([key, value]): PageText => [value, key === "summary"]);
  return [...args, ...asPlain([name, ...results.map((result) => result.text), text])];
}

export function describeRowPosition(row: TranscriptRow): string {
  if (row.type === "step") return `${row.participant}, step ${row.step}`;
  return `${row.type === "message" ? "sent to " : ""}${row.participant}, turn ${row.turn}`;
}

/** Calls and tool definitions are shown as JSON, so they are searched both with and without its escapes. */
export function listBlockTexts({ kind, text }: ToldBlock): PageText[] {
  return kind === "call" || kind === "tool" ? [[text], [unescapeJson(text)]] : [[text]];
}

function unescapeJson(json: string): string {
  return printable(json.replace(/\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/g, (sequence) => JSON.parse(`"${sequence}"`)));
}

export interface GradeEntry {
  /** The entry's anchor on the tab of grades. */
  at: string;
  where: string;
  texts: PageText[];
}

/** A judge's quote is left out, because the search finds it where it was quoted from. */
export function listGradeEntries({ checks, score, cells }: MeasuredRun, lock: number): GradeEntry[] {
  const judged = ({ item, votes, doubt }: Cell, view?: string): GradeEntry => ({
    at: gradeAnchor(lock, item, view),
    where: `judges on ${item}${view ? `, ${view} view` : ""}`,
    texts: asPlain([...votes.flatMap((vote) => [vote.reason, vote.doubt]), doubt]),
  });
  return [
    ...checks.map(({ check, output, detail }) => {
      return { at: gradeAnchor(lock, check), where: `check ${check}`, texts: asPlain([output, detail]) };
    }),
    ...score.map((cell) => judged(cell)),
    ...cells.filter(({ view }) => view !== score[0]?.view).map((cell) => judged(cell, cell.view)),
  ];
}
