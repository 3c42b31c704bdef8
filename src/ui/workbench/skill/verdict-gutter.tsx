import { useEffect, useMemo, useState } from 'preact/hooks';
import { navigateTo } from '../../location.ts';
import type { LineGutter } from '../editor/types.ts';
import { getArrowOffsets } from '../grid-focus.ts';
import { createSelectionHref, isSameVerdict, useResultSelection } from './trial-link.ts';
import { formatCell, type VerdictCell, type VerdictRow } from './verdict-rows.ts';

/** With more models, the cells are compact. */
export const MAX_WIDE_COLUMNS = 2;
/** The window width in pixels that a compact column needs, so that the gutter leaves room for the text. */
const WINDOW_WIDTH_PER_COLUMN = 135;

/** The editor's gutter, with one column per model, and the header that names the columns. */
export function useVerdictGutter(rows: VerdictRow[], allModels: string[]) {
  const maxColumnCount = useWindowWidth() / WINDOW_WIDTH_PER_COLUMN;
  const [chosenFilter, setFilter] = useState<number>();
  const filter = chosenFilter ?? (allModels.length > maxColumnCount ? 0 : -1);
  const models = filter < 0 ? allModels : allModels.slice(filter, filter + 1);
  const isWide = models.length <= MAX_WIDE_COLUMNS && 3 * models.length <= maxColumnCount;
  const sizeClass = isWide ? 'wide' : 'compact';
  const gutter = useMemo(() => createGutter(rows, models, sizeClass), [rows, models.join('\n'), sizeClass]);
  if (rows.length === 0) return {};
  const header = (
    <div class="verdict-header">
      <div class={`verdict-row ${sizeClass}`}>
        {models.map((model) => (
          <div key={model} title={model}>
            <ModelNumber index={allModels.indexOf(model)} />
          </div>
        ))}
      </div>
      <span class="verdict-legend">
        ✓ followed · ✗ violated · ? not checked · – not reached · <s>stale</s>
      </span>
      {allModels.length > 1 && (
        <select
          class="verdict-filter"
          aria-label="Models in the gutter"
          value={filter}
          onChange={(event) => setFilter(Number(event.currentTarget.value))}
        >
          <option value={-1}>All models</option>
          {allModels.map((model, index) => (
            <option key={model} value={index}>
              {index + 1} {model}
            </option>
          ))}
        </select>
      )}
    </div>
  );
  return { gutter, header };
}

function useWindowWidth(): number {
  const [width, setWidth] = useState(innerWidth);
  useEffect(() => {
    const updateWidth = (): void => setWidth(innerWidth);
    addEventListener('resize', updateWidth);
    return () => removeEventListener('resize', updateWidth);
  }, []);
  return width;
}

/** Identifies a model in the gutter, where its name does not fit. */
export function ModelNumber({ index }: { index: number }) {
  return <span class="model-number">{index + 1}</span>;
}

function createGutter(rows: VerdictRow[], models: string[], sizeClass: string): LineGutter {
  const markers = rows.map(({ line, cells }, rowIndex) => {
    const columns = models.map((model) => cells.filter((cell) => cell.model === model));
    const isViolated = columns.flat().some(({ tone, isStale }) => tone === 'fail' && !isStale);
    const isDouble = columns.some(({ length }) => length > 1);
    const props = { line, columns, sizeClass, isFirst: rowIndex === 0 };
    return {
      line,
      key: JSON.stringify(props),
      content: <GutterRow {...props} />,
      lineClass: `${isViolated ? 'verdict-violated' : ''} ${isDouble ? 'verdict-double' : ''}`,
    };
  });
  function onActivateLine(line: number): void {
    const row = rows.findLast((candidate) => candidate.line <= line && line <= candidate.endLine);
    const cells = row?.cells.filter(({ model }) => models.includes(model)) ?? [];
    const cell = cells.find(({ tone }) => tone === 'fail') ?? cells[0];
    if (cell) navigateTo(createSelectionHref(cell));
  }
  return { markers, onActivateLine };
}

function GutterRow(props: { line: number; columns: VerdictCell[][]; sizeClass: string; isFirst: boolean }) {
  const { line, columns, sizeClass, isFirst } = props;
  const selection = useResultSelection();
  const tabStop = isFirst ? columns.flat()[0] : undefined;
  return (
    <div class={`verdict-row ${sizeClass}`}>
      {columns.map((cells, columnIndex) => (
        <div key={columnIndex}>
          {cells.map((cell) => (
            <a
              key={cell.verdict}
              class={`verdict-cell ${cell.isStale ? 'stale' : cell.tone}`}
              href={createSelectionHref(cell)}
              title={formatCell(cell)}
              aria-label={`Line ${line}, ${formatCell(cell)}`}
              aria-current={isSameVerdict(cell, selection)}
              tabIndex={cell === tabStop || isSameVerdict(cell, selection) ? 0 : -1}
              data-column={columnIndex}
              onKeyDown={moveFocus}
            >
              {cell.icon}
              {cell.name && <span class="verdict-name">{cell.name}</span>}
              {cell.value && <span>{cell.value}</span>}
            </a>
          ))}
        </div>
      ))}
    </div>
  );
}

/** The arrow keys move between cells, so that Tab need not visit each one. */
function moveFocus(event: KeyboardEvent): void {
  const [rowOffset, columnOffset] = getArrowOffsets(event) ?? [];
  if (rowOffset === undefined) return;
  event.preventDefault();
  const cell = event.currentTarget as HTMLElement;
  const selector = rowOffset ? `[data-column="${cell.dataset.column}"]` : '[data-column]';
  const scope = cell.closest(rowOffset ? '.cm-gutter' : '.verdict-row') as HTMLElement;
  const cells = [...scope.querySelectorAll<HTMLElement>(selector)].filter(
    (other) => rowOffset || other.offsetTop === cell.offsetTop,
  );
  cells[cells.indexOf(cell) + rowOffset + (columnOffset ?? 0)]?.focus();
}
