// Compares the blocks that were sent to the model in two runs.
import { diffArrays } from "diff";
import { getOwn } from "../base/values.ts";
import type { SourcedBlock } from "../format/events.ts";

/** The fields of a block that a comparison needs. */
export type Compared = Pick<SourcedBlock, "source" | "role" | "kind" | "text" | "index"> & {
  name: string | null;
  file: string | null;
  thread: string;
  turn: number;
  step: number;
  prefix?: true;
};

/** A block that only one run has, or whose text differs between the runs. */
export interface BlockDifference<Block = Compared> {
  /** The block in the first run, or null if only the second run has it. */
  here: Block | null;
  there: Block | null;
}

/** A setting or an input file that differs. A side is null if that run does not have it. */
export interface GivenDifference {
  name: string;
  here: string | null;
  there: string | null;
}

export function givenDifferences(here: Record<string, string>, there: Record<string, string>): GivenDifference[] {
  return [...new Set([...Object.keys(here), ...Object.keys(there)])]
    .map((name) => ({ name, here: getOwn(here, name) ?? null, there: getOwn(there, name) ?? null }))
    .filter((sides) => sides.here !== sides.there);
}

/** With more differences than this, aligning two runs is slow and not useful, so every block is listed instead. */
const MAX_EDITS = 4000;

/** With `inputsOnly`, the model's own output and tool results are not compared, unless a fork replaced them. */
export function differences<Block extends Compared>(
  first: Block[],
  second: Block[],
  { inputsOnly = false } = {},
): BlockDifference<Block>[] {
  const replaced = findReplacedResults(first, second);
  const places = new Set(replaced.map(({ here }) => here && placeInPrefix(here)));
  const isAligned = (block: Block): boolean =>
    !(block.prefix && places.has(placeInPrefix(block))) && !(inputsOnly && isModelOrToolOutput(block));
  return [...replaced, ...alignBlocks(first.filter(isAligned), second.filter(isAligned))];
}

/** Whether either side of a difference is an input of the experiment. */
export function isInputDifference({ here, there }: BlockDifference): boolean {
  return [here, there].some((block) => block !== null && !isModelOrToolOutput(block));
}

function placeInPrefix({ step, index }: Compared): string {
  return `${step} ${index}`;
}

/**
 * Pairs each tool result that a fork replaced with the result at the same place in the other fork. Their sources
 * differ, so aligning the two runs would not pair them.
 */
function findReplacedResults<Block extends Compared>(first: Block[], second: Block[]): BlockDifference<Block>[] {
  const resultsOf = (blocks: Block[]): Map<string, Block> => {
    const results = new Map<string, Block>();
    for (const part of blocks.filter(({ prefix, kind }) => prefix && kind === "result")) {
      const start = results.get(placeInPrefix(part));
      results.set(placeInPrefix(part), start ? { ...start, text: start.text + part.text } : part);
    }
    return results;
  };
  const others = resultsOf(second);
  return [...resultsOf(first)].flatMap(([place, here]) => {
    const there = others.get(place);
    return there && here.text !== there.text && isInputDifference({ here, there }) ? { here, there } : [];
  });
}

function alignBlocks<Block extends Compared>(first: Block[], second: Block[]): BlockDifference<Block>[] {
  const [here, there] = [joinAroundFiles(first), joinAroundFiles(second)];
  const comparator = (a: Block, b: Block): boolean => a.text === b.text && blockCategory(a) === blockCategory(b);
  const changes = diffArrays(here, there, { comparator, maxEditLength: MAX_EDITS }) ?? [
    { value: here, removed: true, added: false },
    { value: there, removed: false, added: true },
  ];
  const found: BlockDifference<Block>[] = [];
  for (const [at, { value, added, removed }] of changes.entries()) {
    const next = changes[at + 1];
    const changed = removed ? pairBlocks(value, next?.added ? next.value : []) : [];
    const alone = added && !changes[at - 1]?.removed ? pairBlocks([], value) : [];
    for (const difference of [...changed, ...alone]) found.push(difference);
  }
  return found;
}

/** Joins the text before and after a project file, because the other run may have that text as a single block. */
function joinAroundFiles<Block extends Compared>(parts: Block[]): Block[] {
  const joined: Block[] = [];
  let open = -1;
  for (const part of parts) {
    const before = joined[open];
    const isAfterFile = before && open < joined.length - 1 && before.step === part.step && before.index === part.index;
    if (isAfterFile && blockCategory(before) === blockCategory(part))
      joined[open] = { ...before, text: before.text + part.text };
    else if (part.file) joined.push(part);
    else open = joined.push(part) - 1;
  }
  return joined;
}

/** Whether a block is the model's own output or a tool result, as opposed to an input of the experiment. */
function isModelOrToolOutput({ source, role }: Compared): boolean {
  return source === "model" || source === "tool" || (source === "scaffold" && role === "tool");
}

function blockCategory({ source, kind, role, name, file, thread }: Compared): string {
  // Only some APIs name the tool in its result.
  return [source, kind, role, kind === "result" ? null : name, file, thread].join("\0");
}

/**
 * Pairs the blocks of one changed section. Input texts that share a sentence are paired first, then the rest in order.
 */
function pairBlocks<Block extends Compared>(here: Block[], there: Block[]): BlockDifference<Block>[] {
  const found = here.map((block): BlockDifference<Block> => ({ here: block, there: null }));
  const bySentence = (block: Block): string[] => {
    const sentences = isModelOrToolOutput(block)
      ? []
      : block.text.split(/\n|(?<=[.!?:]) /).map((sentence) => sentence.trim());
    return sentences.filter((sentence) => sentence !== "").map((sentence) => `${blockCategory(block)}\0${sentence}`);
  };
  const inOrder = (block: Block): string[] => [`${blockCategory(block)}\0${block.text.trim() === ""}`];
  let left = there;
  for (const matchKeys of [bySentence, inOrder]) {
    const waiting = new Map<string, BlockDifference<Block>[]>();
    for (const difference of found.toReversed()) {
      for (const key of difference.here && !difference.there ? matchKeys(difference.here) : []) {
        waiting.set(key, waiting.get(key) ?? []);
        waiting.get(key)?.push(difference);
      }
    }
    left = left.filter((block) => {
      for (const key of matchKeys(block)) {
        const candidates = waiting.get(key) ?? [];
        while (candidates.at(-1)?.there) candidates.pop();
        const pair = candidates.pop();
        if (pair) pair.there = block;
        if (pair) return false;
      }
      return true;
    });
  }
  return [...found, ...left.map((block) => ({ here: null, there: block }))];
}
