import type { VNode } from "preact";
import { printable } from "../../../base/text.ts";

interface SelectProps {
  label: string;
  none?: string;
  values: string[];
  value: string | null;
  formatValue?: (value: string) => string;
  choose(value?: string): void;
}

/** A labelled list of values. `none` names the empty choice. Renders nothing if there are no values. */
export function Select({
  label,
  none = "all",
  values,
  value,
  formatValue = String,
  choose,
}: SelectProps): VNode | null {
  const offered = value && !values.includes(value) ? [...values, value] : values;
  if (offered.length === 0) return null;
  return (
    <label>
      {label}{" "}
      <select
        aria-label={label}
        value={value ?? ""}
        onChange={({ currentTarget }) => choose(currentTarget.value || undefined)}
      >
        <option value="">{none}</option>
        {offered.map((option) => (
          <option value={option}>{printable(formatValue(option))}</option>
        ))}
      </select>
    </label>
  );
}
