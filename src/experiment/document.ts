// Parses YAML into plain values. It keeps the position of each value and the order of each map's keys.
import { type Alias, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, type Node, parseDocument, visit } from "yaml";
import { PInspectError } from "../base/errors.ts";
import { count, printable } from "../base/text.ts";
import { MAXIMA } from "./maxima.ts";
import type { Path } from "./problems.ts";

/** The position of a value in the file, and the positions of its parts in their written order. */
export interface SourcePosition {
  offset: number;
  parts: Map<string | number, SourcePosition>;
  /** True for a scalar that has no quotes and is not a block. */
  unquoted?: boolean;
  /** The characters of a scalar, as they were written. */
  written?: string;
}

export interface Located {
  value: unknown;
  position: SourcePosition;
}

export interface Document extends Located {
  /** Returns `file:line:column` for the value. If the value is missing, the nearest enclosing map is used. */
  where(path: Path): string;
}

const REMEDIES: Readonly<Record<string, string>> = {
  MULTIPLE_DOCS: "The file contains several YAML documents. Keep one experiment in each file, and remove this `---`.",
  TAB_AS_INDENT: "YAML does not allow tabs as indentation. Use spaces.",
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put quotes around text that contains ": ".',
  MULTILINE_IMPLICIT_KEY: "Expected `key: value`. Look for a missing space, a no-break space, or a ``` fence.",
  RESOURCE_EXHAUSTION: `Values are nested more than ${MAXIMA.depth} deep.`,
};

/** The message for a value such as `mission: Reach rank #1`. */
const CUT_AT_NUMBER =
  "YAML treats the # and what follows as a comment. Put the text in quotes. If it is a comment, add a space after the #.";

export function parseYaml(text: string, file: string): Document {
  const yaml = text.replace(/\r\n?/g, "\n");
  checkSize(yaml, file);
  const lines = new LineCounter();
  const place = (offset: number) => {
    const { line, col } = lines.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const refuse = (offset: number, message: string): never => {
    throw new PInspectError("input", printable(`${place(offset)}: ${message}`));
  };
  // The library's own check for duplicate keys takes quadratic time.
  const options = { lineCounter: lines, prettyErrors: false, uniqueKeys: false, schema: "core" } as const;
  const parsed = parseDocument(yaml, { ...options, resolveKnownTags: false });
  const fault = parsed.errors[0] ?? parsed.warnings[0];
  if (fault) refuse(fault.pos[0], REMEDIES[fault.code] ?? `This is not valid YAML: ${fault.message}.`);

  const { value, position } = expand(parsed.contents, yaml, refuse);
  const where = (path: Path) => {
    let nearest = position;
    for (const key of path) {
      const part = nearest.parts.get(key);
      if (!part) break;
      nearest = part;
    }
    return place(nearest.offset);
  };
  return { value, position, where };
}

/** Parsing costs far more than splitting into tokens, so the limits are first checked on the tokens. */
function checkSize(yaml: string, file: string): void {
  let tokens = 0;
  let depth = 0;
  for (const token of new Lexer().lex(yaml)) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (depth > MAXIMA.depth) {
      throw new PInspectError("input", printable(`${file}: Values are nested more than ${MAXIMA.depth} deep.`));
    }
    if (++tokens > MAXIMA.tokens) {
      throw new PInspectError(
        "input",
        printable(
          `${file}: The file has more than ${count(MAXIMA.tokens, "YAML token")}. Move long lists into a task file.`,
        ),
      );
    }
  }
}

export function findPosition(root: SourcePosition, path: Path): SourcePosition | undefined {
  return path.reduce<SourcePosition | undefined>((position, key) => position?.parts.get(key), root);
}

/** Builds a map from its entries. */
export function mapOf(entries: Iterable<[string, Located]>, offset: number): Located {
  const list = [...entries];
  return {
    value: Object.fromEntries(list.map(([key, { value }]) => [key, value])),
    position: { offset, parts: new Map(list.map(([key, { position }]) => [key, position])) },
  };
}

type Refuse = (offset: number, message: string) => never;

function offsetOf(node: unknown, fallback: number): number {
  return (node as Node | null)?.range?.[0] ?? fallback;
}

/** Finds the target of each alias, which is the last anchor of that name before it. */
function aliasTargets(root: Node | null, refuse: Refuse): Map<Alias, Node> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node>();
  visit(root, {
    Node(_key, node, ancestors) {
      const offset = offsetOf(node, 0);
      if (ancestors.length > 2 * MAXIMA.depth) refuse(offset, `Values are nested more than ${MAXIMA.depth} deep.`);
      if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
      const target = anchors.get(node.source);
      targets.set(
        node,
        target ??
          refuse(
            offset,
            `No anchor &${node.source} comes before this alias. If it is meant as text, put it in quotes.`,
          ),
      );
      if (targets.size > MAXIMA.aliases)
        refuse(offset, `The file uses more than ${count(MAXIMA.aliases, "alias", "aliases")}. Use fewer.`);
    },
  });
  return targets;
}

function expand(root: Node | null, yaml: string, refuse: Refuse): Located {
  const targets = aliasTargets(root, refuse);
  const resolve = (node: unknown) => (isAlias(node) ? targets.get(node) : node);
  const after = ({ range }: Node) => yaml.slice(range?.[1], range?.[2]);
  let values = 0;
  let characters = 0;

  function scalar(value: unknown, offset: number): unknown {
    if (typeof value !== "string") return Object.is(value, -0) ? 0 : value;
    characters += value.length;
    if (characters > MAXIMA.lockBytes / 4) refuse(offset, "The aliases expand to too much text. Use fewer.");
    return /\p{Cs}/u.test(value)
      ? refuse(offset, "This text contains half of a surrogate pair. Fix its \\u escape.")
      : value;
  }

  function entriesOf(node: unknown, offset: number, depth: number): Map<string, Located> {
    if (!isMap(node)) return refuse(offset, "A merge key (<<) takes a map, or a list of maps.");
    countValue(offset, depth);
    const entries = new Map<string, Located>();
    const written = new Set<string>();
    for (const pair of node.items) {
      const at = offsetOf(pair.key, offset);
      const keyNode = resolve(pair.key);
      if (!isScalar(keyNode))
        return refuse(at, "A key must be a plain word. Put quotes around text that contains braces.");
      // The key is taken as written, so that the level 1.10 is not named 1.1.
      const key = String(scalar(keyNode.source ?? keyNode.value, at));
      if (key === "__proto__") refuse(at, "__proto__ cannot be a key. Choose another name.");
      if (written.has(key)) refuse(at, `The key "${key}" appears twice in this map. Remove one.`);
      written.add(key);
      if (key !== "<<") {
        entries.set(key, walk(pair.value, at, depth + 1));
        continue;
      }
      const merged = resolve(pair.value);
      for (const map of isSeq(merged) ? merged.items : [merged]) {
        for (const [name, entry] of entriesOf(resolve(map), at, depth + 1)) {
          if (!entries.has(name)) entries.set(name, entry);
        }
      }
    }
    return entries;
  }

  function countValue(offset: number, depth: number): void {
    values += 1;
    if (depth > MAXIMA.depth)
      refuse(offset, `Values are nested more than ${MAXIMA.depth} deep, or contain themselves.`);
    if (values > MAXIMA.values)
      refuse(offset, `With its aliases expanded, the file has more than ${count(MAXIMA.values, "value")}. Use fewer.`);
  }

  function walk(given: unknown, offset: number, depth: number): Located {
    const node = resolve(given);
    if (isMap(node)) return mapOf(entriesOf(node, offset, depth), offset);
    countValue(offset, depth);
    if (!isSeq(node)) {
      const value = isScalar(node) ? scalar(node.value, offset) : null;
      const unquoted = isScalar(node) && node.type === "PLAIN";
      if (unquoted && typeof value === "string" && /^[ \t]+#\d/.test(after(node))) refuse(offset, CUT_AT_NUMBER);
      return {
        value,
        position: { offset, parts: new Map(), unquoted, written: isScalar(node) ? node.source : undefined },
      };
    }
    const items = node.items.map((item) => walk(item, offsetOf(item, offset), depth + 1));
    const parts = new Map(items.map(({ position }, index) => [index, position]));
    return { value: items.map(({ value }) => value), position: { offset, parts } };
  }

  return walk(root, offsetOf(root, 0), 0);
}
