import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../errors.ts';
import { describeNetworkError } from '../providers/transport.ts';

/** Requests a file from `firstByte` to its end. */
export type RangeRequest = (firstByte: number, signal: AbortSignal) => Promise<Response>;

/** A network failure that remained after every retry. */
export class TransferError extends Error {}

const STALL_TIMEOUT_MS = 120_000;
const MAX_RETRIES = 4;
const FIRST_BACKOFF_MS = 500;
const DISK_CHUNK_BYTES = 1 << 20;

/** Yields a file of `size` bytes in order: first what `partPath` has, then the rest, which is appended to it. */
export async function* resumeTransfer(
  requestRange: RangeRequest,
  size: number,
  partPath: string,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  await using part = await open(partPath, 'a');
  let { size: offset } = await part.stat();
  yield* createReadStream(partPath, { highWaterMark: DISK_CHUNK_BYTES, signal });
  for (let retryCount = 0; offset < size; retryCount++) {
    try {
      for await (const chunk of streamRange(requestRange, offset, signal)) {
        await part.appendFile(chunk);
        offset += chunk.length;
        retryCount = 0;
        yield chunk;
      }
      if (offset < size) throw new TransferError('the response is incomplete');
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof TransferError) || retryCount >= MAX_RETRIES) throw error;
      await sleep(FIRST_BACKOFF_MS * 2 ** retryCount, undefined, { signal });
    }
  }
  await part.sync();
}

async function* streamRange(requestRange: RangeRequest, firstByte: number, signal?: AbortSignal) {
  const stallController = new AbortController();
  using timer = setTimeout(() => stallController.abort(), STALL_TIMEOUT_MS);
  const abortSignal = AbortSignal.any(signal ? [stallController.signal, signal] : [stallController.signal]);
  try {
    const response = await requestRange(firstByte, abortSignal);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    // A server that ignores the range sends the whole file.
    let skipCount = response.status === 206 ? 0 : firstByte;
    for await (const chunk of response.body ?? []) {
      timer.refresh();
      if (chunk.length > skipCount) yield chunk.subarray(skipCount);
      skipCount = Math.max(0, skipCount - chunk.length);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new TransferError(
      abortSignal.aborted ? 'the transfer stalled' : describeNetworkError(error as Error),
    );
  } finally {
    stallController.abort();
  }
}
