import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import { formatCost, formatDuration } from "../../../base/units.ts";
import { groupBy } from "../../../base/values.ts";
import type { Tally } from "../../../format/tally.ts";
import { flawTexts, serverText } from "../../../record/reply-notes.ts";
import type { RunStatus } from "../../../record/status.ts";
import { STATES } from "../../../report/drawing/states.ts";
import type { Attempt, RoleInfo } from "../../resources.ts";
import { Choices } from "../components/choices.tsx";
import { Facts } from "../components/facts.tsx";
import { NotFound, Pending } from "../components/pending.tsx";
import { useAttemptResource, useViewer } from "../data.ts";
import { RunStateLabel } from "../figures/run-state.tsx";
import type { Route } from "../route.ts";
import { DiffTab } from "./diff.tsx";
import { FilesTab } from "./files.tsx";
import { GradesTab } from "./grades.tsx";
import { linkToOtherRun, linkToTab, type RunLocation, readerChoices } from "./location.ts";
import { RunNavigation } from "./navigation.tsx";
import { RawRequest } from "./request.tsx";
import { ToldTab } from "./told.tsx";
import { NetworkTab, TranscriptTab } from "./transcript.tsx";

const TABS = {
  "": "Transcript",
  told: "What it was told",
  files: "Files",
  network: "Network",
  grades: "Grades",
  diff: "Diff",
};

const INTERRUPTED_STOP: Attempt["stop"] = {
  end: "interrupted",
  detail: "the command that was running this attempt was stopped or killed",
};

export function RunPage({ route: { path, query } }: { route: Route }): VNode {
  const { runs, arms } = useViewer().study;
  const [, id, tab = ""] = path;
  const run = runs.find((run) => run.id === id);
  // If the run is retried, the page stays on the attempt that the user was reading.
  const first = useRef({ id, attempt: 0 });
  if (first.current.id !== id || first.current.attempt === 0) first.current = { id, attempt: run?.attempts ?? 0 };
  if (!run) return <NotFound what="run" />;
  const attempt = Number(query.get("attempt") ?? first.current.attempt);
  const end = run.history[attempt - 1];
  const cast = arms.find(({ id }) => id === run.arm)?.cast ?? [];
  const runLocation = { run: run.id, attempt, isOpen: end === null, cast, query };
  const attempts = run.history.map((end, n) => ({
    text: `Attempt ${n + 1}: ${STATES[end ?? "open"].name}`,
    href: linkToTab({ ...runLocation, attempt: n + 1 }, tab === "request" ? "told" : tab),
    current: n + 1 === attempt,
  }));
  return (
    <>
      <div class="heading">
        <h1>{run.id}</h1>
        <RunNavigation run={run.id} tab={tab} query={query} />
      </div>
      <Choices label="Attempts" choices={attempts} />
      {run.attempts === 0 && (
        <p class="lead">
          {run.end === "not-needed"
            ? "This run was not needed, because the study stopped early at a locked look."
            : "This run has not started."}
        </p>
      )}
      {run.attempts > 0 && end === undefined && <NotFound what="attempt" />}
      {end !== undefined && <AttemptPage key={`${run.id}/${attempt}`} runLocation={runLocation} tab={tab} run={run} />}
    </>
  );
}

function AttemptPage({ runLocation, tab, run }: { runLocation: RunLocation; tab: string; run: RunStatus }): VNode {
  const loaded = useAttemptResource("attempt", runLocation.run, runLocation.attempt);
  if (!loaded.value) return <Pending of={loaded} />;
  const { tallies } = loaded.value;
  const isInterrupted = run.history[runLocation.attempt - 1] === "interrupted";
  const stop = loaded.value.stop ?? (isInterrupted ? INTERRUPTED_STOP : null);
  const currentTab = tab === "request" ? "told" : tab;
  const tabs = Object.entries(TABS).map(([name, text]) => ({
    text,
    href: linkToTab(runLocation, name, readerChoices(runLocation.query)),
    current: name === currentTab,
  }));
  const roles = runLocation.cast.map((role, n) => [`${role.name} `, <RoleSummary role={role} tally={tallies[n]} />]);
  return (
    <>
      <Facts
        facts={{
          Ending: [
            <RunStateLabel state={stop?.end ?? "open"} />,
            stop?.detail && <span class="hint"> · {stop.detail}</span>,
          ],
          Arm: Object.entries(run.levels)
            .map(([factor, level]) => `${factor}: ${level}`)
            .join(", "),
          Task: run.task !== null && <TaskLinks run={run} tab={tab} query={runLocation.query} />,
          ...Object.fromEntries(roles),
        }}
      />
      <Choices label="Sections of this run" look="tabs" choices={tabs} />
      <TabContent tab={tab} runLocation={runLocation} attempt={{ ...loaded.value, stop }} />
    </>
  );
}

/** Shows the run's task, with a link to the same repeat of that task in each other arm. */
function TaskLinks({ run, tab, query }: { run: RunStatus; tab: string; query: URLSearchParams }): VNode {
  const { runs } = useViewer().study;
  const byArm = groupBy(
    runs.filter(({ task }) => task === run.task),
    ({ arm }) => arm,
  );
  const repeat = byArm.get(run.arm)?.findIndex(({ id }) => id === run.id) ?? 0;
  const others = [...byArm].flatMap(([arm, armRuns]) => (arm === run.arm ? [] : (armRuns[repeat] ?? armRuns[0] ?? [])));
  return (
    <>
      {run.task}
      {others.map(({ id, arm }, n) => [
        <span class="hint">{n === 0 ? " · see this task in arm " : ", "}</span>,
        <a href={linkToOtherRun(id, tab, query, id === query.get("with") ? { with: run.id } : {})}>{arm}</a>,
      ])}
    </>
  );
}

function TabContent({ tab, runLocation, attempt }: { tab: string; runLocation: RunLocation; attempt: Attempt }): VNode {
  const role = runLocation.query.get("role");
  if (
    ["told", "request", "diff"].includes(tab) &&
    role !== null &&
    !runLocation.cast.some(({ name }) => name === role)
  ) {
    return (
      <p class="lead">
        This run has no role “{printable(role)}”.{" "}
        <a href={linkToTab(runLocation, "told")}>See what the subject was told.</a>
      </p>
    );
  }
  switch (tab) {
    case "":
      return <TranscriptTab runLocation={runLocation} attempt={attempt} />;
    case "told":
      return <ToldTab runLocation={runLocation} />;
    case "request":
      return <RawRequest runLocation={runLocation} />;
    case "files":
      return <FilesTab runLocation={runLocation} attempt={attempt} />;
    case "network":
      return <NetworkTab runLocation={runLocation} attempt={attempt} />;
    case "grades":
      return <GradesTab runLocation={runLocation} />;
    case "diff":
      return <DiffTab runLocation={runLocation} />;
    default:
      return <NotFound what="page" />;
  }
}

function RoleSummary({ role: { agent, model }, tally }: { role: RoleInfo; tally?: Tally }): VNode {
  const figures = tally && [
    count(tally.turns, "turn"),
    count(tally.steps, "step"),
    count(tally.toolCalls, "tool call"),
    count(tally.tokens.input + tally.tokens.output, "token"),
    formatDuration(tally.seconds),
    (tally.cost !== null || tally.knownCost > 0) && !tally.scripted && formatCost(tally),
    tally.forbidden > 0 && count(tally.forbidden, "forbidden request"),
    tally.unaccounted > 0 && count(tally.unaccounted, "unaccounted block"),
    ...flawTexts([tally]),
    tally.answeredBy.length > 0 && `answered by ${tally.answeredBy.map(serverText).join(" and ")}`,
  ];
  return (
    <>
      {agent} agent with {tally?.scripted ? `a scripted model instead of ${model}` : model}
      <span class="hint"> · {figures?.filter(Boolean).join(", ")}</span>
    </>
  );
}
