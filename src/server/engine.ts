import { AsyncLocalStorage } from 'node:async_hooks';
import pLimit from 'p-limit';
import { memoize } from '../runtime/memoize.ts';
import type { ModelCache } from '../runtime/models/cache.ts';
import { parseModelId } from '../runtime/models/ids.ts';
import type { Model } from '../runtime/models/model.ts';
import { ModelError } from '../runtime/models/model-error.ts';
import type { JobHandle } from './jobs.ts';

/** The embedded engine of all jobs: one job uses it at a time, and the last model stays loaded between jobs. */
export interface SharedEngine extends AsyncDisposable {
  /** The job locks the engine from its first use of an embedded model until `run` settles. */
  runJob<T>(job: EngineJob, run: () => Promise<T>): Promise<T>;
  /** `modelCache` may outlive a job, as that of a chat does. */
  wrapModelCache(modelCache: ModelCache): ModelCache;
}

type EngineJob = Pick<JobHandle, 'signal' | 'setQueueReason'>;

const IDLE_TIMEOUT_MS = 15 * 60_000;
const QUEUE_REASON = 'Waiting for the embedded engine, which runs one job at a time.';

export function createSharedEngine(): SharedEngine {
  const lockStorage = new AsyncLocalStorage<() => Promise<void>>();
  const jobQueue = pLimit(1);
  const loader = createModelLoader();

  /** Resolves once the jobs that were queued earlier have ended. The lock is held until `ended` resolves. */
  async function acquireLock({ signal, setQueueReason }: EngineJob, ended: Promise<void>): Promise<void> {
    signal.throwIfAborted();
    const mustWait = jobQueue.activeCount + jobQueue.pendingCount > 0;
    const acquired = Promise.withResolvers<void>();
    signal.addEventListener('abort', () => acquired.reject(signal.reason), { once: true });
    jobQueue(() => {
      acquired.resolve();
      return ended;
    });
    if (mustWait) setQueueReason(QUEUE_REASON);
    await acquired.promise;
    if (mustWait) setQueueReason(undefined);
  }

  // Memoized, because callers use a model as a key.
  const wrapWithLock = memoize(
    (model: Model): Model => ({
      ...model,
      async complete(request) {
        await lockStorage.getStore()?.();
        return model.complete(request);
      },
    }),
    new WeakMap(),
  );

  return {
    async runJob(job, run) {
      const ended = Promise.withResolvers<void>();
      let lock: Promise<void> | undefined;
      return lockStorage.run(() => (lock ??= acquireLock(job, ended.promise)), run).finally(ended.resolve);
    },
    wrapModelCache: (modelCache) => ({
      ...modelCache,
      async open(model, options) {
        if (typeof model !== 'string' || parseModelId(model).provider !== 'local')
          return modelCache.open(model, options);
        // Before the first request, so that the wait counts towards no trial's duration or timeout.
        await lockStorage.getStore()?.();
        return wrapWithLock(
          await modelCache.open(model, { ...options, wrapEmbeddedModel: loader.shareModel }),
        );
      },
    }),
    [Symbol.asyncDispose]: loader.releaseModel,
  };
}

function createModelLoader(): { shareModel(model: Model): Model; releaseModel(): Promise<void> } {
  const requestQueue = pLimit(1);
  let loadedModel: Model | undefined;
  let idleTimer: NodeJS.Timeout | undefined;
  const getKey = ({ info }: Model): string => JSON.stringify([info.id, info.digest, info.contextLength]);

  async function unloadModel(): Promise<void> {
    const model = loadedModel;
    loadedModel = undefined;
    await model?.release?.();
  }

  const releaseModel = (): Promise<void> => requestQueue(unloadModel);

  return {
    releaseModel,
    // The result has no `release`, so disposing of a job's model cache leaves the weights loaded.
    shareModel: (model) => ({
      info: model.info,
      complete: (request) =>
        requestQueue(async () => {
          clearTimeout(idleTimer);
          try {
            if (loadedModel && getKey(loadedModel) !== getKey(model)) await unloadModel();
            loadedModel ??= model;
            return await loadedModel.complete(request);
          } catch (error) {
            // A model caches its failure to load until it is released.
            if (error instanceof ModelError && error.kind === 'no-model') await unloadModel();
            throw error;
          } finally {
            idleTimer = setTimeout(releaseModel, IDLE_TIMEOUT_MS).unref();
          }
        }),
    }),
  };
}
