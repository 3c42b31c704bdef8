import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage } from '../errors.ts';
import type { Host } from '../host.ts';
import { importEngine } from './embedded/import-engine.ts';
import {
  DEFAULT_LOCAL_MODEL,
  findMissingVariable,
  isOllamaCloudTag,
  LOCAL_MODELS,
  PROVIDER_NAMES,
  PROVIDERS,
  type Provider,
  type ProviderEndpoint,
  resolveEndpoints,
} from './ids.ts';

export interface ProviderStatus {
  provider: Provider;
  ready: boolean;
  /** The ids of the installed models, or an example id. */
  models: string[];
  /** The provider's state, or how to configure it. */
  note: string;
  /** For the embedded engine: the models that have a short id. */
  catalogue?: ((typeof LOCAL_MODELS)[number] & { cached: boolean })[];
}

const OLLAMA_STATUS_TIMEOUT_MS = 3000;

/** Reports which providers are configured. Sends no request to a hosted provider to verify a key. */
export async function getProviderStatuses(host: Host): Promise<ProviderStatus[]> {
  const statuses = PROVIDER_NAMES.flatMap((provider) => {
    if (provider === 'ollama') return resolveEndpoints(provider, host).map(getOllamaStatus);
    return provider === 'local' ? getEmbeddedStatus(host) : getHostedStatus(provider, host);
  });
  return Promise.all(statuses);
}

/** The ids of the chat models that the first Ollama server runs itself. Empty if it is not running. */
export async function listOllamaChatModels(host: Host): Promise<string[]> {
  const { models } = await getOllamaStatus(resolveEndpoints('ollama', host)[0]);
  return models.filter((id) => !isOllamaCloudTag(id) && !/embed/i.test(id));
}

async function getHostedStatus(provider: Provider, host: Host): Promise<ProviderStatus> {
  const missing = findMissingVariable(provider, host);
  const note = missing
    ? `set ${missing}`
    : `${provider === 'oai' ? 'address' : 'key'} is set, and was not tried`;
  return { provider, ready: !missing, models: [PROVIDERS[provider].example], note };
}

async function getOllamaStatus({ baseUrl, proxy }: ProviderEndpoint): Promise<ProviderStatus> {
  const { listOllamaModels: installedModels } = await import('./providers/ollama/connect.ts');

  const server = { baseUrl, proxy, signal: AbortSignal.timeout(OLLAMA_STATUS_TIMEOUT_MS) };
  const names = await installedModels(server).catch(() => undefined);
  const note = !names
    ? `not running at ${baseUrl}: start it with \`ollama serve\`, or set OLLAMA_BASE_URL`
    : `running at ${baseUrl}${names.length === 0 ? ' with no model: `ollama pull gemma3:12b`' : ''}`;
  const models = (names ?? []).map((name) => `ollama/${name}`);
  return { provider: 'ollama', ready: models.length > 0, models, note };
}

async function getEmbeddedStatus(host: Host): Promise<ProviderStatus> {
  const modelDirectory = join(host.cacheDir, 'models');
  const files = existsSync(modelDirectory)
    ? readdirSync(modelDirectory).filter((name) => name.endsWith('.gguf'))
    : [];
  const names = files.map((file) => file.slice(0, -'.gguf'.length).replace('--', '/').replace('--', ':'));
  const catalogue = LOCAL_MODELS.map((model) => ({ ...model, cached: names.includes(model.repository) }));
  const otherNames = names.filter((name) => !LOCAL_MODELS.some(({ repository }) => repository === name));
  const models = ['local', ...LOCAL_MODELS.map(({ id }) => id), ...otherNames.map((name) => `local/${name}`)];
  const engineError = await importEngine().then(
    () => undefined,
    (error) => `${getErrorMessage(error)} ${error.hint}`,
  );
  const note = `local is ${DEFAULT_LOCAL_MODEL}, ${names.includes(DEFAULT_LOCAL_MODEL) ? `kept in ${modelDirectory}` : 'downloaded on first use'}`;
  return { provider: 'local', ready: !engineError, models, note: engineError ?? note, catalogue };
}
