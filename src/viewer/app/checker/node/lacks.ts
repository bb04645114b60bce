import type { CheckerMessage } from "../messages.ts";

/**
 * Ends the check without a verdict, because it needs a part of Node that the files here do not replace. Throwing is not
 * enough, since `verify` would report the error as a fault of the record.
 */
export function lacks(name: string): never {
  const reason = `Checking this record needs ${name}, which a browser lacks. Use "pinspect verify".`;
  postMessage({ check: { relation: "unchecked", reason } } satisfies CheckerMessage);
  throw new Error(reason);
}

/** Gives `target` a function that calls `lacks` for each of the names that it does not have. */
export function addMissing(target: object, prefix: string, names: string[]): void {
  for (const name of names) {
    if (!(name in target)) Object.assign(target, { [name]: () => lacks(prefix + name) });
  }
}
