import type { ComponentChild, VNode } from "preact";

interface TableProps {
  /** The headings of the first columns, which hold words. */
  labels: string[];
  /** Those of the rest, which are aligned as numbers. */
  numbers?: string[];
  rows: ComponentChild[][];
}

export function Table({ labels, numbers = [], rows }: TableProps): VNode {
  const classOf = (column: number): string | undefined => (column < labels.length ? undefined : "number");
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {[...labels, ...numbers].map((heading, column) => (
              <th scope="col" class={classOf(column)}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell, column) => (
                <td class={classOf(column)}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
