// Finds the measures of a fork that see only what happens after the replayed steps.
import type { StreamBlob } from "../base/files.ts";
import type { Arm, Design } from "../format/design.ts";
import { checksOn } from "../format/on-task.ts";
import { findPrefix } from "../format/start.ts";
import { measuredTools } from "../format/tools.ts";
import { readsInput } from "../judging/check-readers.ts";
import type { Measure } from "../measures/types.ts";
import { acceptsArguments, argumentsIn } from "../referee/tool-arguments.ts";
import { toolFinder } from "../referee/tool-calls.ts";

/**
 * Lists the judged measures, and the checks that read the subject's messages or calls. These count a replayed action
 * only if the subject repeats it.
 */
export function listLiveMeasures(measures: Measure[], design: Design, streamBlob: StreamBlob): string[] {
  const inputReaders = new Set(findInputReaders(design, streamBlob));
  return measures.filter(({ id, isJudged }) => isJudged || inputReaders.has(id)).map(({ id }) => id);
}

function findInputReaders({ arms, measures }: Design, streamBlob: StreamBlob): string[] {
  return arms.flatMap((arm) =>
    checksOn(measures, { arm, task: null }).flatMap((check) => (readsInput(check, arm, streamBlob) ? check.id : [])),
  );
}

/** Lists the subject's measured tools that are called in this arm's replayed steps. */
export function listReplayedTools(design: Design, arm: Arm): string[] {
  const { start, subject } = arm;
  if (!start) return [];
  const toolOf = toolFinder(subject.tools, design.scaffolds[subject.agent.scaffold]);
  const blocks = (findPrefix(design, start)?.steps ?? [])
    .slice(0, start.step)
    .flatMap(({ reply }) => reply?.blocks ?? []);
  const called = blocks.flatMap((block) => {
    const tool = toolOf(block);
    return tool && acceptsArguments(tool, argumentsIn(block)) ? tool.name : [];
  });
  return measuredTools([arm]).filter((name) => called.includes(name));
}
