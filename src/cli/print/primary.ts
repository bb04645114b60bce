// The cells of the primary measure in the tables of `status`.
import type { PrimaryColumn } from "../../report/primary-columns.ts";
import { styled, type Text } from "../text.ts";

export function primaryHeading({ id, isAmendment }: PrimaryColumn): string {
  return isAmendment ? `${id} (amended)` : id;
}

/** The cell is empty for an arm that a later amendment added. */
export function armCell({ arms }: PrimaryColumn, id: string): string {
  const arm = arms.find((one) => one.arm === id);
  if (!arm) return "";
  const { k, mean, n, unresolved, ungraded } = arm;
  const figure = k !== null && n > 0 ? `${k} of ${n}` : mean === null ? "" : `mean ${formatNumber(mean)}`;
  const parts = [figure, unresolved > 0 && `${unresolved} unresolved`, ungraded > 0 && `${ungraded} ungraded`];
  return parts.filter(Boolean).join(", ") || "-";
}

export function runCellReader({ kind, runs }: PrimaryColumn): (run: string) => Text {
  const values = new Map(runs.map(({ run, value }) => [run, value]));
  return (run) => {
    const value = values.get(run) ?? "-";
    if (typeof value === "string") return styled(value === "unresolved" ? "yellow" : "dim", value);
    if (kind === "pass") return value > 0 ? styled("green", "pass") : styled("red", "fail");
    return kind === "number" ? formatNumber(value) : value > 0 ? "yes" : "no";
  };
}

function formatNumber(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}
