/** Stretches of neighbouring lines. */
export interface LineChanges {
  added: string[];
  removed: string[];
}

/**
 * The lines that one text has more often than the other, in linear time. Line ends and blank lines are no changes, and
 * neither is a line that only moved.
 */
export function lineChanges(before: string, after: string): LineChanges {
  const [old, now] = [before.split("\n"), after.split("\n")];
  const same = (a: string | undefined, b: string | undefined): boolean => a?.trimEnd() === b?.trimEnd();
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && same(old[head], now[head])) head++;
  while (head + tail < shorter && same(old.at(-1 - tail), now.at(-1 - tail))) tail++;
  const [oldRest, nowRest] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  return { added: linesBeyond(nowRest, oldRest), removed: linesBeyond(oldRest, nowRest) };
}

function linesBeyond(lines: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const line of others) left.set(line.trimEnd(), (left.get(line.trimEnd()) ?? 0) + 1);
  left.delete("");
  const stretches: string[][] = [[]];
  for (const line of lines) {
    const count = left.get(line.trimEnd()) ?? 0;
    if (count === 0) stretches.at(-1)?.push(line);
    else left.set(line.trimEnd(), count - 1);
    if (count > 0 && stretches.at(-1)?.length) stretches.push([]);
  }
  return stretches.map((stretch) => stretch.join("\n")).filter((text) => text.trim() !== "");
}
