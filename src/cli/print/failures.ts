// What `status --failed` prints: the groups of failed runs, the largest first, with the evidence of their runs.
import { stripVTControlCharacters } from "node:util";
import { DIFF_SIGNS, type DiffLine } from "../../base/line-diff.ts";
import { count, excerpt, truncateList } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { groupBy } from "../../base/values.ts";
import { isNormalEnd } from "../../format/ends.ts";
import type { FailedRun, FailureGroup, Failures, TextEnd, WorkspaceDiff } from "../../results/failure-types.ts";
import { shareLines } from "../../results/workspace-diff.ts";
import { indented, type Lines, type Style, styled, type Text, table } from "../text.ts";
import { endText, scriptedLines } from "./ends.ts";

/** How many items of each kind are printed. `outputLines` also applies to the last message. */
type Room = Record<"groups" | "examples" | "rows" | "names" | "outputLines" | "files" | "diffLines", number>;

const BRIEF: Room = { groups: 10, examples: 3, rows: 20, names: 3, outputLines: 8, files: 4, diffLines: 16 };
const ALL = Number.POSITIVE_INFINITY;
const WHOLE: Room = { groups: ALL, examples: ALL, rows: ALL, names: ALL, outputLines: ALL, files: ALL, diffLines: ALL };
/** With no more failed runs than this, each is shown with its evidence. */
const FEW_RUNS = 10;
const NAME_LENGTH = 160;
const LINE_LENGTH = 200;

const DIFF_STYLES: Record<DiffLine["kind"], Style> = { same: "dim", removed: "red", added: "green" };

/** With `isWhole`, everything in `failures` is printed. */
export function failureLines(study: { name: string; scripted: boolean }, failures: Failures, isWhole: boolean): Lines {
  const { checks, checked, runs, fingerprint, isAmendment } = failures;
  const room = isWhole ? WHOLE : { ...BRIEF, ...(runs.length <= FEW_RUNS && { examples: ALL }) };
  const which = checks.length === 1 ? `the check ${checks[0]}` : "a check";
  const headline =
    checks.length === 0
      ? "the study has no checks"
      : checked === 0
        ? "no run has a result on a check yet"
        : `${formatThousands(runs.length)} of ${count(checked, "checked run")} failed ${which}`;
  const hint = 'For more, add "--run ID" or "--all". "--check ID" and "--task ID" narrow the list.';
  return [
    [styled("bold", study.name), `: ${headline}`],
    ...scriptedLines(study.scripted),
    ...(isAmendment ? [styled("yellow", `These are the checks and runs of the amendment ${fingerprint}.`)] : []),
    ...groupAndRunLines(failures, room),
    ...notFailedLines(failures, room),
    ...(isWhole || runs.length === 0 ? [] : ["", styled("dim", hint)]),
  ];
}

function groupAndRunLines({ groups, runs }: Failures, room: Room): Lines {
  const byId = new Map(runs.map((run) => [run.run, run]));
  const inGroupOrder = [...new Set(groups.flatMap((group) => group.runs))].flatMap((id) => byId.get(id) ?? []);
  const examples = room.examples >= runs.length ? inGroupOrder : chooseExamples(groups, byId, room.examples);
  const others = inGroupOrder.filter((run) => !examples.includes(run));
  // The groups of a single run only repeat its evidence.
  const shown = runs.length > 1 ? groups.slice(0, room.groups) : [];
  const rest = groups.length - shown.length;
  return [
    ...shown.flatMap((group) => ["", ...groupLines(group, room)]),
    ...(shown.length > 0 && rest > 0 ? ["", `and ${count(rest, "more group")}, none of them larger`] : []),
    ...examples.flatMap((run) => ["", ...runLines(run, room)]),
    ...listLines(`${count(others.length, "more failed run")}:`, others.map(runRow), room),
  ];
}

/** Takes one run from each of the largest groups: the run that failed the fewest tests, since it is the easiest to read. */
function chooseExamples(groups: FailureGroup[], byId: Map<string, FailedRun>, most: number): FailedRun[] {
  const countTests = ({ checks }: FailedRun): number => checks.flatMap(({ tests }) => tests).length;
  const examples: FailedRun[] = [];
  for (const group of groups.slice(0, most)) {
    const candidates = group.runs.flatMap((id) => byId.get(id) ?? []).filter((run) => !examples.includes(run));
    examples.push(...candidates.sort((a, b) => countTests(a) - countTests(b)).slice(0, 1));
  }
  return examples;
}

function groupLines({ check, tests, reason, runs, arms, tasks }: FailureGroup, room: Room): Lines {
  const what = tests.length > 0 ? `${count(tests.length, "test")} ${reason}` : reason;
  const inArms = arms.filter((arm) => arm.runs > 0 || arms.length <= 4).map((one) => `${one.arm} ${one.runs}`);
  const where = [
    ...(arms.length > 1 ? [truncateList(inArms, 6).join(", ")] : []),
    ...(tasks.length > 0 ? [`on ${tasks.length === 1 ? excerpt(tasks[0] ?? "") : count(tasks.length, "task")}`] : []),
  ];
  return [
    [
      styled("bold", `${count(runs.length, "run")}: ${check}, ${what}`),
      where.length > 0 ? ` (${where.join("; ")})` : "",
    ],
    ...indented([
      ...truncateList(tests, room.names).map((test) => excerpt(test, NAME_LENGTH)),
      styled("dim", `runs: ${truncateList(runs, 2 * room.names).join(", ")}`),
    ]),
  ];
}

function runRow({ run, checks }: FailedRun): Text[] {
  const causes = checks.map(({ check, detail, tests }) => {
    return `${check}: ${tests.length > 1 ? `${count(tests.length, "test")} did not pass` : detail}`;
  });
  return [run, excerpt(causes.join("; "), 120)];
}

function runLines({ run, end, checks, diff, lastMessage }: FailedRun, room: Room): Lines {
  const evidence = checks.flatMap(({ check, detail, tests, output }): Lines => {
    const names = tests.map(({ test, status }) => `${excerpt(test, NAME_LENGTH)} (${status})`);
    const reason = tests.length > 0 ? `${count(tests.length, "required test")} did not pass` : excerpt(detail, 400);
    return [
      [styled("red", check), `: ${reason}`],
      ...indented([
        ...truncateList(names, room.names),
        ...(output.text === "" ? [] : ["end of the output:", ...quotedLines(output, room)]),
      ]),
    ];
  });
  return [
    [styled("bold", `══ ${run}`), isNormalEnd(end) ? "" : [", which ended with ", endText(end)]],
    ...indented([
      ...evidence,
      ...diffLines(diff, room),
      ...(lastMessage.text === "" ? ["no last message"] : ["last message:", ...quotedLines(lastMessage, room)]),
    ]),
  ];
}

/** Every line gets a bar, so that none can pass for a line of this command. Test runners' colours are dropped. */
function quotedLines({ text, isCut }: TextEnd, room: Room): Lines {
  const lines = stripVTControlCharacters(text).split(/\r?\n/);
  const shown = lines.slice(-room.outputLines).map((line) => {
    return room !== WHOLE && line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH - 1)}…` : line;
  });
  return [...(isCut || shown.length < lines.length ? ["…"] : []), ...shown].map((line) => [styled("dim", "│ "), line]);
}

function diffLines(diff: WorkspaceDiff | null, room: Room): Lines {
  if (diff === null) return ["the workspace was not kept"];
  const ignored = diff.ignoredFiles > 0 ? [`${count(diff.ignoredFiles, "ignored file")} changed`] : [];
  if (diff.files.length === 0) return ignored.length > 0 ? [`only ${ignored}`] : ["no file of the workspace changed"];
  const files = shareLines(diff.files.slice(0, room.files), room.diffLines);
  const omitted = diff.omittedFiles + diff.files.length - files.length;
  const notes = [...(omitted > 0 ? [`${count(omitted, "more file")} changed`] : []), ...ignored];
  return [
    ...files.flatMap(({ path, kind, hunks, omittedLines, note }) => [
      `${kind} ${excerpt(path, NAME_LENGTH)}${note === null ? "" : ` (${excerpt(note, NAME_LENGTH)})`}`,
      ...indented([
        ...hunks.flatMap((hunk) => [
          ...(kind === "changed" ? [styled("cyan", `@@ line ${hunk[0]?.before ?? hunk[0]?.after}`)] : []),
          ...hunk.map((line) => styled(DIFF_STYLES[line.kind], DIFF_SIGNS[line.kind] + line.text)),
        ]),
        ...(omittedLines > 0 ? [styled("dim", `… ${count(omittedLines, "more line")}`)] : []),
      ]),
    ]),
    ...notes.map((note) => styled("dim", note)),
  ];
}

function notFailedLines({ errors, withoutResults, ungraded }: Failures, room: Room): Lines {
  const errorRows = errors.map(({ run, check, detail }) => [run, check, excerpt(detail, NAME_LENGTH)]);
  const byStanding = groupBy(withoutResults, ({ isUnresolved }) => isUnresolved);
  const endedLines = (isUnresolved: boolean, standing: string): Lines => {
    const runs = byStanding.get(isUnresolved) ?? [];
    const rows = runs.map(({ run, end, detail }) => [run, endText(end), excerpt(detail, NAME_LENGTH)]);
    return listLines(
      `Not failed, but ${standing}: ${count(runs.length, "run")} that ended without results.`,
      rows,
      room,
    );
  };
  return [
    ...listLines(`Not failed, but unresolved: ${count(errors.length, "check")} with an error.`, errorRows, room),
    ...endedLines(true, "unresolved"),
    ...endedLines(false, "left out of the rates"),
    ...(ungraded.length > 0
      ? ["", styled("yellow", `Not checked yet: ${count(ungraded.length, "run")}. Run "pinspect grade".`)]
      : []),
  ];
}

function listLines(heading: string, rows: Text[][], room: Room): Lines {
  if (rows.length === 0) return [];
  const rest = rows.length > room.rows ? [`and ${formatThousands(rows.length - room.rows)} more`] : [];
  return ["", heading, ...indented([...table(rows.slice(0, room.rows)), ...rest])];
}
