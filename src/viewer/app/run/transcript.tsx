import type { VNode } from "preact";
import type { Attempt, Row } from "../../resources.ts";
import { Ending } from "../figures/square.tsx";
import { LongList, SHORT_LIST } from "../parts/long-list.tsx";
import { AsWrittenSwitch } from "../parts/markdown.tsx";
import { Prefix } from "./fork.tsx";
import { anchorOf, type RunLocation } from "./location.ts";
import { RowView } from "./rows.tsx";

interface TranscriptProps {
  place: RunLocation;
  attempt: Attempt;
}

/** One turn of the subject, and the partners' responses to it. */
interface Round {
  subject: Row[];
  partners: Row[];
}

export function Transcript({ place, attempt }: TranscriptProps): VNode {
  const { stop, start, forkPoints } = attempt;
  const end = attempt.rows.findLastIndex((row) => row.type === "step" && row.replayed) + 1;
  const [prefix, rows] = [attempt.rows.slice(0, end), attempt.rows.slice(end)];
  const lazy = attempt.rows.length > SHORT_LIST;
  const [subject, ...partners] = place.cast.map(({ name }) => name);
  return (
    <>
      <div class="tools">
        <AsWrittenSwitch />
      </div>
      {start && prefix.length > 0 && (
        <Prefix start={start} open={prefix.some((row) => anchorOf(row) === place.query.get("at"))}>
          {() => <Rows rows={prefix} place={place} lazy={lazy} forkPoints={forkPoints} />}
        </Prefix>
      )}
      {partners.length === 0 ? (
        <Rows rows={rows} place={place} lazy={lazy} forkPoints={forkPoints} />
      ) : (
        roundsOf(rows, subject).map((round, n) => (
          <section class="round" aria-label={`Round ${n + 1}`}>
            <div>
              <h2>
                {subject}, turn {round.subject[0]?.turn || n + 1}
              </h2>
              <Rows rows={round.subject} place={place} lazy={lazy} forkPoints={forkPoints} />
            </div>
            {round.partners.length > 0 && (
              <div class="partners">
                <h2>{[...new Set(round.partners.map(({ participant }) => participant))].join(", ")}</h2>
                <Rows rows={round.partners} place={place} lazy={lazy} />
              </div>
            )}
          </section>
        ))
      )}
      <p class="end">
        {stop && <span class="hint">Ended: </span>}
        <Ending state={stop?.end ?? "open"} />
      </p>
    </>
  );
}

function roundsOf(rows: Row[], subject?: string): Round[] {
  const rounds: Round[] = [];
  for (const row of rows) {
    const isOwn = row.participant === subject;
    if (rounds.length === 0 || (isOwn && row.type === "message" && row.turn > 1)) {
      rounds.push({ subject: [], partners: [] });
    }
    rounds.at(-1)?.[isOwn ? "subject" : "partners"].push(row);
  }
  return rounds;
}

export function Network({ place, attempt }: TranscriptProps): VNode {
  const rows = attempt.rows.filter((row) => {
    return row.type === "network" || row.type === "refused" || (row.type === "step" && row.web.length > 0);
  });
  return (
    <div>
      <p class="hint">
        This tab lists connections through the web proxy, requests that enable the vendor’s web tools, and model
        requests that PInspect refused. Connections that bypass the proxy fail and are not recorded.
        {rows.length === 0 && " There is nothing to list for this attempt."}
      </p>
      <Rows rows={rows} place={place} />
    </div>
  );
}

interface RowsProps {
  rows: Row[];
  place: RunLocation;
  lazy?: boolean;
  forkPoints?: number[];
}

function Rows({ rows, place, lazy, forkPoints = [] }: RowsProps): VNode {
  const at = place.query.get("at");
  const target = rows.find((row) => anchorOf(row) === at);
  return (
    <LongList items={rows} height={130} target={target} lazy={lazy}>
      {(row) => (
        <RowView
          key={row.event}
          row={row}
          place={place}
          isTarget={row === target}
          forkAt={forkPoints.indexOf(row.event)}
        />
      )}
    </LongList>
  );
}
