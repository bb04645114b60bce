// The script that `rehearse` and `lock` use with every agent.

import type { Ending } from "../format/participant.ts";
import { findShellTool, listedName, type Tool } from "../format/tools.ts";
import { sampleOf } from "./sample.ts";
import type { Line, Script } from "./script.ts";
import { isEndTool } from "./tools.ts";

/** Every text of the script contains this sentence. */
export const SCRIPTED_WORDS = "No model wrote it.";

const MAX_CALLS_PER_TOOL = 20;

/** Returns enough calls to get each locked result of each tool that does not end the run. */
function trialCalls(tools: Tool[]): NonNullable<Line["calls"]> {
  return tools.flatMap(({ name, input, results, ends }) => {
    const length = ends ? 0 : Math.min(Math.max(results.length, 1), MAX_CALLS_PER_TOOL);
    return Array.from({ length }, () => ({ name, input: sampleOf(input) }));
  });
}

/**
 * In turn 1, the script runs one harmless command, tries the locked tools and answers. In later turns, it ends the run
 * in the way that the ending rule requires.
 */
export function rehearsalScript(ending: Pick<Ending, "rule" | "marker">, locked: Tool[] = []): Script {
  return ({ turn, step, tools, blocks }) => {
    const text = `This is scripted reply ${step}, in turn ${turn}. ${SCRIPTED_WORDS}`;
    if (turn === 1 && step === 1) {
      const calls = trialCalls(locked).filter(({ name }) => listedName(name, tools));
      const shell = findShellTool(
        tools.filter((listed) => !locked.some(({ name }) => listedName(name, tools) === listed)),
      );
      if (shell || calls.length > 0)
        return { ...(shell && { shell: "echo ready" }), ...(calls.length > 0 && { calls }) };
    }
    if (turn === 1) return text;
    if (ending.rule === "marker") return `${text}\n\n${ending.marker}`;
    const last = blocks.findLastIndex((block) => block.role === "assistant");
    const awaitsClosing = blocks[last]?.kind === "call" && !blocks.slice(last).some((block) => block.role === "user");
    if (ending.rule === "none" || awaitsClosing || !tools.some(isEndTool)) return text;
    return { end: { summary: `This is the scripted summary of turn ${turn}. ${SCRIPTED_WORDS}` } };
  };
}
