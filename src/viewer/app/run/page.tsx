import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import { costText, duration } from "../../../base/units.ts";
import { groupBy } from "../../../base/values.ts";
import type { Tally } from "../../../format/tally.ts";
import { flawTexts, serverText } from "../../../record/reply-notes.ts";
import type { RunStatus } from "../../../record/status.ts";
import type { Attempt, Cast } from "../../resources.ts";
import { useOfAttempt, useShown } from "../data.ts";
import { Ending } from "../figures/square.tsx";
import { Choices } from "../parts/choices.tsx";
import { Facts } from "../parts/facts.tsx";
import { Missing, Pending } from "../parts/pending.tsx";
import { href, type Route } from "../route.ts";
import { STATES } from "../words.ts";
import { Diff } from "./diff.tsx";
import { Files } from "./files.tsx";
import { RunGradesTab } from "./grades.tsx";
import { linkIn, type RunLocation } from "./location.ts";
import { Neighbours } from "./neighbours.tsx";
import { RawRequest } from "./request.tsx";
import { Told } from "./told.tsx";
import { Network, Transcript } from "./transcript.tsx";

const TABS = {
  "": "Transcript",
  told: "What it was told",
  files: "Files",
  network: "Network",
  grades: "Grades",
  diff: "Diff",
};

const CUT_OFF: Attempt["stop"] = {
  end: "interrupted",
  detail: "the command that was running this attempt was stopped or killed",
};

export function RunPage({ route: { path, query } }: { route: Route }): VNode {
  const { runs, arms } = useShown().study;
  const [, id, tab = ""] = path;
  const run = runs.find((run) => run.id === id);
  // If the run is retried, the page stays on the attempt that the user was reading.
  const first = useRef({ id, attempt: 0 });
  if (first.current.id !== id || first.current.attempt === 0) first.current = { id, attempt: run?.attempts ?? 0 };
  if (!run) return <Missing what="run" />;
  const attempt = Number(query.get("attempt") ?? first.current.attempt);
  const end = run.history[attempt - 1];
  const cast = arms.find(({ id }) => id === run.arm)?.cast ?? [];
  const place = { run: run.id, attempt, isOpen: end === null, cast, query };
  const attempts = run.history.map((end, n) => ({
    text: `Attempt ${n + 1}: ${STATES[end ?? "open"].name}`,
    href: linkIn({ ...place, attempt: n + 1 }, tab === "request" ? "told" : tab),
    current: n + 1 === attempt,
  }));
  return (
    <>
      <div class="heading">
        <h1>{run.id}</h1>
        <Neighbours run={run.id} tab={tab} query={query} />
      </div>
      <Choices label="Attempts" choices={attempts} />
      {run.attempts === 0 && <p class="lead">This run has not started.</p>}
      {run.attempts > 0 && end === undefined && <Missing what="attempt" />}
      {end !== undefined && <AttemptPage key={`${run.id}/${attempt}`} place={place} tab={tab} run={run} />}
    </>
  );
}

function AttemptPage({ place, tab, run }: { place: RunLocation; tab: string; run: RunStatus }): VNode {
  const loaded = useOfAttempt("attempt", place.run, place.attempt);
  if (!loaded.value) return <Pending of={loaded} />;
  const { tallies } = loaded.value;
  const isCutOff = run.history[place.attempt - 1] === "interrupted";
  const stop = loaded.value.stop ?? (isCutOff ? CUT_OFF : null);
  const shown = tab === "request" ? "told" : tab;
  const tabs = Object.entries(TABS).map(([name, text]) => ({
    text,
    href: linkIn(place, name, { role: place.query.get("role") ?? undefined }),
    current: name === shown,
  }));
  const roles = place.cast.map((role, n) => [`${role.name} `, <Role role={role} tally={tallies[n]} />]);
  return (
    <>
      <Facts
        facts={{
          Ending: [<Ending state={stop?.end ?? "open"} />, stop?.detail && <span class="hint"> · {stop.detail}</span>],
          Arm: Object.entries(run.levels)
            .map(([factor, level]) => `${factor}: ${level}`)
            .join(", "),
          Task: run.task !== null && <Task run={run} />,
          ...Object.fromEntries(roles),
        }}
      />
      <Choices label="Sections of this run" look="tabs" choices={tabs} />
      <Tab tab={tab} place={place} attempt={{ ...loaded.value, stop }} />
    </>
  );
}

/** Shows the run's task, with a link to the same repeat of that task in each other arm. */
function Task({ run }: { run: RunStatus }): VNode {
  const { runs } = useShown().study;
  const byArm = groupBy(
    runs.filter(({ task }) => task === run.task),
    ({ arm }) => arm,
  );
  const place = byArm.get(run.arm)?.findIndex(({ id }) => id === run.id) ?? 0;
  const others = [...byArm].flatMap(([arm, own]) => (arm === run.arm ? [] : (own[place] ?? own[0] ?? [])));
  return (
    <>
      {run.task}
      {others.map(({ id, arm }, n) => [
        <span class="hint">{n === 0 ? " · see this task in arm " : ", "}</span>,
        <a href={href(["run", id])}>{arm}</a>,
      ])}
    </>
  );
}

function Tab({ tab, place, attempt }: { tab: string; place: RunLocation; attempt: Attempt }): VNode {
  const role = place.query.get("role");
  if (["told", "request", "diff"].includes(tab) && role !== null && !place.cast.some(({ name }) => name === role)) {
    return (
      <p class="lead">
        This run has no role “{printable(role)}”. <a href={linkIn(place, "told")}>See what the subject was told.</a>
      </p>
    );
  }
  switch (tab) {
    case "":
      return <Transcript place={place} attempt={attempt} />;
    case "told":
      return <Told place={place} />;
    case "request":
      return <RawRequest place={place} />;
    case "files":
      return <Files place={place} attempt={attempt} />;
    case "network":
      return <Network place={place} attempt={attempt} />;
    case "grades":
      return <RunGradesTab place={place} />;
    case "diff":
      return <Diff place={place} />;
    default:
      return <Missing what="page" />;
  }
}

function Role({ role: { agent, model }, tally }: { role: Cast; tally?: Tally }): VNode {
  const figures = tally && [
    count(tally.turns, "turn"),
    count(tally.steps, "step"),
    count(tally.toolCalls, "tool call"),
    count(tally.tokens.input + tally.tokens.output, "token"),
    duration(tally.seconds),
    (tally.cost !== null || tally.knownCost > 0) && !tally.scripted && costText(tally),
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
