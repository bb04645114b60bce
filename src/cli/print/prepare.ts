// What `lock`, `rehearse` and `doctor` print.

import { posix } from "node:path";
import { count, excerpt, truncateList } from "../../base/text.ts";
import { groupBy } from "../../base/values.ts";
import { obstacleLines } from "../../experiment/tasks/refusal.ts";
import type { Diagnosis } from "../../lock/doctor.ts";
import type { LockResult } from "../../lock/lock.ts";
import type { Rehearsal, RehearsedArm } from "../../run/rehearse.ts";
import { indented, type Lines, quoted, styled, type Text, table } from "../text.ts";
import { checkTrialLines } from "./check-trials.ts";
import { emailLines } from "./emails.ts";
import { endText, scriptedLines } from "./ends.ts";
import { describePower } from "./power.ts";
import { priceLines } from "./price.ts";
import { attemptLines, countBlocksBySource } from "./told.ts";

const MAX_ARMS_SHOWN = 24;
const MAX_LEFT_OUT_SHOWN = 20;

export function lockLines(
  {
    path,
    written,
    fingerprint,
    runs,
    arms,
    tasks,
    checks,
    repositories,
    leftOut,
    skipped,
    networkNote,
    power,
    price,
  }: LockResult,
  file: string,
): Lines {
  const rows = arms.map(({ id, repeats, agent, version, model, engine }) => {
    return [id, String(repeats * Math.max(1, tasks)), version === null ? agent : `${agent} ${version}`, model, engine];
  });
  return [
    `${written ? "Wrote" : "Unchanged:"} ${path}`,
    ["Fingerprint ", styled("bold", fingerprint)],
    "",
    `${count(runs, "run")} in ${count(arms.length, "arm")}${tasks > 0 ? `, on ${count(tasks, "task")}` : ""}`,
    ...indented(truncateList(table(rows, ["arm", "runs", "agent", "model", "engine"]), MAX_ARMS_SHOWN + 1)),
    ...repositoryLines(repositories),
    ...leftOutLines(leftOut),
    ...(skipped.length > 0
      ? [
          "",
          `Skipped ${count(new Set(skipped.map(({ task }) => task)).size, "task")} (--json lists all):`,
          ...obstacleLines(skipped),
        ]
      : []),
    ...(networkNote ? ["", styled("yellow", networkNote)] : []),
    ...checkTrialLines(checks),
    ...(power ? ["", ...describePower(power)] : []),
    "",
    ...priceLines(price, runs),
    "",
    styled("dim", `Check that each model answers: pinspect doctor ${quoted(file)} --live`),
    styled("dim", `Publish the fingerprint, then: pinspect run ${quoted(file)}`),
  ];
}

function repositoryLines(repositories: LockResult["repositories"]): Lines {
  const lines = repositories.map(({ folder, commits, at }) => {
    if (at.length > 1)
      return `${folder} at ${count(at.length, "commit")}, ${commits > 1 ? "with" : "without"} their history`;
    return `${folder}${at[0] ? ` at ${at[0].slice(0, 12)}` : ""}, with ${count(commits, "commit")}`;
  });
  if (lines.length === 0) return [];
  const emails = [...new Set(repositories.flatMap((repository) => repository.emails))].sort();
  const committed = repositories.flatMap(({ folder, ignoredInHistory }) =>
    ignoredInHistory.map((path) => `${folder}/${path}`),
  );
  const changed = repositories.flatMap(({ folder, idsChangedBy }) => idsChangedBy.map((path) => `${folder}/${path}`));
  const otherIds =
    "These paths are uncommitted or left out, so the subject's commits do not all have your commit ids. `include` keeps a harmless credential file:";
  const warning =
    "Git ignores these files now, but earlier commits contain them. The subject and the record get those versions:";
  return [
    "",
    "Given as Git repositories:",
    ...indented(truncateList(lines)),
    ...emailLines("The record and its pack will contain", emails),
    ...(changed.length > 0 ? ["", styled("yellow", otherIds), ...indented(truncateList(changed))] : []),
    ...(committed.length > 0 ? ["", styled("yellow", warning), ...indented(truncateList(committed))] : []),
  ];
}

/** Prints one line for each file name, because a set of tasks may contain the same name hundreds of times. */
function leftOutLines(paths: string[]): Lines {
  if (paths.length === 0) return [];
  const byName = [...groupBy(paths, (path) => posix.basename(path).replace(/^\._.*/, "._")).values()];
  const lines = byName.map((same) => truncateList(same, 5).join(", "));
  return [
    "",
    "Left out because Git ignores them, or they are excluded, credentials or system files (to keep a path, add it to `include`; --json lists all):",
    ...indented(truncateList(lines, MAX_LEFT_OUT_SHOWN)),
  ];
}

export function rehearsalLines({ ok, arms, checks, findings, out }: Rehearsal, full: boolean): Lines {
  const outcome = ({ id, ok, end, expected, detail, turns }: RehearsedArm): Text[] => {
    const problem = ok ? "" : `expected ${expected}${detail && `: ${excerpt(detail, 400)}`}`;
    return [id, ok ? styled("green", "ok") : styled("red", "failed"), endText(end), String(turns), problem];
  };
  const inArm = (id: string): string => (arms.length > 1 ? ` in the arm ${id}` : "");
  return [
    ...scriptedLines(true),
    ...arms.flatMap(({ id, told }) =>
      told.flatMap((one) => [
        "",
        styled("bold", `══ What the ${one.participant} is told${inArm(id)} (${one.agent}, ${one.model})`),
        ...attemptLines(one, 1, full),
        "",
        countBlocksBySource(one.blocks),
      ]),
    ),
    "",
    ...table(arms.map(outcome), ["arm", "", "end", "turns", ""]),
    ...checkTrialLines(checks),
    ...findings.map(({ code, message }) => styled("red", `[${code}] ${message}`)),
    "",
    ok ? "With the scripted model, every arm ends as its ending rule says." : styled("red", "The rehearsal failed."),
    ...(out === null ? [] : [`The rehearsal's record is in ${out}.`]),
  ];
}

export function doctorLines({ ok, checks }: Diagnosis): Lines {
  const marks = { ok: styled("green", "ok"), missing: styled("yellow", "--"), failed: styled("red", "FAILED") };
  const rows = checks.flatMap(({ kind, name, state, detail }) => {
    const [first = "", ...rest] = detail.split("\n");
    return [[marks[state], kind, name, first], ...rest.map((line) => ["", "", "", line])];
  });
  return [...table(rows), "", ok ? "Ready." : styled("red", "Not ready. Fix the problems marked FAILED.")];
}
