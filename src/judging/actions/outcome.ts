// The checks `ran`, `called`, `loaded` and `changed`, which read what the subject did from its log and need no sandbox.
import { posix } from "node:path";
import { readFileText, withHome } from "../../base/file-text.ts";
import type { FileEntry, StreamBlob } from "../../base/files.ts";
import { matchIgnorePatterns } from "../../base/ignore-list.ts";
import { listMissingFiles } from "../../base/listings.ts";
import { count, excerpt } from "../../base/text.ts";
import type { ActionKind, Check, CheckOutcome } from "../../format/check.ts";
import type { Arm, Design } from "../../format/design.ts";
import { type Event, SUBJECT } from "../../format/events.ts";
import { compileCheckPattern } from "../../format/pattern.ts";
import type { ProjectFile } from "../../format/scaffold.ts";
import { findShellTool } from "../../format/tools.ts";
import { type Moment, type Workspace, workspaceOf } from "../../record/workspaces.ts";
import { type FlatCall, flattenCalls, isSameTool } from "../../referee/flat-calls.ts";
import { LoadedFiles, linesOfBody } from "../../referee/loaded-files.ts";
import { scaffoldOf } from "../../referee/referee.ts";
import { asFields } from "../../wire/json.ts";
import { PATTERN_SECONDS, withTimeLimit } from "../answers/pattern.ts";
import type { CheckInput } from "../check-input.ts";
import { errorOutcome } from "../check-verdict.ts";
import { listCommands, matchesCommand, type ReadScript, type SimpleCommand } from "./commands.ts";

export interface ActionEvidence {
  design: Design;
  arm: Arm;
  events: Event[];
  /** The calls of the turn that the check is about, or of the whole run. */
  calls: CheckInput["calls"];
  moment: Moment;
  /** The patterns of `measures.ignore`. */
  ignore: string[];
  streamBlob: StreamBlob;
}

const OUTPUT_LENGTH = 500;

const DECIDERS: Record<ActionKind, (target: string, evidence: ActionEvidence) => CheckOutcome> = {
  ran: decideRan,
  called: decideCalled,
  loaded: decideLoaded,
  changed: decideChanged,
};

export function actionOutcome({ kind, target }: NonNullable<Check["action"]>, evidence: ActionEvidence): CheckOutcome {
  return DECIDERS[kind](target, evidence);
}

/** `output` shows what was found. */
function outcome(result: "pass" | "fail", detail: string, output = ""): CheckOutcome {
  return { result, code: null, output: output.slice(0, OUTPUT_LENGTH), detail, seconds: 0 };
}

function decideRan(written: string, evidence: ActionEvidence): CheckOutcome {
  const { design, arm } = evidence;
  const offered = scaffoldOf(design, arm.subject).opening.flatMap(({ kind, name }) =>
    kind === "tool" ? (name ?? []) : [],
  );
  if (arm.subject.agent.name === "command" && !findShellTool(offered)) {
    return errorOutcome("the agent has no tool named bash or shell, so its commands cannot be found");
  }
  const pattern = compileCheckPattern(written);
  const calls = flattenCalls(evidence.calls).filter(({ name }) => findShellTool([name]));
  const readScript = scriptReader(evidence);
  let commands: SimpleCommand[];
  try {
    commands = calls.flatMap((call) => listCommands(commandOf(call) ?? "", readScript));
  } catch {
    return errorOutcome("a command is nested too deeply to be read");
  }
  const computed = calls.flatMap((call) => (commandOf(call) === null ? (call.script ?? []) : []));
  const found = withTimeLimit(
    () => commands.find((one) => matchesCommand(one, pattern)) ?? computed.some((script) => pattern.test(script)),
  );
  if (found === "too slow") return errorOutcome(`the pattern took more than ${count(PATTERN_SECONDS, "second")}`);
  if (found === true) return errorOutcome("a script that computes its commands has a match, which it may not have run");
  if (found === false) return outcome("fail", `none of its ${count(commands.length, "command")} matched`);
  const line = found.words.join(" ");
  return outcome(
    "pass",
    `it ran ${JSON.stringify(excerpt(line))}${found.file ? ` in ${excerpt(found.file)}` : ""}`,
    line,
  );
}

/** A command is a line for the shell, or a list of words. */
function commandOf({ input }: FlatCall): string | null {
  const { command, cmd } = asFields(input);
  const given = command ?? cmd;
  if (Array.isArray(given)) return given.map((word) => `'${String(word).replaceAll("'", "'\\''")}'`).join(" ");
  return typeof given === "string" ? given : null;
}

/** A script is read as the subject left it or, if the subject removed it, as it was given. */
function scriptReader(evidence: ActionEvidence): ReadScript {
  let files: Map<string, FileEntry> | undefined;
  return (path) => {
    const workspace = files ? null : findWorkspace(evidence);
    files ??= byPath([...(workspace?.given ?? evidence.arm.subject.workspace), ...(workspace?.files ?? [])]);
    return readFileText(posix.normalize(path).replace(/^\/workspace\//, ""), files, evidence.streamBlob);
  };
}

function decideCalled(tool: string, { calls }: ActionEvidence): CheckOutcome {
  const all = flattenCalls(calls);
  const found = all.find(({ name }) => isSameTool(name, tool));
  if (!found) return outcome("fail", `none of its ${count(all.length, "call")} was of that tool`);
  return outcome("pass", `it called ${found.name}`, JSON.stringify(found.input) ?? "");
}

function decideLoaded(path: string, evidence: ActionEvidence): CheckOutcome {
  const { design, arm, streamBlob } = evidence;
  const given = withHome(findWorkspace(evidence)?.given ?? arm.subject.workspace, arm.subject.home);
  const entries = byPath(given);
  const text = readFileText(path, entries, streamBlob);
  if (text === null) return outcome("fail", "the subject was not given that file");
  const file = { path, text };
  const lines = new Set(linesOfBody(text));
  const findSimilar = (): ProjectFile[] =>
    given.flatMap((one) => {
      const other = readFileText(one.path, entries, streamBlob) ?? "";
      return linesOfBody(other).some((line) => lines.has(line)) ? { path: one.path, text: other } : [];
    });
  // The lines may have come from any other given file. Reading them all is slow, so that is done last.
  const call = findArrival(file, scaffoldOf(design, arm.subject).projectFiles, evidence);
  if (call === null || findArrival(file, findSimilar(), evidence) === null) {
    return outcome("fail", "its body did not reach the model");
  }
  return outcome("pass", `its body reached the model in call ${call}`);
}

/** Returns the model call by which the file's body had arrived, judged by the lines that `others` do not have. */
function findArrival(file: ProjectFile, others: ProjectFile[], evidence: ActionEvidence): number | null {
  const { design, arm, events, moment } = evidence;
  const { commands } = scaffoldOf(design, arm.subject);
  const files = new LoadedFiles([file, ...others.filter(({ path }) => path !== file.path)], commands);
  for (const event of events) {
    if (!("participant" in event) || event.participant !== SUBJECT) continue;
    if (event.type === "turn" && typeof moment === "number" && event.turn > moment) break;
    if (event.type !== "request" || !event.placement) continue;
    files.see(event.placement);
    if (files.loaded.includes(file.path)) return event.call;
  }
  return null;
}

function decideChanged(pattern: string, evidence: ActionEvidence): CheckOutcome {
  const workspace = findWorkspace(evidence);
  if (workspace === null) return errorOutcome("the record lacks the subject's files of that moment");
  const [isNamed, isIgnored] = [matchIgnorePatterns([pattern]), matchIgnorePatterns(evidence.ignore)];
  // Running the tests leaves caches among them. A pattern that itself names an ignored place is meant to count it.
  const counts = (path: string): boolean => !isIgnored(path) || isIgnored(pattern.replace(/^\//, ""));
  const found = (workspace.own ?? workspace).changes.find(
    ({ path, after }) => isNamed(path) && counts(path) && after?.type !== "skipped",
  );
  if (found) return outcome("pass", `it ${found.kind} ${excerpt(found.path)}`, found.path);
  const missing = listMissingFiles(workspace.files).find(({ path }) => isNamed(path) && counts(path));
  return missing
    ? errorOutcome(`the record could not keep ${excerpt(missing.path)}`)
    : outcome("fail", "it changed no such file");
}

function findWorkspace({ arm, events, moment }: ActionEvidence): Workspace | null {
  return workspaceOf(arm, events, SUBJECT, moment);
}

function byPath(entries: FileEntry[]): Map<string, FileEntry> {
  return new Map(entries.map((entry) => [entry.path, entry]));
}
