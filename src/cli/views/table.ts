import getStringWidth from 'fast-string-width';

const COLUMN_GAP = 3;

/** Aligns columns by display width, without borders. A cell may have several lines. */
export function formatTable(rows: string[][]): string {
  const lines = rows.flatMap((row) => {
    const cells = row.map((cell) => cell.split('\n'));
    const lineCount = Math.max(1, ...cells.map(({ length }) => length));
    return Array.from({ length: lineCount }, (_, index) =>
      cells.map((cell) => ({ text: cell[index] ?? '', width: getStringWidth(cell[index] ?? '') })),
    );
  });
  const columnWidths: number[] = [];
  for (const line of lines)
    for (const [index, { width }] of line.entries())
      columnWidths[index] = Math.max(columnWidths[index] ?? 0, width);
  return lines
    .map((line) =>
      line
        .map(({ text, width }, index) => text + ' '.repeat((columnWidths[index] ?? 0) - width + COLUMN_GAP))
        .join('')
        .trimEnd(),
    )
    .join('\n');
}
