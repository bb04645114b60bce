// Parses Markdown into a tree that keeps every word of the text. Anything that may not be meant as markup is left as
// written. HTML stays text, and links and images become their text and URL, so nothing loads or runs.
import { lexer, type MarkedToken, type Token, type Tokens } from "marked";

export type Markup = string | { tag: string; class?: string; children: Markup[] };

/** The lexer takes quadratic time in a paragraph's length, so text over either limit is shown unformatted. */
const MAX_TEXT_LENGTH = 100_000;
const MAX_PARAGRAPH_LENGTH = 8_000;
/** Markup that is nested deeper than this is shown as it was written. */
const MAX_DEPTH = 24;

const INLINE_TAGS = new Set(["strong", "em", "del", "code", "span"]);
/** Characters of scripts that do not put spaces between words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}`;
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{N}_])+`, "gu");
/** The characters allowed around inline markup. Anywhere else, a mark is probably part of a formula, path or name. */
const ALLOWED_BEFORE = new RegExp(`^$|[\\s(["'“‘«—–（，。：；、${UNSPACED}]`, "u");
const ALLOWED_AFTER = new RegExp(`^$|[\\s)\\]"'”’»—–.,:;!?）（，。：；、！？${UNSPACED}-]`, "u");

/** Returns null if the text must be shown as it was written. */
export function parseMarkdown(text: string): Markup[] | null {
  if (text.length > MAX_TEXT_LENGTH || text.split("\n\n").some(({ length }) => length > MAX_PARAGRAPH_LENGTH))
    return null;
  try {
    const blocks = lexer(text, { gfm: true, breaks: true }).map((token) => {
      const block = convertToken(token as MarkedToken, 0);
      return hasSameWords(token.raw, [block]) ? block : asWritten(token);
    });
    return hasSameWords(text, blocks) ? blocks : null;
  } catch {
    // The nesting was deep enough to overflow the stack.
    return null;
  }
}

/** Returns the text that a user would get by copying it from the page. */
export function markupText(nodes: Markup[]): string {
  return nodes
    .map((node) => {
      if (typeof node === "string") return node;
      return INLINE_TAGS.has(node.tag) ? markupText(node.children) : `\n${markupText(node.children)}\n`;
    })
    .join("");
}

function hasSameWords(text: string, nodes: Markup[]): boolean {
  return text.match(WORD)?.join(" ") === markupText(nodes).match(WORD)?.join(" ");
}

function element(tag: string, children: Markup[], className?: string): Markup {
  return { tag, class: className, children };
}

function asWritten({ raw }: Token): Markup {
  return element("pre", [raw.trimEnd()]);
}

function convertTokens(tokens: Token[], depth: number): Markup[] {
  return tokens.map((token, n) => {
    const isDelimited =
      ALLOWED_BEFORE.test(tokens[n - 1]?.raw.at(-1) ?? "") && ALLOWED_AFTER.test(tokens[n + 1]?.raw[0] ?? "");
    const needsDelimiters = ["strong", "em", "del", "link"].includes(token.type);
    return depth > MAX_DEPTH || (needsDelimiters && !isDelimited)
      ? token.raw
      : convertToken(token as MarkedToken, depth + 1);
  });
}

function convertToken(token: MarkedToken, depth: number): Markup {
  const inner = "tokens" in token && token.tokens ? convertTokens(token.tokens, depth) : [];
  switch (token.type) {
    case "space":
      return "";
    case "heading":
      return element(`h${Math.min(6, token.depth + 2)}`, inner);
    case "paragraph":
      return element("p", inner);
    case "blockquote":
      return element(token.type, inner);
    case "strong":
    case "em":
    case "del":
      return isEmphasis(token) ? element(token.type, inner) : token.raw;
    case "br":
    case "hr":
      return element(token.type, []);
    case "code":
      return element("pre", [...(token.lang ? [element("div", [token.lang], "hint")] : []), token.text]);
    case "codespan":
      return element("code", [token.text]);
    case "list":
      return element(
        token.ordered ? "ol" : "ul",
        token.items.map((item) => convertListItem(item, depth)),
      );
    case "table":
      return convertTable(token, depth);
    case "link":
      if (token.raw !== `[${token.text}](${token.href})`) return token.raw;
      return element("span", [...inner, " ", element("span", [`(${token.href})`], "address")]);
    case "image":
      return element("span", [token.raw], "address");
    case "text":
      return token.tokens ? element("span", inner) : token.raw;
    default:
      return element("span", [token.raw], "raw");
  }
}

/** Rejects false matches such as `__init__`, `~5 to ~10`, `count(*) or sum(*)` and `*.py,*`. */
function isEmphasis({ type, raw }: Token): boolean {
  if (type === "del") return raw.startsWith("~~");
  return type === "em" ? /^\*[^)\]'",./]/.test(raw) : /^\*\*[^)\]/]/.test(raw);
}

/** The list marker is rendered as text, which preserves the original numbers and any plus or minus sign. */
function convertListItem({ raw, tokens }: Tokens.ListItem, depth: number): Markup {
  const [marker = ""] = /\d+[.)]|[-+]|\*/.exec(raw) ?? [];
  const content = element("div", convertTokens(tokens, depth));
  return element("li", [element("div", [marker === "*" ? "•" : marker], "marker"), content]);
}

function convertTable(table: Tokens.Table, depth: number): Markup {
  const { header, rows, raw } = table;
  // The lexer splits cells at a pipe even inside code, and drops any cells beyond the header's columns.
  const countCells = (line: string): number =>
    line
      .trim()
      .replace(/\\\||^\||\|$/g, "")
      .split("|").length;
  const isSplit = [header, ...rows].flat().some(({ text }) => text.split("`").length % 2 === 0);
  if (isSplit || raw.split("\n").some((line) => countCells(line) > header.length)) return asWritten(table);
  const convertRow = (cells: Tokens.TableCell[], tag: "th" | "td"): Markup => {
    const nodes = cells.map(({ tokens, align }) => element(tag, convertTokens(tokens, depth), align ?? undefined));
    return element("tr", nodes);
  };
  const body = rows.map((cells) => convertRow(cells, "td"));
  return element(
    "div",
    [element("table", [element("thead", [convertRow(header, "th")]), element("tbody", body)])],
    "scroll",
  );
}
