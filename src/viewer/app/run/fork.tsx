// The parts of a transcript that concern forks: the replayed steps, and the command that forks the run at a step.
import type { ComponentChildren, VNode } from "preact";
import { count } from "../../../base/text.ts";
import type { Start } from "../../../format/start.ts";
import type { StepRow } from "../../resources.ts";
import { Fold, Verbatim } from "../components/fold.tsx";

interface ReplayedStepsProps {
  start: Start;
  /** Whether the URL points to one of the replayed rows. */
  open: boolean;
  /** Renders the replayed rows. */
  children: () => ComponentChildren;
}

export function ReplayedSteps({ start: { run, step, say, result }, open, children }: ReplayedStepsProps): VNode {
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
          open={open}
        >
          {children}
        </Fold>
      </section>
      {change !== null && (
        <section class="row message">
          <div class="meta">
            <span>
              <strong>Change made by the fork:</strong>{" "}
              {say === null
                ? "this text replaced the last tool result"
                : "this message was added after the replayed steps"}
            </span>
          </div>
          <Verbatim text={change} lines={60} />
        </section>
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

/** Reserves space for the command while the attempt is running, so that no row moves when it ends. */
export function ForkPlaceholder(): VNode {
  return (
    <div style={{ visibility: "hidden" }}>
      <ForkCommand run="" at={10} />
    </div>
  );
}
