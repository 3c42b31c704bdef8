import { InputError } from '../errors.ts';
import { type Host, readEnv } from '../host.ts';
import { describeProxy } from '../proxy.ts';
import { importEngine } from './embedded/import-engine.ts';
import { type DownloadOptions, ensureWeights } from './embedded/weights.ts';
import {
  findMissingVariable,
  type ModelRef,
  PROVIDERS,
  type ProviderEndpoint,
  parseModelId,
  resolveEndpoints,
} from './ids.ts';
import type { Model } from './model.ts';
import { ModelError, UnlistedModelError } from './model-error.ts';
import type { Connection } from './providers/connection.ts';
import { createServerPool } from './providers/ollama/server-pool.ts';
import { wrapWithSharedReplies } from './providers/ollama/shared-replies.ts';
import { createRateLimiter, type RateLimiter, type RetryOptions, wrapWithRetries } from './retry.ts';

export interface ConnectOptions extends DownloadOptions, Partial<RetryOptions> {
  /** The maximum number of concurrent requests to each server. Defaults to 8 if hosted, and 1 if local. */
  concurrency?: number;
  /** The maximum context size of a local model, in tokens. */
  contextLimit?: number;
  /** If false, local models generate every reply in full, to verify that shortcuts do not change verdicts. */
  shortcuts?: boolean;
  /** Receives each embedded model before its weights are loaded, and may substitute one that is already loaded. */
  wrapEmbeddedModel?(model: Model): Model;
}

const HOSTED_CONCURRENCY = 8;
const DEFAULT_CONTEXT_LIMIT = 16_384;
/** Higher, since the embedded engine allocates only the context that its prompts need. */
const EMBEDDED_CONTEXT_LIMIT = 32_768;
const CALL_TIMEOUT_MS = 10 * 60_000;
const CONNECT_TIMEOUT_MS = 30_000;

/** Sends no billed request, unless a custom server does not list the model. A server's models share a rate limiter. */
export async function connectModel(
  id: string,
  host: Host,
  options: ConnectOptions,
  rateLimiters: Map<string, RateLimiter>,
): Promise<Model> {
  const ref = validateModelId(id, host);
  const [first, ...others] = resolveEndpoints(ref.provider, host);
  const openEndpoint = (endpoint: ProviderEndpoint): Promise<Model> =>
    openWithTimeout({ ...ref, ...endpoint }, host, options);
  const pool = createServerPool(await Promise.all([openEndpoint(first), ...others.map(openEndpoint)]));
  const wrapLocalModel = options.shortcuts === false ? disableShortcuts : enableShortcuts;
  const model = pool.info.local ? await wrapLocalModel(pool) : pool;
  const concurrency = ref.provider === 'local' ? 1 : (options.concurrency ?? getDefaultConcurrency(model));
  // Ollama serves local and cloud models, which must not share a concurrency limit.
  const rateLimiter = rateLimiters.getOrInsertComputed(`${ref.provider}:${model.info.local}`, () =>
    createRateLimiter(concurrency),
  );
  return wrapWithRetries(model, rateLimiter, { ...options, timeoutMs: options.timeoutMs ?? CALL_TIMEOUT_MS });
}

/** The default for `ConnectOptions.concurrency`. */
export const getDefaultConcurrency = ({ info, serverCount = 1 }: Model): number =>
  info.local ? serverCount : HOSTED_CONCURRENCY;

async function enableShortcuts(model: Model): Promise<Model> {
  const sharing = wrapWithSharedReplies(model);
  if (model.info.provider !== 'ollama') return sharing;
  return (await import('./providers/ollama/name-sampling.ts')).wrapWithNameSampling(sharing);
}

function disableShortcuts(model: Model): Model {
  return {
    ...model,
    info: { ...model.info, shortcuts: false },
    complete: (request) =>
      model.complete({ ...request, shouldStop: undefined, mayRepeat: false, noShortcuts: true }),
  };
}

/** Validates `id` and its provider's environment variables, without network access. */
export function validateModelId(id: string, host: Host): ModelRef {
  const ref = parseModelId(id);
  const variable = findMissingVariable(ref.provider, host);
  if (!variable) return ref;
  throw new InputError(
    'missing-key',
    `${ref.id} needs ${variable}, which is not set.`,
    `Set ${variable} in the environment, or run \`skillgauge models\` to see what works here.`,
  );
}

/** The timeout applies to the server's metadata requests, not to a download. */
async function openWithTimeout(
  ref: ModelRef & ProviderEndpoint,
  host: Host,
  options: ConnectOptions,
): Promise<Model> {
  const timeoutSignal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  const signal = AbortSignal.any([timeoutSignal, ...(options.signal ? [options.signal] : [])]);
  try {
    return await openAdapter(ref, host, options, signal).catch(async (error) => {
      if (!(error instanceof UnlistedModelError) || !readEnv(host, ...PROVIDERS[ref.provider].urlVariables))
        throw error;
      const model = await openAdapter({ ...ref, ignoreListing: true }, host, options, signal);
      await probeUnlistedModel(model, error, signal);
      options.signal?.throwIfAborted();
      return model;
    });
  } catch (error) {
    options.signal?.throwIfAborted();
    if (timeoutSignal.aborted && ref.provider !== 'local' && !(error instanceof InputError)) {
      // Every provider's default URL is HTTPS, and only the scheme selects the proxy.
      const proxyNote = describeProxy(ref.baseUrl ?? `https://${ref.provider}`, ref.proxy);
      throw toInputError(new ModelError('unavailable', `The server does not answer${proxyNote}.`), ref);
    }
    throw error instanceof ModelError ? toInputError(error, ref) : error;
  }
}

/**
 * A listing may omit names that its server accepts: Azure lists its catalogue, but requests name a deployment. So one
 * short request tests the name. A transient error or a timeout is inconclusive, and is ignored.
 */
async function probeUnlistedModel(model: Model, cause: ModelError, signal: AbortSignal): Promise<void> {
  const messages = [{ role: 'user' as const, text: 'Hi' }];
  try {
    await model.complete({ system: '', messages, tools: [], sampling: { maxTokens: 16 }, signal });
  } catch (error) {
    if (!(error instanceof ModelError) || error.transient) return;
    if (error.kind !== 'no-model' && error.kind !== 'rejected') throw error;
    throw new ModelError('no-model', `${cause.message} A request for it failed: ${error.message}`);
  }
}

async function openAdapter(
  ref: ModelRef & Connection,
  host: Host,
  options: ConnectOptions,
  signal: AbortSignal,
): Promise<Model> {
  const { contextLimit = ref.provider === 'local' ? EMBEDDED_CONTEXT_LIMIT : DEFAULT_CONTEXT_LIMIT } =
    options;
  const connection = { ...ref, signal };
  switch (ref.provider) {
    case 'anthropic':
      return (await import('./providers/anthropic.ts')).connectAnthropic(connection);
    case 'openai':
      return (await import('./providers/openai.ts')).connectOpenAI(connection);
    case 'google':
      return (await import('./providers/gemini.ts')).connectGemini(connection);
    case 'oai':
    case 'openrouter':
      return (await import('./providers/chat-completions.ts')).connectChatCompletions(connection);
    case 'ollama':
      return (await import('./providers/ollama/connect.ts')).connectOllama(connection, contextLimit);
    case 'local': {
      const { openEmbeddedModel } = await import('./embedded/engine.ts');
      await importEngine();
      const file = await ensureWeights(ref.name, host, options);
      const model = await openEmbeddedModel({ id: ref.id, file, contextLimit, cacheDir: host.cacheDir });
      return options.wrapEmbeddedModel?.(model) ?? model;
    }
  }
}

function toInputError(error: ModelError, ref: ModelRef & ProviderEndpoint): InputError {
  const { id, name, provider, baseUrl, proxy } = ref;
  const { keyVariables, urlVariables } = PROVIDERS[provider];
  if (provider === 'ollama' && error.kind === 'unavailable') {
    const message = `Ollama is not running at ${baseUrl}${describeProxy(baseUrl ?? '', proxy)}.`;
    const hint = 'Start it with `ollama serve`, or set OLLAMA_BASE_URL to where it runs.';
    return new InputError('unreachable', message, hint);
  }
  if (provider === 'ollama' && error.kind === 'no-model') {
    const hint = `Run \`ollama pull ${name}\`.`;
    return new InputError('no-model', `Ollama at ${baseUrl} does not have ${name}.`, hint);
  }
  const hints: Partial<Record<ModelError['kind'], string>> = {
    'bad-key': keyVariables[0] && `Check ${keyVariables.join(' or ')}.`,
    'no-model': "Check the model's name, and that your key may use it.",
    unavailable: `Check the network${baseUrl ? ` and ${urlVariables[0]}` : ''}.`,
  };
  return new InputError(error.kind, `Cannot use ${id}: ${error.message}`, hints[error.kind]);
}
