// The content of a streamed chat message. Most servers send text, but Mistral sends its reasoning as a list of parts.
import { asFields, asList, asText, type Fields } from "../json.ts";

/** Appends a delta. The content stays a string while every delta is one. If `current` is a list, it is changed. */
export function appendContent(current: unknown, delta: unknown): string | Fields[] {
  if (!Array.isArray(current) && !Array.isArray(delta)) return asText(current) + asText(delta);
  const parts: Fields[] = Array.isArray(current) ? current : toContentParts(current);
  for (const part of toContentParts(delta)) {
    const last = parts.at(-1);
    if (last?.type === "text" && part.type === "text") {
      parts[parts.length - 1] = { ...last, ...part, text: asText(last.text) + asText(part.text) };
    } else if (last?.type === "thinking" && part.type === "thinking" && !last.signature) {
      parts[parts.length - 1] = { ...last, ...part, thinking: appendContent(last.thinking, part.thinking) };
    } else {
      parts.push(part);
    }
  }
  return parts;
}

/** Joins the text parts of the content, leaving out its reasoning. */
export function joinTextParts(content: unknown): string {
  return toContentParts(content)
    .map((part) => (part.type === "text" ? asText(part.text) : ""))
    .join("");
}

function toContentParts(content: unknown): Fields[] {
  if (typeof content === "string") return content === "" ? [] : [{ type: "text", text: content }];
  return asList(content).map(asFields);
}
