const ARROW_OFFSETS: Record<string, [row: number, column: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** The row and column offsets of an arrow key. Undefined for other keys, and for the browser's history shortcuts. */
export const getArrowOffsets = (event: KeyboardEvent) =>
  event.altKey || event.metaKey ? undefined : ARROW_OFFSETS[event.key];

/** Moves the focus among the links in a table's `td` cells with the arrow keys, skipping cells that have none. */
export function moveTableFocus(event: KeyboardEvent): void {
  const offsets = getArrowOffsets(event);
  const link = event.target as HTMLElement;
  const cell = link.closest('td');
  if (!offsets || !cell) return;
  event.preventDefault();
  const [rowOffset, columnOffset] = offsets;
  const scope = cell.closest(rowOffset ? 'table' : 'tr') as HTMLElement;
  const selector = rowOffset ? `td:nth-child(${cell.cellIndex + 1}) a:first-child` : 'td a';
  const links = [...scope.querySelectorAll<HTMLElement>(selector)];
  const index = links.indexOf(rowOffset ? (cell.querySelector('a') as HTMLElement) : link);
  links[index + rowOffset + columnOffset]?.focus();
}
