// What `init` prints.
import { count, excerpt, truncateList } from "../../base/text.ts";
import { groupBy } from "../../base/values.ts";
import type { MinedSummary } from "../../init/from-git.ts";
import type { InitResult } from "../../init/init.ts";
import { indented, type Lines, quoted, styled, table } from "../text.ts";

/** If `init` writes more files than this, it prints only their number. */
const MAX_FILES_NAMED = 12;
const IDS_PER_LINE = 12;

const ENDINGS: Record<MinedSummary["stopped"], string | null> = {
  count: null,
  history: "There are no more commits to examine.",
  failures:
    "The search stopped because several commits in a row did not work, even with the dependencies of their own time.",
  interrupted: "The search was interrupted. The study has the tasks that were found by then.",
};

export function initLines(result: InitResult, folder: string): Lines {
  const { file, written } = result;
  if (isMined(result)) return minedLines(result, folder);
  return [
    ...(written.length > MAX_FILES_NAMED
      ? [`Wrote ${written.length} files to ${folder}`]
      : written.map((path) => `Wrote ${path}`)),
    "",
    `Edit it, then try it without a key: pinspect rehearse ${quoted(file)}`,
  ];
}

function isMined(result: InitResult): result is InitResult & MinedSummary {
  return result.tasks !== undefined;
}

function minedLines(result: InitResult & MinedSummary, folder: string): Lines {
  const { file, tasks, skipped, stopped, flakyTests, instructions, agent } = result;
  const flags = tasks.flatMap(({ id, flags }) =>
    flags.map(({ kind, message }) => [id, styled("yellow", kind), message]),
  );
  const section = (title: string, lines: Lines): Lines => (lines.length > 0 ? [title, ...indented(lines), ""] : []);
  const paths = truncateList(instructions.paths, 5).join(", ");
  const ending = ENDINGS[stopped];
  return [
    ...section(`Left out ${count(skipped.length, "commit")}:`, skippedLines(skipped)),
    ...section("These tests are flaky and do not count:", truncateList(flakyTests)),
    ...section("Read these tasks before you lock:", table(flags)),
    styled(
      "bold",
      `Wrote ${count(tasks.length, "task")} to ${folder}, from ${count(tasks.length + skipped.length, "commit")}.`,
    ),
    ...(ending ? [styled("yellow", ending)] : []),
    instructions.isStarter
      ? styled(
          "yellow",
          `The repository has no instruction file, so write the one to test in instructions/ (${paths}).`,
        )
      : `The study compares ${agent} with and without ${paths}.`,
    "",
    `Each task's mission.md is what the agent is told. Edit what you like, then: pinspect lock ${quoted(file)}`,
  ];
}

function skippedLines(skipped: MinedSummary["skipped"]): Lines {
  const groups = [...groupBy(skipped, ({ reason }) => reason)].sort(([, a], [, b]) => b.length - a.length);
  return groups.flatMap(([reason, commits]) => {
    const ids = commits.flatMap(({ commit, detail }) => (detail ? [] : commit.slice(0, 7)));
    const rows = Array.from({ length: Math.ceil(ids.length / IDS_PER_LINE) }, (_, row) =>
      ids.slice(row * IDS_PER_LINE, (row + 1) * IDS_PER_LINE).join(" "),
    );
    const details = commits.flatMap(({ commit, detail }) =>
      detail ? `${commit.slice(0, 7)} ${excerpt(detail, 200)}` : [],
    );
    return [
      `${commits.length} because the commit ${reason}`,
      ...indented([...rows, ...details].map((row) => styled("dim", row))),
    ];
  });
}
