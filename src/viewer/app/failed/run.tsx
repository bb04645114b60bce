// The evidence of one failed run: its failing tests, the end of the output, its diff and its last message.
import type { VNode } from "preact";
import { count, excerpt } from "../../../base/text.ts";
import type { FailedCheck, FailedRun, TextEnd, WorkspaceDiff } from "../../../results/failure-types.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { RunStateLabel } from "../figures/run-state.tsx";
import { href, type Query, toSearch } from "../route.ts";
import { Hunks } from "../run/file-diff.tsx";

/** The tests beyond this many are collapsed. */
const MAX_EXPANDED_TESTS = 8;

interface FailedRunProps {
  run: FailedRun;
  /** The check of the run's group, which comes first. */
  check: string;
  /** Selects the runs that Previous and Next go through on the run's page. */
  tableQuery: Query;
  open: boolean;
}

export function FailedRunEntry({ run, check, tableQuery, open }: FailedRunProps): VNode {
  const checks = run.checks.toSorted((a, b) => Number(b.check === check) - Number(a.check === check));
  const summary = [
    <span class="item">{run.run}</span>,
    <span class="preview">{excerpt(checks.map(describeCheck).join("; "), 100)}</span>,
  ];
  const link = (text: string, ...tab: string[]): VNode => (
    <a href={href(["run", run.run, ...tab], { among: toSearch(tableQuery) })}>{text}</a>
  );
  return (
    <div class="file">
      <Fold summary={summary} open={open}>
        {() => (
          <>
            <div class="tools start">
              <RunStateLabel state={run.end} />
              {link("Transcript")}
              {link("Files", "files")}
              {link("Grades", "grades")}
            </div>
            {checks.map((failed) => (
              <CheckEvidence failed={failed} />
            ))}
            <h3>Changes to the workspace</h3>
            {run.diff ? <Changes diff={run.diff} /> : <p class="hint">The final workspace is not in the record.</p>}
            <h3>Last message</h3>
            {run.lastMessage.text ? (
              <EndOfText {...run.lastMessage} />
            ) : (
              <p class="hint">The subject wrote no message.</p>
            )}
          </>
        )}
      </Fold>
    </div>
  );
}

function describeCheck({ check, tests, detail }: FailedCheck): string {
  return `${check}: ${tests.length > 0 ? `${count(tests.length, "required test")} did not pass` : detail}`;
}

function CheckEvidence({ failed }: { failed: FailedCheck }): VNode {
  return (
    <>
      <h3>{describeCheck(failed)}</h3>
      <TestList tests={failed.tests} />
      {failed.output.text && [<p class="hint">The end of the output:</p>, <EndOfText {...failed.output} />]}
    </>
  );
}

export function TestList({ tests }: { tests: { test: string; status?: string }[] }): VNode | null {
  if (tests.length === 0) return null;
  const list = (shown: typeof tests): VNode => (
    <ul class="tests">
      {shown.map(({ test, status }) => (
        <li>
          <code>{test}</code> {status && <span class="hint">{status}</span>}
        </li>
      ))}
    </ul>
  );
  const rest = tests.slice(MAX_EXPANDED_TESTS);
  return (
    <div>
      {list(tests.slice(0, MAX_EXPANDED_TESTS))}
      {rest.length > 0 && <Fold summary={count(rest.length, "more test")}>{() => list(rest)}</Fold>}
    </div>
  );
}

/** The text is never collapsed, because that would hide its end. */
function EndOfText({ text, isCut }: TextEnd): VNode {
  return <Verbatim text={isCut ? `…\n${text}` : text} whole />;
}

function Changes({ diff: { files, omittedFiles, ignoredFiles } }: { diff: WorkspaceDiff }): VNode {
  return (
    <>
      {files.map(({ path, kind, hunks, omittedLines, note }) => (
        <div>
          <p>
            <code>{path}</code> <span class="hint">{note === null ? kind : `${kind} · ${note}`}</span>
          </p>
          {hunks.length > 0 && <Hunks hunks={hunks} />}
          {omittedLines > 0 && <p class="hint">The Files tab has {count(omittedLines, "more line")}.</p>}
        </div>
      ))}
      {omittedFiles > 0 && <p class="hint">The Files tab has {count(omittedFiles, "more changed file")}.</p>}
      {ignoredFiles > 0 && <p class="hint">{count(ignoredFiles, "ignored file")} changed.</p>}
      {files.length + ignoredFiles === 0 && <p class="hint">No file changed.</p>}
    </>
  );
}
