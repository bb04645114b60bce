// Keyboard navigation in a grid. The grid is a single tab stop, and the arrow keys move between its cells.

/** An `onKeyDown` handler for an element whose cells have `data-cell`. One cell must have `tabindex` 0. */
export function moveWithArrows(event: KeyboardEvent): void {
  const { currentTarget, target, key } = event;
  if (!(currentTarget instanceof Element) || event.altKey || event.metaKey) return;
  const cells = [...currentTarget.querySelectorAll<HTMLElement | SVGElement>("[data-cell]")];
  const index = cells.findIndex((cell) => cell.isSameNode(target instanceof Node ? target : null));
  const next = index !== -1 && findNeighbour(cells, index, key);
  if (!next) return;
  event.preventDefault();
  // After a click, the focused cell may not be the tab stop.
  for (const cell of cells) if (cell.tabIndex === 0) cell.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function findNeighbour<T extends Element>(cells: T[], index: number, key: string): T | undefined {
  switch (key) {
    case "ArrowLeft":
      return cells[index - 1];
    case "ArrowRight":
      return cells[index + 1];
    case "Home":
      return cells[0];
    case "End":
      return cells.at(-1);
    case "ArrowUp":
      return findInNextRow(cells.slice(0, index + 1).reverse());
    case "ArrowDown":
      return findInNextRow(cells.slice(index));
    default:
      return undefined;
  }
}

/** Finds the next row after that of the first cell, and returns the horizontally closest cell in that row. */
function findInNextRow<T extends Element>(cells: T[]): T | undefined {
  const [from, ...rest] = cells.map((cell) => ({ cell, box: cell.getBoundingClientRect() }));
  if (!from) return undefined;
  const isSameRow = (a: DOMRect, b: DOMRect): boolean => Math.abs(a.top - b.top) < a.height / 2;
  const first = rest.find(({ box }) => !isSameRow(from.box, box));
  const row = rest.filter(({ box }) => first && isSameRow(first.box, box));
  const distance = ({ left }: DOMRect): number => Math.abs(left - from.box.left);
  return row.sort((a, b) => distance(a.box) - distance(b.box))[0]?.cell;
}
