import type { ShowResponse } from 'ollama/browser';
import { isOllamaCloudTag } from '../../ids.ts';
import type { Sampling } from '../../model.ts';
import { ModelError } from '../../model-error.ts';
import type { AdapterInfo } from '../adapter.ts';
import type { Connection } from '../connection.ts';
import { fetchMetadata } from '../listing.ts';
import { createTransport } from '../transport.ts';
import { createClient, DEFAULT_URL } from './client.ts';
import { getThinkingSupport } from './thinking.ts';
import { isOllamaCloudUrl } from './url.ts';

/** The first release that can reject an oversized prompt and return the logprobs of a dropped call. */
const MIN_VERSION = '0.12.11';
const SOURCE_BUILD_VERSION = '0.0.0';
export const MAX_REPLY_TOKENS = 4096;
const OTHER_SAMPLER_KEY = /^general\.sampling\.(min_p|typ|penalty_(freq|pres))/;

export async function fetchModelInfo(connection: Connection, contextLimit: number) {
  const { name } = connection;
  const endpoint = createTransport(connection, DEFAULT_URL).baseURL;
  const client = createClient(connection);
  const isCloudServer = isOllamaCloudUrl(endpoint);
  if (!isCloudServer)
    assertSupportedVersion((await fetchMetadata(connection, () => client.version()))?.version, endpoint);
  const details = await client.show({ model: name });
  const { models } = await client.list();
  const taggedName = (/:[^/]+$/.test(name) ? name : `${name}:latest`).toLowerCase();
  const listed = models.find((model) => model.name.toLowerCase() === taggedName);
  // A pulled cloud model, or a copy of one under any name, is a stub that has `remote_host`.
  const hasRemoteHost = [details, listed ?? {}].some((entry) => 'remote_host' in entry && entry.remote_host);
  const local = !(isCloudServer || hasRemoteHost || isOllamaCloudTag(connection.id));
  const thinking = getThinkingSupport(details);
  const [, maxContext] =
    Object.entries(details.model_info ?? {}).find(([key]) => /^[^.]+\.context_length$/.test(key)) ?? [];
  const requestedContext = Math.max(contextLimit, readParameter(details, 'num_ctx') ?? 0);
  const info: AdapterInfo = {
    endpoint,
    digest: local ? listed?.digest : undefined,
    local,
    tools: details.capabilities.includes('tools'),
    // Ollama's cloud service has no structured outputs.
    schemas: local,
    vision: details.capabilities.includes('vision'),
    contextLength: local ? Math.min(maxContext ?? Infinity, requestedContext) : maxContext,
    sampling: { ...readDefaultSampling(details), ...(thinking && { thinking: thinking.default }) },
    unsupportedSampling: thinking ? undefined : ['thinking'],
  };
  const hasPenalties = ['presence_penalty', 'frequency_penalty'].some((key) => readParameter(details, key));
  // Recent releases also apply the GGUF file's settings.
  const hasOtherSamplers =
    hasPenalties ||
    ['min_p', 'typical_p'].some((key) => readParameter(details, key)) ||
    Object.entries(details.model_info ?? {}).some(([key, value]) => OTHER_SAMPLER_KEY.test(key) && value);
  return { info, thinking, hasPenalties, hasOtherSamplers, isGguf: details.details?.format === 'gguf' };
}

function assertSupportedVersion(version: string | undefined, endpoint: string): void {
  if (!version)
    throw new ModelError('rejected', `The server at ${endpoint} is not Ollama. Check OLLAMA_BASE_URL.`);
  if (version === SOURCE_BUILD_VERSION || version.localeCompare(MIN_VERSION, 'en', { numeric: true }) >= 0)
    return;
  const message = `Ollama ${version} silently truncates long prompts. Upgrade to ${MIN_VERSION} or later.`;
  throw new ModelError('rejected', message);
}

/** The numeric parameter `key` of the model's Modelfile. */
function readParameter({ parameters = '' }: ShowResponse, key: string): number | undefined {
  const value = new RegExp(`^${key}\\s+(\\S+)`, 'm').exec(parameters)?.[1];
  return value === undefined ? undefined : Number(value);
}

function readDefaultSampling(details: ShowResponse): Sampling {
  return {
    temperature: readParameter(details, 'temperature') ?? 0.8,
    topP: readParameter(details, 'top_p') ?? 0.9,
    topK: readParameter(details, 'top_k') ?? 40,
    // Ollama's default of 1.1 prevents small models from copying a command from the prompt.
    repeatPenalty: readParameter(details, 'repeat_penalty') ?? 1,
    maxTokens: Math.max(0, readParameter(details, 'num_predict') ?? 0) || MAX_REPLY_TOKENS,
  };
}
