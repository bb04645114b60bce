// Vertex may stream a call's arguments in pieces, each a value at a JSON path.
import { asFields, asList, asText, type Fields } from "../json.ts";

/** Matches one step of a path, such as `.name`, `[0]` and `['a name']`. */
const STEP = /\.([^.[]+)|\[(\d+)\]|\[(['"])(.*?)\3\]/g;
const MAX_STEPS = 100;

/** Adds the pieces to `args`. A string is appended to the string that is already at its path. */
export function addArguments(args: Fields, pieces: unknown): void {
  for (const piece of asList(pieces).map(asFields)) {
    const steps = [...asText(piece.jsonPath).matchAll(STEP)].slice(0, MAX_STEPS);
    let parent = args;
    for (const [at, [, name, index, , quoted]] of steps.entries()) {
      // A list grows by one item at a time.
      const key = Array.isArray(parent) ? Math.min(Number(index ?? 0), parent.length) : (name ?? quoted ?? index ?? "");
      const next = steps[at + 1];
      if (next === undefined) {
        const { stringValue, numberValue, boolValue } = piece;
        const isText = typeof stringValue === "string";
        parent[key] = isText ? asText(parent[key]) + stringValue : (numberValue ?? boolValue ?? null);
        continue;
      }
      if (!Object.hasOwn(parent, key) || typeof parent[key] !== "object" || parent[key] === null) {
        parent[key] = next[2] === undefined ? Object.create(null) : [];
      }
      parent = parent[key] as Fields;
    }
  }
}
