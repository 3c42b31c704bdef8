import type { OperationContext, Progress, RunEvent } from '../eval/data/context.ts';
import { createModelCache } from '../runtime/models/cache.ts';
import { type HostOptions, hostOf } from './host.ts';

/** One command. It never prints: progress and warnings go to `context.emitEvent`. */
export type Operation<Input, Output> = (input: Input, context: OperationContext) => Promise<Output>;

export interface ContextOptions extends HostOptions {
  signal?: AbortSignal;
  /** Called before a model is downloaded. Throw to prevent the download. */
  approveDownload?: (repository: string, bytes: number) => Promise<void>;
  /** Called before a suite's `packages` are installed. They are installed only if it resolves to true. */
  approvePackages?: OperationContext['approvePackages'];
  onEvent?: (event: RunEvent) => void;
  onProgress?: (progress: Progress) => void;
  onWarning?: (message: string) => void;
}

/** Disposal releases the models that were opened through the context. */
export function createContext(options: ContextOptions = {}): OperationContext & AsyncDisposable {
  const { signal, approveDownload, onEvent, onProgress, onWarning } = options;
  const host = hostOf(options);

  function emitEvent(event: RunEvent): void {
    onEvent?.(event);
    if ('progress' in event) onProgress?.(event.progress);
    if (event.type === 'warning') onWarning?.(event.message);
  }

  const modelCache = createModelCache(host, {
    signal,
    approveDownload,
    onDownload: (progress) => emitEvent({ type: 'download', ...progress }),
    onRetry: (model, { kind, message }, delayMs) =>
      emitEvent({ type: 'retry', model, kind, reason: message, delayMs }),
  });
  return {
    host,
    signal,
    modelCache,
    approvePackages: options.approvePackages,
    emitEvent,
    emitWarning: (message) => emitEvent({ type: 'warning', message }),
    [Symbol.asyncDispose]: modelCache[Symbol.asyncDispose],
  };
}
