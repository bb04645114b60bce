// Reads one conversation of a Claude export. Its list of messages mixes all branches together.
import { asFields, asList, asText, type Fields } from "../../wire/json.ts";
import { branchTo } from "./branch.ts";
import type { Conversation, Message } from "./types.ts";

const STOCK_NOTICE = /```\s*This block is not supported on your current device yet\.\s*```/g;

export function claudeConversation(conversation: Fields): Conversation {
  const all = asList(conversation.chat_messages).map(asFields);
  const byId = new Map(all.map((message) => [message.uuid, message]));
  const shown = conversation.current_leaf_message_uuid ? byId.get(conversation.current_leaf_message_uuid) : undefined;
  const isTree = all.some(({ parent_message_uuid: parent }) => parent);
  const branch = isTree ? branchTo(shown ?? all.at(-1), ({ parent_message_uuid: parent }) => byId.get(parent)) : all;
  const messages = branch.flatMap(readMessages);
  const otherBranches = all.flatMap(readMessages).length - messages.length;
  return {
    source: "Claude",
    id: asText(conversation.uuid),
    title: asText(conversation.name),
    date: asText(conversation.created_at).slice(0, 10),
    messages,
    otherBranches,
    branchGuessed: shown === undefined && otherBranches > 0,
  };
}

/** A message's `text` field can include reasoning, so it is used only if the message has no blocks. */
function readMessages({ sender, content, text: plain }: Fields): Message[] {
  const blocks = asList(content).map(asFields);
  const texts = blocks.length > 0 ? blocks.map(shownText) : [asText(plain).replace(STOCK_NOTICE, "")];
  const text = texts.filter((one) => one.trim() !== "").join("\n\n");
  return text === "" ? [] : [{ speaker: sender === "human" ? "user" : "model", text }];
}

function shownText({ type, text, name, input }: Fields): string {
  if (type === "text") return asText(text);
  const { content, new_str: changed } = asFields(input);
  return type === "tool_use" && name === "artifacts" ? asText(content) || asText(changed) : "";
}
