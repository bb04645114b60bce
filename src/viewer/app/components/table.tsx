import type { ComponentChild, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

/** This many rows fill a screen. The rest are rendered after the first paint. */
const FIRST_ROWS = 60;

interface TableProps {
  /** The headings of the text columns, which come first. */
  labels: string[];
  /** The headings of the remaining columns, which are aligned as numbers. */
  numbers?: string[];
  rows: ComponentChild[][];
}

export function Table({ labels, numbers = [], rows }: TableProps): VNode {
  const [isPainted, setPainted] = useState(rows.length <= FIRST_ROWS);
  useEffect(() => setPainted(true), []);
  const columnClass = (column: number): string | undefined => (column < labels.length ? undefined : "number");
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {[...labels, ...numbers].map((heading, column) => (
              <th scope="col" class={columnClass(column)}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(isPainted ? rows : rows.slice(0, FIRST_ROWS)).map((cells) => (
            <tr>
              {cells.map((cell, column) => (
                <td class={columnClass(column)}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
