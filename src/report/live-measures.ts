// The measures of a fork that see only what follows its replayed steps.
import { posix } from "node:path";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import type { Arm, Design } from "../format/design.ts";
import { checksOn } from "../format/on-task.ts";
import { prefixOf } from "../format/start.ts";
import { measuredTools } from "../format/tools.ts";
import type { Measure } from "../measures/types.ts";
import { acceptsArguments, argumentsIn } from "../referee/tool-arguments.ts";
import { toolFinder } from "../referee/tool-calls.ts";

/** A larger file is data, and not a script. */
const LARGEST_SCRIPT = 256 * 1024;

/**
 * Lists the judged measures, and the checks that read the subject's messages or calls. These count a replayed action
 * only if the subject repeats it.
 */
export function liveMeasures(measures: Measure[], design: Design, streamBlob: StreamBlob): string[] {
  const inputReaders = new Set(findInputReaders(design, streamBlob));
  return measures.filter(({ id, isJudged }) => isJudged || inputReaders.has(id)).map(({ id }) => id);
}

/** The checks that name `$CHECK_INPUT` in their command, in their own files, or in a given file that they name. */
function findInputReaders({ arms, measures }: Design, streamBlob: StreamBlob): string[] {
  return arms.flatMap((arm) =>
    checksOn(measures, { arm, task: null }).flatMap((check) => {
      const own = [check.run ?? "", ...readScripts(check.files, streamBlob)];
      const words = new Set(own.flatMap((text) => text.match(/[\w-]+/g) ?? []));
      // Without its extension, as an import names it.
      const files = arm.subject.workspace.filter(({ path }) => words.has(posix.parse(path).name));
      const texts = [...own, ...readScripts(files, streamBlob)];
      return check.run !== null && texts.some((text) => text.includes("CHECK_INPUT")) ? check.id : [];
    }),
  );
}

function readScripts(files: FileEntry[], streamBlob: StreamBlob): string[] {
  return files.flatMap((file) =>
    file.type === "file" && file.size <= LARGEST_SCRIPT ? Buffer.concat([...streamBlob(file.sha256)]).toString() : [],
  );
}

/** The subject's measured tools that the replayed steps of this arm call. */
export function replayedTools(design: Design, arm: Arm): string[] {
  const { start, subject } = arm;
  if (!start) return [];
  const toolOf = toolFinder(subject.tools, design.scaffolds[subject.agent.scaffold]);
  const blocks = (prefixOf(design, start)?.steps ?? [])
    .slice(0, start.step)
    .flatMap(({ reply }) => reply?.blocks ?? []);
  const called = blocks.flatMap((block) => {
    const tool = toolOf(block);
    return tool && acceptsArguments(tool, argumentsIn(block)) ? tool.name : [];
  });
  return measuredTools([arm]).filter((name) => called.includes(name));
}
