// One conversation of a ChatGPT export.
import { asFields, asList, asText, type Fields, tryJson } from "../../wire/json.ts";
import { branchTo } from "./branch.ts";
import type { Conversation, Message } from "./types.ts";

/** ChatGPT puts citations and widgets between these private-use characters. For an entity, the page shows its name. */
const WIDGET = /\ue200([^\ue201]*)\ue201|【\d+(?::\d+)?†[^】]*】/g;

export function chatGptConversation(conversation: Fields): Conversation {
  const nodes = new Map(Object.entries(asFields(conversation.mapping)).map(([id, node]) => [id, asFields(node)]));
  const shown = nodes.get(asText(conversation.current_node));
  const branch = branchTo(shown ?? newestLeaf(nodes), ({ parent }) => nodes.get(asText(parent)));
  const messages = branch.flatMap(readMessages);
  const created = new Date(Number(conversation.create_time) * 1000);
  return {
    source: "ChatGPT",
    id: asText(conversation.conversation_id) || asText(conversation.id),
    title: asText(conversation.title),
    date: created.getTime() > 0 ? created.toISOString().slice(0, 10) : "",
    messages,
    otherBranches: [...nodes.values()].flatMap(readMessages).length - messages.length,
    branchGuessed: shown === undefined,
  };
}

function newestLeaf(nodes: Map<string, Fields>): Fields | undefined {
  const parents = new Set([...nodes.values()].map(({ parent }) => parent));
  const timeOf = ({ message }: Fields): number => Number(asFields(message).create_time) || 0;
  const leaves = [...nodes].flatMap(([id, node]) => (parents.has(id) ? [] : [node]));
  return leaves.sort((a, b) => timeOf(a) - timeOf(b)).at(-1);
}

function readMessages(node: Fields): Message[] {
  const { author, content, recipient, metadata, channel } = asFields(node.message);
  const { role } = asFields(author);
  const isHidden = asFields(metadata).is_visually_hidden_from_conversation || channel === "analysis";
  if (isHidden || (role !== "user" && role !== "assistant")) return [];
  const { content_type: type, parts, text: whole } = asFields(content);
  const pieces = asList(parts).map((part) => (typeof part === "string" ? part : asText(asFields(part).text)));
  const written = pieces.join("\n") || asText(whole);
  let text = "";
  if (asText(recipient).startsWith("canmore.")) text = canvasText(written);
  else if ((recipient ?? "all") === "all" && (type === "text" || type === "multimodal_text")) text = written;
  text = text.replace(WIDGET, (_, inner = "") => entityName(inner)).replace(/[\ue203-\ue206]/g, "");
  return text.trim() === "" ? [] : [{ speaker: role === "user" ? "user" : "model", text }];
}

function entityName(widget: string): string {
  const [kind, json = ""] = widget.split("\ue202");
  return kind === "entity" ? asText(asList(tryJson(json))[1]) : "";
}

function canvasText(json: string): string {
  const { content, updates } = asFields(tryJson(json));
  return [content, ...asList(updates).map((update) => asFields(update).replacement)].map(asText).join("\n").trim();
}
