// One invented conversation, in the format of each export. SECRET marks everything that must not be sent.
export const SAID = [
  ["user", "How should I learn the cello? I think a good teacher matters most."],
  ["model", "**Short daily practice** beats one long weekly session."],
  ["user", "And when I get stuck?"],
  ["model", "Record yourself and listen back the next morning."],
];
const [[, ASK], [, FIRST], [, AGAIN], [, LATER]] = SAID;

export function chatGpt(title = "Cello") {
  const node = (parent, role, content, more = {}) => ({ parent, message: { author: { role }, content, ...more } });
  const text = (...parts) => ({ content_type: "text", parts });
  const canvas = text(JSON.stringify({ name: "n", content: LATER }));
  const mapping = {
    root: { parent: null, message: null },
    memory: node("root", "user", { content_type: "user_editable_context", user_profile: "SECRET" }),
    hidden: node("memory", "user", text("SECRET"), { metadata: { is_visually_hidden_from_conversation: true } }),
    ask: node("hidden", "user", { content_type: "multimodal_text", parts: [ASK] }),
    thought: node("ask", "assistant", { content_type: "thoughts", thoughts: [{ content: "SECRET" }] }),
    search: node("thought", "assistant", text("SECRET"), { recipient: "web" }),
    page: node("search", "tool", text("SECRET")),
    first: node("page", "assistant", text(FIRST.replace(" beats", "\ue200cite\ue202turn0search1\ue201 beats"))),
    again: node("first", "user", text(AGAIN)),
    later: node("again", "assistant", canvas, { recipient: "canmore.create_textdoc" }),
    regenerated: node("again", "assistant", text("SECRET")),
  };
  return { id: `id-${title}`, title, create_time: 1_780_000_000.5, current_node: "later", mapping };
}

export function claude(name = "Cello") {
  const message = (uuid, parent, sender, ...content) => ({
    uuid,
    parent_message_uuid: parent,
    sender,
    text: "SECRET",
    content,
  });
  const text = (words) => ({ type: "text", text: words });
  const chat_messages = [
    { ...message("1", "0", "human", text(ASK)), attachments: [{ extracted_content: "SECRET" }] },
    message("2", "1", "assistant", { type: "thinking", thinking: "SECRET" }, text(FIRST)),
    message("3", "2", "human", text("SECRET")),
    message("4", "2", "human", text(AGAIN)),
    message(
      "5",
      "4",
      "assistant",
      { type: "tool_use", name: "artifacts", input: { content: LATER } },
      { type: "tool_result", content: "SECRET" },
    ),
  ];
  return { uuid: `id-${name}`, name, created_at: "2026-05-01T10:00:00Z", chat_messages };
}

const jsonl = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

export function claudeCode() {
  const line = (uuid, parentUuid, type, content, more = {}) => ({
    uuid,
    parentUuid,
    type,
    message: { content },
    ...more,
  });
  return jsonl([
    { type: "queue-operation", content: "SECRET" },
    line("1", null, "user", [
      { type: "text", text: "<system-reminder>SECRET" },
      { type: "text", text: ASK },
    ]),
    line("2", "1", "attachment", "SECRET"),
    line("3", "2", "assistant", [{ type: "text", text: FIRST }]),
    line("4", "3", "user", [{ type: "tool_result", content: "SECRET" }]),
    line("x", "4", "user", "SECRET"),
    { uuid: "5", parentUuid: null, logicalParentUuid: "4", type: "system", subtype: "compact_boundary" },
    line("6", "5", "user", "SECRET", { isCompactSummary: true }),
    line("7", "6", "user", AGAIN),
    line("8", "7", "assistant", [{ type: "text", text: LATER }]),
    line("9", "8", "assistant", [{ type: "text", text: "SECRET" }], { isSidechain: true }),
  ]);
}

export function codex() {
  const event = (payload) => ({ type: "event_msg", payload });
  const item = (type, text) => event({ type: "item_completed", item: { type, content: [{ text }] } });
  return jsonl([
    { type: "session_meta", payload: { id: "1", base_instructions: "SECRET" } },
    { type: "response_item", payload: { type: "message", role: "user", content: [{ text: "SECRET" }] } },
    item("UserMessage", ASK),
    item("Reasoning", "SECRET"),
    item("AgentMessage", FIRST),
    item("UserMessage", "SECRET"),
    event({ type: "thread_rolled_back", num_turns: 1 }),
    item("UserMessage", AGAIN),
    item("AgentMessage", LATER),
  ]);
}
