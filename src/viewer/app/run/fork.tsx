// The parts of a transcript that concern forks: the replayed steps, and the command that forks the run at a step.
import type { ComponentChildren, VNode } from "preact";
import { count } from "../../../base/text.ts";
import type { Start } from "../../../format/start.ts";
import type { StepRow } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";
import { LinkTarget } from "../components/target.tsx";
import { FORK_ANCHOR } from "./location.ts";

interface ReplayedStepsProps {
  start: Start;
  /** Whether the URL points to one of the replayed rows. */
  holdsTarget: boolean;
  query: URLSearchParams;
  /** Renders the replayed rows. */
  children: () => ComponentChildren;
}

export function ReplayedSteps({ start, holdsTarget, query, children }: ReplayedStepsProps): VNode {
  const { run, step, say, result } = start;
  const change = say ?? result;
  return (
    <>
      <section class="row prefix">
        <Fold
          summary={[
            <strong>{count(step, "step")} replayed</strong>,
            <span class="hint">
              {" "}
              from run {run} of the parent record. The model in this run did not generate them.
            </span>,
          ]}
          name="replayed steps"
          holdsTarget={holdsTarget}
        >
          {children}
        </Fold>
      </section>
      {change !== null && (
        <LinkTarget class="row message" isTarget={query.get("at") === FORK_ANCHOR} mark={query.get("mark")}>
          <div class="meta">
            <span>
              <strong>Change made by the fork:</strong>{" "}
              {say === null
                ? "this text replaced the last tool result"
                : "this message was added after the replayed steps"}
            </span>
          </div>
          <Verbatim text={change} lines={60} />
        </LinkTarget>
      )}
    </>
  );
}

export function ReplayDifferences({ row }: { row: StepRow }): VNode {
  return (
    <>
      {row.differences.map(({ index, result }) => (
        <Fold
          summary={
            <span class="hint">
              Tool call {index + 1} gave a different result when it was replayed. The model was not sent the new result.
            </span>
          }
        >
          {() => <Verbatim text={result} />}
        </Fold>
      ))}
    </>
  );
}

/** A run id needs no shell quoting. The record's path is omitted, because a saved page may be shared. */
export function ForkCommand({ run, at }: { run: string; at: number }): VNode {
  return (
    <div class="fork">
      <Fold summary="Fork here">
        {() => [
          <Verbatim text={`pinspect fork RECORD ${run} --at ${at} --out fork-${run}-${at}`} />,
          <p class="hint">
            Replace RECORD with this record’s folder. The new experiment{" "}
            {at === 0
              ? "starts this run again from the beginning"
              : `replays ${count(at, "step")}, and the model then redoes this step`}
            .
          </p>,
        ]}
      </Fold>
    </div>
  );
}

/** Reserves space for the command until the record is sealed, so that no row moves then. */
export function ForkPlaceholder(): VNode {
  return (
    <div style={{ visibility: "hidden" }}>
      <ForkCommand run="" at={10} />
    </div>
  );
}
