// How formats 1 and 2 read the bytes of requests and replies.

import type { Api } from "../../format/model.ts";
import { APIS } from "../../wire/apis.ts";
import { GeminiAssembler } from "../../wire/gemini/reply.ts";
import type { SplitText } from "../../wire/inline-reasoning.ts";
import { type ReplyAssembler, type ReplyMetadata, ReplyParser } from "../../wire/reply.ts";
import type { ModelReply, Wire } from "../../wire/types.ts";
import { wireOf } from "../../wire/wires.ts";

/** A Gemini reply was complete whatever its finish reason was. */
class EarlierGeminiAssembler extends GeminiAssembler {
  override hasFailed(): boolean {
    return false;
  }
}

/** Only the API's own fields were read, and a block was a refusal like any other. */
class EarlierReplyParser extends ReplyParser {
  /** A body that broke off or never came was read as a fault of the server. */
  override end(): ModelReply {
    return super.end();
  }

  protected override readAfterError(): void {
    // Nothing after an error was read.
  }

  protected override readMetadata(): ReplyMetadata {
    const metadata = this.assembler.metadata();
    return { ...metadata, declined: metadata.declined || metadata.blocked !== null, blocked: null };
  }
}

export function earlierWire(api: Api, splitText: SplitText): Wire {
  const createAssembler = (): ReplyAssembler =>
    api === "gemini" ? new EarlierGeminiAssembler() : APIS[api].createAssembler();
  return {
    ...wireOf(api, splitText),
    replyReader: (status, contentType) => new EarlierReplyParser(createAssembler(), status, contentType, splitText),
  };
}
