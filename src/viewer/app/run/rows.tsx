// One entry of a transcript.
import type { ComponentChild, VNode } from "preact";
import { count, excerpt } from "../../../base/text.ts";
import { formatDuration } from "../../../base/units.ts";
import type { StepRow, TranscriptRow } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { LinkTarget } from "../components/target.tsx";
import { useViewer } from "../data.ts";
import { RelayedFile } from "./files.tsx";
import { ForkCommand, ForkPlaceholder, ReplayDifferences } from "./fork.tsx";
import { linkToTab, type RunLocation, rowAnchor } from "./location.ts";
import { ReplyBlockView } from "./reply-block.tsx";

const MESSAGE_SOURCES = { lock: "the locked experiment", relay: "another role" };

interface RowProps<Of extends TranscriptRow = TranscriptRow> {
  row: Of;
  runLocation: RunLocation;
}

/** `forkAt` is -1 if the run cannot be forked at this row. */
export function TranscriptRowView({
  row,
  runLocation,
  isTarget,
  forkAt,
}: RowProps & { isTarget: boolean; forkAt: number }): VNode {
  const isSideThread = row.type === "step" && row.thread !== "main";
  const isMain = row.type === "step" && !isSideThread && row.participant === runLocation.cast[0]?.name;
  // A fork is tied to the seal of its parent, so an open record cannot be forked.
  const isSealed = useViewer().study.seal !== null;
  const classes = ["row", row.type, isSideThread && "aside"];
  return (
    <LinkTarget
      tag="article"
      class={classes.filter(Boolean).join(" ")}
      isTarget={isTarget}
      mark={runLocation.query.get("mark")}
    >
      <div class="meta">
        <span>{renderHeading(row)}</span>
        {"call" in row && (
          <a href={linkToTab(runLocation, "request", { role: row.participant, call: row.call })}>raw request</a>
        )}
        <a href={linkToTab(runLocation, "", { at: rowAnchor(row) })} title={`Link to this entry (${row.at})`}>
          {row.at.slice(11, 19)}
        </a>
      </div>
      {row.type === "message" && <MessageView row={row} runLocation={runLocation} />}
      {row.type === "step" && <StepView row={row} runLocation={runLocation} />}
      {row.type === "step" && <ReplayDifferences row={row} />}
      {isSealed && forkAt >= 0 && <ForkCommand run={runLocation.run} at={forkAt} />}
      {!isSealed && (forkAt >= 0 || (runLocation.isOpen && isMain)) && <ForkPlaceholder />}
      {row.type === "relay" && <CollapsedText text={row.relay.text} />}
      {row.type === "relay" && row.relay.files.map((entry) => <RelayedFile key={entry.path} entry={entry} />)}
    </LinkTarget>
  );
}

function renderHeading(row: TranscriptRow): ComponentChild {
  const head = (lead: string, rest: string, tone?: string): ComponentChild => {
    return [<strong class={tone}>{lead}</strong>, ` ${rest}`];
  };
  switch (row.type) {
    case "message": {
      const sources = [...new Set(row.message.map(({ source }) => MESSAGE_SOURCES[source]))];
      return head(
        `Turn ${row.turn}${row.newConversation ? ", in a new conversation" : ""}`,
        `message to ${row.participant}, from ${sources.join(" and ")}`,
      );
    }
    case "step":
      if (row.afterEnd === "closing") return head(row.participant, "after the end tool, so its words are not measured");
      if (row.thread === "main") return head(row.participant, `step ${row.step}${row.replayed ? ", replayed" : ""}`);
      return head(row.thread, `step ${row.step}, outside the main conversation of ${row.participant}`);
    case "refused":
      return head(row.verdict === "refused" ? "Request refused" : "Request violated the lock", row.reason, "bad");
    case "network": {
      const { host, port, processes, verdict, reason } = row.connect;
      // A lookup is recorded with port 0.
      const [what, where, verb] = port === 0 ? ["Lookup", host, "made"] : ["Connection", `${host}:${port}`, "opened"];
      const target = `${where}${processes?.length ? ` · ${verb} by ${processes.join(" › ")}` : ""}`;
      if (verdict === "refused") return head(`${what} refused`, `${target} · ${reason}`, "bad");
      if (port === 0) return head(what, target);
      const { sent = 0, received = 0, error = null } = row.disconnect ?? {};
      const traffic = row.disconnect
        ? `${count(sent, "byte")} sent, ${count(received, "byte")} received`
        : "no end recorded";
      return head("Connection", `${target} · ${traffic}${error === null ? "" : ` · ${error}`}`);
    }
    case "wait":
      return head("Waited", `${formatDuration(row.seconds)} · ${row.reason}`);
    case "handover":
      return head(
        "Run continues",
        `· the subject ${row.by === "tool" ? "called the end tool" : "wrote the end marker"}, but more messages or partner rounds remain`,
      );
    case "relay": {
      const { from, to, files } = row.relay;
      return head(
        "Message passed on",
        `from ${from} to ${to}${files.length > 0 ? `, with ${count(files.length, "file")}` : ""}${row.summarised ? ", as its provider summarised it" : ""}`,
      );
    }
  }
}

/** A message to a partner is collapsed, because it repeats the subject's text and would push the reply out of view. */
function MessageView({ row, runLocation }: RowProps<Extract<TranscriptRow, { type: "message" }>>): VNode {
  const text = row.message.map((piece) => piece.text).join("");
  return row.participant === runLocation.cast[0]?.name ? (
    <Verbatim text={text} lines={60} />
  ) : (
    <CollapsedText text={text} />
  );
}

function CollapsedText({ text }: { text: string }): VNode {
  return (
    <Fold summary={[count(text.length, "character"), <span class="preview"> · {excerpt(text, 120)}</span>]}>
      {() => <Verbatim text={text} whole />}
    </Fold>
  );
}

function StepView({ row: { said, answered, trouble, web }, runLocation }: RowProps<StepRow>): VNode {
  return (
    <>
      {web.length > 0 && <p class="hint">This request enables the vendor’s web tools: {web.join(", ")}</p>}
      {said.map((block) => (
        <ReplyBlockView block={block} isOpen={runLocation.isOpen} />
      ))}
      {answered && !trouble && said.every(({ kind, text }) => kind === "text" && text.trim() === "") && (
        <p class="hint">The reply was empty.</p>
      )}
      {!answered && <p class="hint">{runLocation.isOpen ? "No reply yet." : "No reply was received."}</p>}
      {trouble && <p class="warning">{trouble}</p>}
    </>
  );
}
