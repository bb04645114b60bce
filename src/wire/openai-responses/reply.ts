// Assembles a reply of OpenAI's Responses API.

import type { BlockCollector } from "../collector.ts";
import { asFields, asList, asText, type Fields } from "../json.ts";
import { citesUrl, readOpenaiUsage } from "../openai.ts";
import type { ReplyAssembler, ReplyMetadata } from "../reply.ts";
import { type AssistantTurn, parseArguments } from "../writer.ts";
import { isHostedItem, readResponsesItem } from "./request.ts";

export class ResponsesAssembler implements ReplyAssembler {
  closed = false;
  private response: Fields = {};
  private readonly startedItems: Fields[] = [];
  private readonly finishedItems: Fields[] = [];
  /** The text deltas of a message that has not finished. */
  private unfinishedText = "";

  hasContent({ type }: Fields): boolean {
    return asText(type).endsWith(".delta") || asText(type).startsWith("response.output_item.");
  }

  addEvent(event: Fields): void {
    const { type } = event;
    if (type === "response.output_text.delta") this.unfinishedText += asText(event.delta);
    else if (type === "response.output_item.added") this.startedItems.push(asFields(event.item));
    else if (type === "response.output_item.done") {
      this.finishedItems.push(asFields(event.item));
      if (asFields(event.item).type === "message") this.unfinishedText = "";
    } else if (type === "response.completed" || type === "response.incomplete" || type === "response.failed") {
      this.response = { status: type.slice("response.".length), ...asFields(event.response) };
      this.closed = true;
    }
  }

  addBody(body: Fields): void {
    this.response = body;
    this.closed = body.status === "completed" || body.status === "incomplete";
  }

  metadata(): ReplyMetadata {
    const { response } = this;
    const output = this.output();
    const stop = asText(asFields(response.incomplete_details).reason) || asText(response.status) || null;
    const parts = output.flatMap((item) => asList(item.content).map(asFields));
    const hosted = [...this.startedItems, ...output].filter(isHostedItem).map((item) => asText(item.type));
    if (parts.some((part) => citesUrl(part.annotations))) hosted.push("url_citation");
    return {
      stop,
      declined: parts.some((part) => part.type === "refusal"),
      blocked: stop === "content_filter" ? stop : null,
      overflow: false,
      usage: readOpenaiUsage(response.usage, "input_tokens", "output_tokens"),
      hosted,
    };
  }

  readBlocks(collector: BlockCollector): void {
    for (const item of this.output()) readResponsesItem(collector, item, "output");
  }

  toTurn(): AssistantTurn {
    const items = this.output();
    const calls = items
      .filter((item) => item.type === "function_call")
      .map((call) => ({
        id: asText(call.call_id),
        name: asText(call.name),
        input: call.status === "incomplete" ? undefined : parseArguments(call.arguments),
      }));
    return { items, calls, paused: false };
  }

  /** Some servers send the items only one by one, and others only in the closing event. */
  private output(): Fields[] {
    const closingItems = asList(this.response.output).map(asFields);
    const items = this.finishedItems.length >= closingItems.length ? this.finishedItems : closingItems;
    if (this.unfinishedText === "" || (this.closed && items.length > 0)) return items;
    // The deltas are the only copy of the text, because the stream was cut or the server sent no items.
    const content = [{ type: "output_text", text: this.unfinishedText }];
    return [...items, { type: "message", role: "assistant", content }];
  }
}
