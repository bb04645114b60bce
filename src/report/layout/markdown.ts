import { printable } from "../../base/text.ts";
import { capitalise, formatReportCell, oneLine, type PlainPart, type ReportCell } from "./parts.ts";

export function markdownLines(parts: PlainPart[]): string[] {
  return parts.flatMap((part, index) => [...(index > 0 ? [""] : []), ...renderMarkdownPart(part)]);
}

function renderMarkdownPart(part: PlainPart): string[] {
  if ("heading" in part) return [`${"#".repeat(part.level)} ${escapeMarkdown(part.heading)}`];
  if ("text" in part) {
    const text = escapeMarkdown(part.text);
    if (part.tone === "lead") return [`**${text}**`];
    return [part.tone === "warning" || part.tone === "scripted" ? `> **Note:** ${text}` : text];
  }
  if ("facts" in part)
    return part.facts.map(([name, text]) => `- **${escapeMarkdown(capitalise(name))}:** ${escapeMarkdown(text)}`);
  if ("command" in part) return ["```sh", part.command, "```"];
  if ("image" in part) return [`![${escapeMarkdown(part.alt)}](${part.image})`];
  if ("quote" in part) {
    const source = part.source ? ["", escapeMarkdown(part.source.text)] : [];
    return [`**${escapeMarkdown(part.label)}**`, "", ...formatBlockQuote(part.quote), ...source];
  }
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const row = (cells: ReportCell[]): string =>
    line(part.header.map((_, column) => escapeMarkdown(formatReportCell(cells[column] ?? ""))));
  return [row(part.header), line(part.header.map(() => "---")), ...part.rows.map(row)];
}

/** Matches inline markup, and any character that could start a link, an emoji, a list or a horizontal rule. */
const MARKDOWN = /[\\`*_[\]<>|~&#$@!{}]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)](?= |$)/gi;

function escapeMarkdown(text: string): string {
  return oneLine(text).replace(MARKDOWN, (mark) => `\\${mark}`);
}

/** Formats a block quote that keeps the text's line breaks and indentation. */
function formatBlockQuote(text: string): string[] {
  const lines = printable(text.replace(/\r\n/g, "\n")).trimEnd().split("\n");
  return lines.map((line, n) => {
    if (line.trim() === "") return ">";
    const indent = "&nbsp;".repeat(line.length - line.trimStart().length);
    return `> ${indent}${escapeMarkdown(line)}${lines[n + 1]?.trim() ? "  " : ""}`;
  });
}
