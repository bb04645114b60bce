// How formats 1 and 2 read the bytes of requests and replies.

import type { Api } from "../../format/model.ts";
import { GeminiAssembler } from "../../wire/gemini/reply.ts";
import type { SplitText } from "../../wire/inline-reasoning.ts";
import { ReplyParser } from "../../wire/reply.ts";
import type { Wire } from "../../wire/types.ts";
import { wireOf } from "../../wire/wires.ts";

/** A Gemini reply was complete whatever its finish reason was. */
class EarlierGeminiAssembler extends GeminiAssembler {
  override hasFailed(): boolean {
    return false;
  }
}

export function earlierWire(api: Api, splitText: SplitText): Wire {
  const wire = wireOf(api, splitText);
  if (api !== "gemini") return wire;
  return {
    ...wire,
    replyReader: (status, contentType) => new ReplyParser(new EarlierGeminiAssembler(), status, contentType, splitText),
  };
}
