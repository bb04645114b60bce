// Serialises a drawing as a standalone SVG file, in the light theme.
import { type ComponentChild, isValidElement, toChildArray } from "preact";
import { printable } from "../../base/text.ts";

/** The colours of the viewer's light theme. */
export const COLOURS: Record<string, string> = {
  card: "#ffffff",
  well: "#f2f3f2",
  line: "#e3e5e6",
  grey: "#a4aab1",
  muted: "#5d6670",
  ink: "#1b2026",
  blue: "#0b69a8",
  "blue-bar": "#84b8de",
  "blue-soft": "#e9f2f9",
  amber: "#a86200",
  "amber-bar": "#f2bf68",
  "amber-soft": "#fcecca",
  green: "#007a5a",
  "green-bar": "#7fcdb5",
  purple: "#9c4478",
  "purple-bar": "#dfa9c8",
  red: "#b8400a",
  slate: "#5d6670",
  "slate-bar": "#b9c2cb",
  caution: "#8a5000",
};

/** Components are called as plain functions, so a drawing cannot use hooks. A link is replaced by its children. */
export function serialiseSvg(node: ComponentChild): string {
  if (!isValidElement(node)) return escapeXml(String(node));
  const { children, ...attributes } = node.props;
  const inner = (nodes: ComponentChild): string => toChildArray(nodes).map(serialiseSvg).join("");
  if (typeof node.type !== "string") return inner((node.type as (props: object) => ComponentChild)(node.props));
  if (node.type === "a") return inner(children);
  const written = Object.entries(attributes).flatMap(([name, value]) => {
    return value === undefined
      ? []
      : ` ${name}="${escapeXml(COLOURS[/^var\(--(.+)\)$/.exec(`${value}`)?.[1] ?? ""] ?? `${value}`)}"`;
  });
  return `<${node.type}${written.join("")}>${inner(children)}</${node.type}>`;
}

function escapeXml(text: string): string {
  // XML cannot represent control characters, lone surrogates, U+FFFE or U+FFFF.
  const legal = printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd");
  return legal.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
