import { useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './components.tsx';
import { updateParams, useParam } from './location.ts';

const PAGE_SIZE = 30;

/**
 * Renders a long list incrementally, so that a large run stays responsive. The limit is the URL parameter `param`.
 * The rows and the button must be inside one element of class `paged`.
 */
export function useRowLimit(rowCount: number, param: string) {
  const limit = Math.max(PAGE_SIZE, Number.parseInt(useParam(param)[0], 10) || 0);
  const focusNewRow = useRef<() => void>(undefined);
  useLayoutEffect(() => {
    focusNewRow.current?.();
    focusNewRow.current = undefined;
  }, [limit]);
  const showMore = ({ currentTarget }: { currentTarget: HTMLElement }): void => {
    const list = currentTarget.closest('.paged');
    // The button may be removed, and the new rows precede it.
    focusNewRow.current = () => {
      const row = list?.querySelector<HTMLElement>(`:is(tbody, ul) > :nth-child(${limit + 1})`);
      row?.setAttribute('tabindex', '-1');
      (row?.querySelector<HTMLElement>('a, button') ?? row)?.focus();
    };
    updateParams({ [param]: limit + 3 * PAGE_SIZE }, { replace: true });
  };
  const showMoreButton = rowCount > limit && <Button onClick={showMore}>Show more of the {rowCount}</Button>;
  return { limit, showMoreButton };
}
