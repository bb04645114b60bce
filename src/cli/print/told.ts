import { diffLines } from "diff";
import { count, excerpt } from "../../base/text.ts";
import type { Source } from "../../format/events.ts";
import {
  type BlockDifference,
  type Compared,
  type GivenDifference,
  isInputDifference,
} from "../../record/differences.ts";
import type { Told, ToldBlock, ToldNote } from "../../record/told.ts";
import { type Lines, type Style, styled, type Text } from "../text.ts";
import { endText, scriptedLines } from "./ends.ts";

const STYLES: Record<Source, Style> = {
  lock: "green",
  scaffold: "blue",
  model: "dim",
  tool: "cyan",
  relay: "magenta",
  unaccounted: "red",
};

/** A scaffold text longer than this is folded. */
const FOLD_AFTER = 240;
/** The maximum number of settings, and of files, that a comparison lists without `--full`. */
const MAX_GIVEN_DIFFERENCES = 40;
/** Unchanged lines shown around a change. */
const CONTEXT_LINES = 2;

export function toldLines(told: Told, full: boolean): Lines {
  const { run, participant, agent, model, scripted, blocks, diff } = told;
  const head = [
    [styled("bold", `What the ${participant} of ${run} was told`), ` (${agent}, ${model})`],
    ...scriptedLines(scripted),
  ];
  if (diff) return [...head, ...runDiffLines(run, diff, full)];
  const folded = !full && blocks.some(isFolded);
  return [
    ...head,
    ...told.attempts.flatMap(({ attempt, end }) => [
      ...(told.attempts.length > 1 ? ["", styled("bold", `Attempt ${attempt}`)] : []),
      ...attemptLines(told, attempt, full),
      "",
      ["End: ", endText(end)],
    ]),
    countBlocksBySource(blocks),
    ...(folded ? [styled("dim", "The agent program's long texts are shortened here. Add --full to see them.")] : []),
  ];
}

/** Prints an attempt step by step. Each block appears once, at the step that first sent it. */
export function attemptLines({ blocks, notes }: Told, attempt: number, full: boolean): Lines {
  const calls = new Map<number, { notes: ToldNote[]; blocks: ToldBlock[] }>();
  const callOf = ({ call }: { call: number }): { notes: ToldNote[]; blocks: ToldBlock[] } => {
    if (!calls.has(call)) calls.set(call, { notes: [], blocks: [] });
    return calls.get(call) as { notes: ToldNote[]; blocks: ToldBlock[] };
  };
  for (const block of blocks) if (block.attempt === attempt) callOf(block).blocks.push(block);
  for (const note of notes) if (note.attempt === attempt) callOf(note).notes.push(note);
  return [...calls]
    .sort(([a], [b]) => a - b)
    .flatMap(([, call]) => {
      const [first] = call.blocks;
      const thread = first?.thread === "main" ? "" : `, thread ${first?.thread}`;
      return [
        "",
        ...(first ? [styled("bold", `Turn ${first.turn}, step ${first.step}${thread}`)] : []),
        ...call.notes.filter(({ afterBlocks }) => !afterBlocks).map(noteLine),
        ...blocksLines(call.blocks, full),
        ...call.notes.filter(({ afterBlocks }) => afterBlocks).map(noteLine),
      ];
    });
}

function noteLine({ kind, text }: ToldNote): Text {
  return styled(kind === "withheld" ? "dim" : "yellow", `[${kind}] ${excerpt(text, 400)}`);
}

function blocksLines(blocks: ToldBlock[], full: boolean): Lines {
  const tools = full ? [] : blocks.filter(({ source, kind }) => source === "scaffold" && kind === "tool");
  const names = excerpt(tools.map(({ name }) => name).join(", "), 300);
  const summary: Text = [
    sourceTag("scaffold"),
    ` ${count(tools.length, "tool")}, ${describeSize(tools)}: `,
    styled("dim", names),
  ];
  return blocks.flatMap((block, at) => {
    const head: Text = [blockTitle(block), blocks[at - 1]?.index === block.index ? styled("dim", ", continued") : ""];
    if (tools.includes(block)) return block === tools[0] ? [summary] : [];
    if (!full && isFolded(block))
      return [[head, `, ${describeSize([block])}: `, styled("dim", excerpt(block.text, 70))]];
    if (block.text.trim() === "") return [[head, `: ${JSON.stringify(block.text)}`]];
    return [head, ...quoteWithMargin(block.text, styled(STYLES[block.source], "│ "))];
  });
}

function isFolded({ source, kind, text }: Compared): boolean {
  return source === "scaffold" && (kind === "tool" || text.length > FOLD_AFTER);
}

function sourceTag(source: Source): Text {
  return styled(STYLES[source], `[${source}]`);
}

function blockTitle({ source, role, kind, name, file }: Compared): Text {
  const what =
    { text: role, tool: "tool definition", call: "call of", result: "result" }[kind as string] ?? `${role} ${kind}`;
  const from = file === null ? "" : `, from ${excerpt(file, 200)}`;
  return [sourceTag(source), ` ${what}${name === null || kind === "result" ? "" : ` ${excerpt(name)}`}${from}`];
}

/** The margin stops quoted text from being mistaken for PInspect's own output. */
function quoteWithMargin(text: string, margin: Text): Lines {
  return text.split("\n").map((line) => ["  ", margin, line]);
}

function describeSize(blocks: Compared[]): string {
  return count(
    blocks.reduce((sum, { text }) => sum + text.length, 0),
    "character",
  );
}

export function countBlocksBySource(blocks: ToldBlock[]): Text {
  const parts = (Object.keys(STYLES) as Source[]).flatMap((source) => {
    const n = blocks.filter((block) => block.source === source).length;
    return n > 0 || source === "unaccounted" ? [n > 0 ? styled(STYLES[source], `${n} ${source}`) : `0 ${source}`] : [];
  });
  return ["Blocks by source: ", parts.map((part, index) => [index > 0 ? ", " : "", part])];
}

function runDiffLines(here: string, diff: NonNullable<Told["diff"]>, full: boolean): Lines {
  const { run: there, differences, settings, files } = diff;
  const unseen = settings.length + files.length;
  const given = differences.filter(isInputDifference);
  const summary =
    differences.length + unseen === 0
      ? `${here} and ${there} were told exactly the same.`
      : `${count(given.length + unseen, "difference")} in what was given, and ${differences.length - given.length} in the model's own words and its tools' results.`;
  return [
    [styled("red", `- only in ${here}`), "   ", styled("green", `+ only in ${there}`)],
    ...givenLines("setting", settings, full),
    ...givenLines("file", files, full),
    ...differences.flatMap((difference) => ["", ...differenceLines(difference, full)]),
    "",
    summary,
  ];
}

function givenLines(kind: "setting" | "file", differences: GivenDifference[], full: boolean): Lines {
  const shown = full ? differences : differences.slice(0, MAX_GIVEN_DIFFERENCES);
  const more = differences.length - shown.length;
  return [
    ...shown.flatMap(({ name, here, there }) => [
      "",
      [styled("green", `[${kind}]`), ` ${excerpt(name, 200)}`],
      ...(here === null ? [] : quoteWithMargin(here, styled("red", "- "))),
      ...(there === null ? [] : quoteWithMargin(there, styled("green", "+ "))),
    ]),
    ...(more > 0 ? ["", styled("dim", `${count(more, `more ${kind}`)}. Add --full to see them all.`)] : []),
  ];
}

function differenceLines({ here, there }: BlockDifference, full: boolean): Lines {
  const block = (here ?? there) as Compared;
  const head: Text = [blockTitle(block), styled("dim", ` (turn ${block.turn}, step ${block.step})`)];
  const [minus, plus] = [styled("red", "- "), styled("green", "+ ")];
  if (!here || !there) {
    const text = !full && isFolded(block) ? `${excerpt(block.text, 70)} (${describeSize([block])})` : block.text;
    return [head, ...quoteWithMargin(text.trim() === "" ? JSON.stringify(text) : text, here ? minus : plus)];
  }
  const changes = diffLines(`${here.text}\n`, `${there.text}\n`, { maxEditLength: 2000 });
  if (!changes) return [head, ...quoteWithMargin(here.text, minus), ...quoteWithMargin(there.text, plus)];
  return [
    head,
    ...changes.flatMap(({ value, added, removed }) => {
      const lines = quoteWithMargin(value.slice(0, -1), added ? plus : removed ? minus : "  ");
      if (added || removed || full || lines.length <= 2 * CONTEXT_LINES + 1) return lines;
      const gap = styled("dim", `    … ${lines.length - 2 * CONTEXT_LINES} unchanged lines`);
      return [...lines.slice(0, CONTEXT_LINES), gap, ...lines.slice(-CONTEXT_LINES)];
    }),
  ];
}
