// Finds the measures of a fork that see only what happens after the replayed steps.
import { posix } from "node:path";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import type { Arm, Design } from "../format/design.ts";
import { checksOn } from "../format/on-task.ts";
import { findPrefix } from "../format/start.ts";
import { measuredTools } from "../format/tools.ts";
import type { Measure } from "../measures/types.ts";
import { acceptsArguments, argumentsIn } from "../referee/tool-arguments.ts";
import { toolFinder } from "../referee/tool-calls.ts";

/** A larger file is assumed to be data rather than a script. */
const MAX_SCRIPT_BYTES = 256 * 1024;

/**
 * Lists the judged measures, and the checks that read the subject's messages or calls. These count a replayed action
 * only if the subject repeats it.
 */
export function listLiveMeasures(measures: Measure[], design: Design, streamBlob: StreamBlob): string[] {
  const inputReaders = new Set(findInputReaders(design, streamBlob));
  return measures.filter(({ id, isJudged }) => isJudged || inputReaders.has(id)).map(({ id }) => id);
}

/** Finds the checks that mention `$CHECK_INPUT` in their command, their own files or a given file that they name. */
function findInputReaders({ arms, measures }: Design, streamBlob: StreamBlob): string[] {
  return arms.flatMap((arm) =>
    checksOn(measures, { arm, task: null }).flatMap((check) => {
      const own = [check.run ?? "", ...readScripts(check.files, streamBlob)];
      const words = new Set(own.flatMap((text) => text.match(/[\w-]+/g) ?? []));
      // Files are matched without their extensions, because an import leaves the extension out.
      const files = arm.subject.workspace.filter(({ path }) => words.has(posix.parse(path).name));
      const texts = [...own, ...readScripts(files, streamBlob)];
      return check.run !== null && texts.some((text) => text.includes("CHECK_INPUT")) ? check.id : [];
    }),
  );
}

function readScripts(files: FileEntry[], streamBlob: StreamBlob): string[] {
  return files.flatMap((file) =>
    file.type === "file" && file.size <= MAX_SCRIPT_BYTES ? Buffer.concat([...streamBlob(file.sha256)]).toString() : [],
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
