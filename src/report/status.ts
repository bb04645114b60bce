// The result of `status`: how the runs ended, with the projected cost or the primary measure.
import { type Projection, projectCost } from "../analysis/projection.ts";
import { openRecord } from "../record/record.ts";
import { type Status as RecordStatus, statusOf } from "../record/status.ts";
import type { FailureOptions, Failures } from "../results/failure-types.ts";
import { failuresOf } from "../results/failures.ts";
import { type PrimaryColumn, readPrimaryColumns } from "./primary-columns.ts";

export interface StatusOptions extends FailureOptions {
  /** Also say why each run failed its checks. The other options select what is listed there. */
  failed?: boolean;
}

export interface Status extends RecordStatus {
  /** It is empty while runs are still to do, so that a look at the cost is no look at the result. */
  primary: PrimaryColumn[];
  /** Null once every run has ended. */
  projection: Projection | null;
  /** It is present only with the option `failed`. */
  failures?: Failures;
}

export async function status(path: string, { failed, ...selection }: StatusOptions = {}): Promise<Status> {
  const record = openRecord(path);
  const projection = projectCost(record);
  return {
    ...statusOf(record),
    primary: projection ? [] : readPrimaryColumns(record),
    projection,
    ...(failed && { failures: failuresOf(record, selection) }),
  };
}
