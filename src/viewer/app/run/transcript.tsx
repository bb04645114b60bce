import { Fragment, type VNode } from "preact";
import type { Attempt, TranscriptRow } from "../../resources.ts";
import { LongList, MAX_EAGER_ROWS } from "../components/long-list.tsx";
import { AsWrittenSwitch } from "../components/markdown.tsx";
import { RunStateLabel } from "../figures/run-state.tsx";
import { ReplayedSteps } from "./fork.tsx";
import { FORK_ANCHOR, type RunLocation, rowAnchor } from "./location.ts";
import { TranscriptRowView } from "./rows.tsx";

interface TranscriptProps {
  runLocation: RunLocation;
  attempt: Attempt;
}

/** One turn of the subject, and the partners' responses to it. */
interface Round {
  subject: TranscriptRow[];
  partners: TranscriptRow[];
}

export function TranscriptTab({ runLocation, attempt }: TranscriptProps): VNode {
  const { stop, start, forkPoints } = attempt;
  const end = attempt.rows.findLastIndex((row) => row.type === "step" && row.replayed) + 1;
  const [prefix, rows] = [attempt.rows.slice(0, end), attempt.rows.slice(end)];
  const lastReplayed = prefix.at(-1);
  // In a fork that changed nothing, the fork point is the last replayed step.
  const isAtLastReplayed =
    lastReplayed && runLocation.query.get("at") === FORK_ANCHOR && (start?.say ?? start?.result) === null;
  const prefixLocation = isAtLastReplayed ? pointAt(runLocation, lastReplayed) : runLocation;
  const lazy = attempt.rows.length > MAX_EAGER_ROWS;
  const [subject, ...partners] = runLocation.cast.map(({ name }) => name);
  return (
    <>
      <div class="tools">
        <AsWrittenSwitch />
      </div>
      {start && prefix.length > 0 && (
        <ReplayedSteps
          start={start}
          query={runLocation.query}
          holdsTarget={prefix.some((row) => rowAnchor(row) === prefixLocation.query.get("at"))}
        >
          {() => <TranscriptRows rows={prefix} runLocation={prefixLocation} lazy={lazy} forkPoints={forkPoints} />}
        </ReplayedSteps>
      )}
      {partners.length === 0 ? (
        <TranscriptRows rows={rows} runLocation={runLocation} lazy={lazy} forkPoints={forkPoints} />
      ) : (
        splitIntoRounds(rows, subject).map((round, n) => (
          <section class="round" aria-label={`Round ${n + 1}`}>
            <div>
              <h2>
                {subject}, turn {round.subject[0]?.turn || n + 1}
              </h2>
              <TranscriptRows rows={round.subject} runLocation={runLocation} lazy={lazy} forkPoints={forkPoints} />
            </div>
            {round.partners.length > 0 && (
              <div class="partners">
                <h2>{[...new Set(round.partners.map(({ participant }) => participant))].join(", ")}</h2>
                <TranscriptRows rows={round.partners} runLocation={runLocation} lazy={lazy} />
              </div>
            )}
          </section>
        ))
      )}
      <p class="end">
        {stop && <span class="hint">Ended: </span>}
        <RunStateLabel state={stop?.end ?? "open"} />
      </p>
    </>
  );
}

function pointAt(runLocation: RunLocation, row: TranscriptRow): RunLocation {
  const query = new URLSearchParams(runLocation.query);
  query.set("at", rowAnchor(row));
  return { ...runLocation, query };
}

function splitIntoRounds(rows: TranscriptRow[], subject?: string): Round[] {
  const rounds: Round[] = [];
  for (const row of rows) {
    const isSubject = row.participant === subject;
    if (rounds.length === 0 || (isSubject && row.type === "message" && row.turn > 1)) {
      rounds.push({ subject: [], partners: [] });
    }
    rounds.at(-1)?.[isSubject ? "subject" : "partners"].push(row);
  }
  return rounds;
}

export function NetworkTab({ runLocation, attempt }: TranscriptProps): VNode {
  const rows = attempt.rows.filter((row) => {
    return row.type === "network" || row.type === "refused" || (row.type === "step" && row.web.length > 0);
  });
  return (
    <div>
      <p class="hint">
        This tab lists name lookups and connections, requests that enable the vendor’s web tools, and model requests
        that PInspect refused. Some attempts, such as a ping to an IP address, are not seen.
        {rows.length === 0 && " There is nothing to list for this attempt."}
      </p>
      <TranscriptRows rows={rows} runLocation={runLocation} />
    </div>
  );
}

interface TranscriptRowsProps {
  rows: TranscriptRow[];
  runLocation: RunLocation;
  lazy?: boolean;
  forkPoints?: number[];
}

function TranscriptRows({ rows, runLocation, lazy, forkPoints = [] }: TranscriptRowsProps): VNode {
  const at = runLocation.query.get("at");
  const target = rows.find((row) => rowAnchor(row) === at);
  return (
    <LongList items={rows} height={130} target={target} lazy={lazy}>
      {(row) => (
        <Fragment key={row.event}>
          {row.type === "message" && row.newConversation && (
            <h3 class="divider">Conversation {row.conversation} starts here, with no history</h3>
          )}
          <TranscriptRowView
            row={row}
            runLocation={runLocation}
            isTarget={row === target}
            forkAt={forkPoints.indexOf(row.event)}
          />
        </Fragment>
      )}
    </LongList>
  );
}
