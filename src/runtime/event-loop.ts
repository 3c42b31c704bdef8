import { setImmediate } from 'node:timers/promises';

export const TIME_SLICE_MS = 10;

let sliceStartTime = 0;

/**
 * Yields to the event loop if `TIME_SLICE_MS` has elapsed since the last yield.
 * A loop over skills or suites calls it on each iteration, so that the server can handle other requests.
 */
export async function yieldIfSliceExpired(): Promise<void> {
  if (performance.now() - sliceStartTime < TIME_SLICE_MS) return;
  await setImmediate();
  sliceStartTime = performance.now();
}
