import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Returns a ref for an element, and whether that element is narrower than `minWidth`, in rem. */
export function useIsNarrow(minWidth: number) {
  const ref = useRef<HTMLDivElement>(null);
  const [isNarrow, setIsNarrow] = useState(false);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element || minWidth === 0) return setIsNarrow(false);
    const measureWidth = (): void =>
      setIsNarrow(
        element.clientWidth <
          minWidth * Number.parseFloat(getComputedStyle(document.documentElement).fontSize),
      );
    measureWidth();
    // Resizing the element inside the callback would be reported as a ResizeObserver loop.
    const observer = new ResizeObserver(() => requestAnimationFrame(measureWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, [minWidth]);
  return [ref, isNarrow] as const;
}
