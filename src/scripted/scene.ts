// Works out the step and turn of a conversation from the request alone, so that the server keeps no state.

import type { Api } from "../format/model.ts";
import type { Block, HeaderMap, ModelRequest } from "../wire/types.ts";
import { readPosition } from "./position.ts";
import type { Scene } from "./script.ts";
import { isEndTool } from "./tools.ts";

function isUserText(block: Block): boolean {
  return block.kind === "text" && block.role === "user";
}

export function buildScene(api: Api, { model, blocks, display }: ModelRequest, headers: HeaderMap): Scene {
  let [step, turn] = [1, 1];
  // Whether the latest reply has calls, whether one of them ends the run, and the index of the block after that reply.
  let [hasCalls, endsRun, after] = [false, false, 0];
  // A reply without calls finishes a turn. So does a call of the end tool, if a user message follows it.
  const finishesTurn = (until: number): boolean =>
    step > 1 && (!hasCalls || (endsRun && blocks.slice(after, until).some(isUserText)));
  blocks.forEach(({ role, kind, name = "" }, at) => {
    if (role !== "assistant") return;
    if (at > after) {
      turn += Number(finishesTurn(at));
      step++;
      hasCalls = false;
      endsRun = false;
    }
    after = at + 1;
    hasCalls ||= kind === "call";
    endsRun ||= kind === "call" && isEndTool(name);
  });
  const latest = blocks.slice(after);
  return {
    api,
    model,
    blocks: [...blocks],
    headers,
    ...(display && { display }),
    tools: blocks.filter((block) => block.kind === "tool").map((block) => block.name ?? ""),
    said: latest
      .filter(isUserText)
      .map((block) => block.text)
      .join("\n"),
    results: latest.filter((block) => block.kind === "result").map((block) => block.text),
    turn: turn + Number(finishesTurn(blocks.length)),
    step,
    ...readPosition(headers),
  };
}
