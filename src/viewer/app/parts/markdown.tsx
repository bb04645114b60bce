// Markdown as nodes. HTML stays text, and a link or an image is its words and its address, so nothing loads or runs.

import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Verbatim } from "./fold.tsx";

/** The lexer's time grows with the square of a paragraph's length, so a text past either limit is shown as it is. */
const LONGEST_TEXT = 100_000;
const LONGEST_PARAGRAPH = 8_000;

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => {
    const plain = <Verbatim text={text} lines={60} />;
    if (text.length > LONGEST_TEXT || text.split("\n\n").some(({ length }) => length > LONGEST_PARAGRAPH)) return plain;
    try {
      return <div class="prose">{nodesOf(lexer(text, { gfm: true, breaks: true }), 0)}</div>;
    } catch {
      // Nested past the depth of the stack.
      return plain;
    }
  }, [text]);
}

/** Below this depth, markup is shown as it was written. */
const DEEPEST = 24;

function nodesOf(tokens: Token[], depth: number): ComponentChild[] {
  return tokens.map((token) => (depth > DEEPEST ? token.raw : nodeOf(token as MarkedToken, depth + 1)));
}

function nodeOf(token: MarkedToken, depth: number): ComponentChild {
  const inner = "tokens" in token && token.tokens ? nodesOf(token.tokens, depth) : null;
  switch (token.type) {
    case "space":
      return null;
    case "heading":
      return h(`h${Math.min(6, token.depth + 2)}`, null, inner);
    case "paragraph":
      return <p>{inner}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, inner);
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map((item) => <li>{nodesOf(item.tokens, depth)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return tableOf(token, depth);
    case "link":
      return token.raw.startsWith("[") ? [inner, " ", <span class="address">({token.href})</span>] : token.raw;
    case "image":
      return <span class="address">{token.raw}</span>;
    case "text":
      return inner ?? token.raw;
    case "escape":
      return token.text;
    default:
      return <span class="raw">{token.raw}</span>;
  }
}

function tableOf({ header, rows }: Tokens.Table, depth: number): VNode {
  const rowOf = (cells: Tokens.TableCell[], tag: "th" | "td"): VNode => (
    <tr>{cells.map(({ tokens, align }) => h(tag, { class: align ?? undefined }, nodesOf(tokens, depth)))}</tr>
  );
  return (
    <div class="scroll">
      <table>
        <thead>{rowOf(header, "th")}</thead>
        <tbody>{rows.map((cells) => rowOf(cells, "td"))}</tbody>
      </table>
    </div>
  );
}
