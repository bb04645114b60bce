// Compares what an agent program sends with what the lock pinned.
import { excerpt } from "../base/text.ts";
import type { Mask, PinnedBlock } from "../format/scaffold.ts";
import type { Block } from "../wire/types.ts";

export type UnsourcedBlock = Omit<PinnedBlock, "source">;

/** Returns the function that gives a block its pinned form, in which each masked value is replaced by its name. */
export function masker(masks: Mask[]): (block: Block) => UnsourcedBlock {
  const patterns = masks.map(({ name, pattern }) => ({ name, pattern: new RegExp(pattern, "gu") }));
  return ({ kind, role, name, text }) => ({
    kind,
    role,
    name: name ?? null,
    text: patterns.reduce((masked, mask) => masked.replace(mask.pattern, () => `{{${mask.name}}}`), text),
  });
}

export function blockKey({ kind, role, name, text }: Block | UnsourcedBlock): string {
  return `${kind}\0${role}\0${name ?? ""}\0${text}`;
}

/** Programs append the locked system text to their own. This splits the block, so that each piece has one source. */
export function splitAround(block: Block, system: string | null): Block[] {
  const at = system && block.role === "system" && block.kind === "text" ? block.text.lastIndexOf(system) : -1;
  if (!system || at < 0) return [block];
  const texts = [block.text.slice(0, at), system, block.text.slice(at + system.length)];
  return texts.filter((text) => text !== "").map((text) => ({ ...block, text }));
}

/**
 * The placeholder for the turn's message in a pinned request. The message is checked separately, and may be relayed
 * text that no lock can contain.
 */
export const MESSAGE = "{{message}}";

/** A request as a lock pins it. */
export function pinnedForm(
  blocks: Block[],
  { message, system, mask }: { message: string | null; system: string | null; mask: (block: Block) => UnsourcedBlock },
): UnsourcedBlock[] {
  return blocks.flatMap((block) => {
    if (block.role === "user" && block.text === message) return mask({ ...block, text: MESSAGE });
    return splitAround(block, system).map((piece) => {
      return piece.text === system ? { ...mask(piece), text: piece.text } : mask(piece);
    });
  });
}

/** Says where two sequences of blocks first differ; null if they do not. */
export function firstDifference(pinned: UnsourcedBlock[], sent: UnsourcedBlock[], holder = "the lock"): string | null {
  for (let index = 0; index < Math.max(pinned.length, sent.length); index++) {
    const [wanted, got] = [pinned[index], sent[index]];
    if (!got) return wanted ? `it lacks ${describeBlock(wanted)}` : null;
    if (!wanted) return `it adds ${describeBlock(got)}`;
    if (blockKey(wanted) === blockKey(got)) continue;
    if (!sent.some((block) => blockKey({ ...block, text: "" }) === blockKey({ ...wanted, text: "" }))) {
      return `it lacks ${describeBlock(wanted)}`;
    }
    if (blockKey({ ...wanted, text: "" }) !== blockKey({ ...got, text: "" })) return `it adds ${describeBlock(got)}`;
    let at = 0;
    while (wanted.text[at] === got.text[at]) at++;
    const around = ({ text }: UnsourcedBlock): string => JSON.stringify(text.slice(Math.max(0, at - 30), at + 50));
    return `${nameBlock(got)} has ${around(got)} where ${holder} has ${around(wanted)}`;
  }
  return null;
}

function nameBlock({ kind, role, name }: UnsourcedBlock): string {
  return kind === "tool" ? `the tool ${name}` : `the ${role} ${kind}`;
}

function describeBlock(block: UnsourcedBlock): string {
  return block.kind === "tool" ? nameBlock(block) : `${nameBlock(block)} ${JSON.stringify(excerpt(block.text))}`;
}
