// Refuses a `called` or `loaded` check that no run could pass, since its rate of 0 would look like a finding.
import { PInspectError } from "../base/errors.ts";
import { readFileText, withHome } from "../base/file-text.ts";
import type { StreamBlob } from "../base/files.ts";
import type { Check } from "../format/check.ts";
import type { Design } from "../format/design.ts";
import { armOn } from "../format/on-task.ts";
import type { Participant } from "../format/participant.ts";
import { isSameTool } from "../referee/flat-calls.ts";
import { linesOfBody } from "../referee/loaded-files.ts";
import { scaffoldOf } from "../referee/referee.ts";

export function refuseImpossibleActions(design: Design, streamBlob: StreamBlob): void {
  const faults = design.measures.checks.flatMap(({ id, action }) => {
    const fault = action && findFault(action, design, streamBlob);
    return fault ? `The check ${id} ${fault}` : [];
  });
  if (faults.length > 0) throw new PInspectError("input", faults.join("\n\n"));
}

function findFault(
  { kind, target }: NonNullable<Check["action"]>,
  design: Design,
  streamBlob: StreamBlob,
): string | null {
  const anySubject = (test: (subject: Participant) => boolean): boolean =>
    (design.tasks.length > 0 ? design.tasks : [null]).some((task) =>
      design.arms.some((arm) => test(armOn(arm, task).subject)),
    );
  if (kind === "loaded") {
    const isGiven = ({ workspace, home, setup }: Participant): boolean => {
      const text = readFileText(
        target,
        new Map(withHome(workspace, home).map((entry) => [entry.path, entry])),
        streamBlob,
      );
      // `setup` may make the file.
      return text === null ? setup !== undefined && !target.startsWith("~/") : linesOfBody(text).length > 0;
    };
    return anySubject(isGiven)
      ? null
      : `loads ${target}, but no arm's workspace has a text file with a body at that path. Correct the path. A path in \`home\` starts with ~/.`;
  }
  if (kind !== "called") return null;
  const offered = new Set<string>();
  const isOffered = (subject: Participant): boolean => {
    const { opening, tools } = scaffoldOf(design, subject);
    const listed = opening.filter((block) => block.kind === "tool");
    const names = listed.map(({ name }) => tools.find((tool) => tool.listed === name)?.name ?? name ?? "");
    for (const name of names) offered.add(name);
    // A program may offer a tool only inside the description of another, or in a note about tools to search for.
    const words = opening.flatMap(({ text }) => text.match(/[\w.-]*_[\w.-]*\w|\b[A-Z][a-z]+[A-Z]\w+/g) ?? []);
    return [...names, ...tools.map(({ name }) => name), ...words].some((name) => isSameTool(name, target));
  };
  return anySubject(isOffered)
    ? null
    : `calls ${target}, but no arm has that tool. Choose one of ${[...offered].sort().join(", ") || "the tools that you add"}.`;
}
