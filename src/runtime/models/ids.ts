import { InputError } from '../errors.ts';
import { type Host, readEnv } from '../host.ts';
import { readProxySettings } from '../proxy.ts';
import { formatSuggestion } from '../suggest.ts';
import { type HeaderVariables, readCustomHeaders } from './custom-headers.ts';
import type { Connection } from './providers/connection.ts';
import { isOllamaCloudUrl, parseOllamaUrls } from './providers/ollama/url.ts';

export type Provider = 'anthropic' | 'openai' | 'google' | 'openrouter' | 'oai' | 'ollama' | 'local';

export interface ModelRef {
  /** The canonical id: `sonnet` and `anthropic/claude-sonnet-4-6` resolve to the same one. */
  id: string;
  provider: Provider;
  /** The model's name at its provider. */
  name: string;
}

interface ProviderConfig {
  /** Matches the ids that need no provider prefix. */
  unprefixedId?: RegExp;
  keyVariables: string[];
  keyOptional?: boolean;
  headers?: HeaderVariables;
  urlVariables: string[];
  defaultUrl?: string;
  example: string;
}

export const DEFAULT_LOCAL_MODEL = 'ibm-granite/granite-3.3-2b-instruct';

/** The embedded models that have a short id. The sizes are those of the download and of the converted file. */
export const LOCAL_MODELS = [
  {
    id: 'local:1.7b',
    repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
    downloadBytes: 3.42e9,
    storedBytes: 1.82e9,
  },
  {
    id: 'local:2b',
    repository: DEFAULT_LOCAL_MODEL,
    downloadBytes: 5.07e9,
    storedBytes: 2.69e9,
  },
  { id: 'local:3b', repository: 'HuggingFaceTB/SmolLM3-3B', downloadBytes: 6.15e9, storedBytes: 3.28e9 },
];

export const PROVIDERS: Record<Provider, ProviderConfig> = {
  anthropic: {
    unprefixedId: /^claude-/,
    keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    headers: {
      named: { 'anthropic-workspace-id': 'ANTHROPIC_WORKSPACE_ID' },
      custom: 'ANTHROPIC_CUSTOM_HEADERS',
    },
    urlVariables: ['ANTHROPIC_BASE_URL'],
    example: 'claude-sonnet-4-6',
  },
  openai: {
    unprefixedId: /^(gpt-(?!oss)|o\d|codex-)/,
    keyVariables: ['OPENAI_API_KEY'],
    headers: {
      named: { 'openai-organization': 'OPENAI_ORG_ID', 'openai-project': 'OPENAI_PROJECT_ID' },
      custom: 'OPENAI_CUSTOM_HEADERS',
    },
    urlVariables: ['OPENAI_BASE_URL'],
    example: 'gpt-5.4-mini',
  },
  google: {
    unprefixedId: /^(gemini|gemma)-/,
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urlVariables: ['GOOGLE_GEMINI_BASE_URL'],
    example: 'gemini-3.8-flash',
  },
  openrouter: {
    keyVariables: ['OPENROUTER_API_KEY'],
    urlVariables: ['OPENROUTER_BASE_URL'],
    defaultUrl: 'https://openrouter.ai/api/v1',
    example: 'openrouter/OWNER/MODEL',
  },
  oai: {
    keyVariables: ['OPENAI_COMPAT_API_KEY'],
    keyOptional: true,
    urlVariables: ['OPENAI_COMPAT_BASE_URL'],
    example: 'oai/MODEL',
  },
  ollama: {
    keyVariables: ['OLLAMA_API_KEY'],
    keyOptional: true,
    urlVariables: ['OLLAMA_BASE_URL', 'OLLAMA_HOST'],
    example: 'ollama/gemma3:12b',
  },
  local: { keyVariables: [], keyOptional: true, urlVariables: [], example: 'local' },
};

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];

const ALIASES = new Map([
  ['sonnet', 'claude-sonnet-4-6'],
  ['opus', 'claude-opus-4-6'],
  ['haiku', 'claude-haiku-4-5'],
  ['flash', 'gemini-3.8-flash'],
  ...LOCAL_MODELS.map(({ id, repository }) => [id, `local/${repository}`] as const),
]);

/** Returns undefined if `input` matches no provider, as `inherit` does. */
export function tryParseModelId(input: string): ModelRef | undefined {
  const alias = input.trim().toLowerCase();
  // Results and thresholds name the default as it was typed, whichever model it is.
  if (alias === 'local') return { id: alias, provider: 'local', name: DEFAULT_LOCAL_MODEL };
  const id = ALIASES.get(alias) ?? input.trim();
  const prefix = PROVIDER_NAMES.find((name) => id.toLowerCase().startsWith(`${name}/`));
  const provider = prefix ?? PROVIDER_NAMES.find((name) => PROVIDERS[name].unprefixedId?.test(id));
  const name = prefix ? id.slice(prefix.length + 1) : id;
  if (!provider || !name) return undefined;
  const localModel = provider === 'local' && LOCAL_MODELS.find(({ repository }) => repository === name);
  if (localModel) return { id: localModel.id, provider, name };
  return { id: PROVIDERS[provider].unprefixedId?.test(name) ? name : `${provider}/${name}`, provider, name };
}

export function parseModelId(input: string): ModelRef {
  const ref = tryParseModelId(input);
  if (ref) return ref;
  const [head = '', ...rest] = input.split('/');
  const suggestion =
    /^(?!local:).*:/i.test(input) && rest.length === 0
      ? ` Did you mean "ollama/${input}"?`
      : formatSuggestion(head, rest.length > 0 ? PROVIDER_NAMES : ['local', ...ALIASES.keys()]);
  const examples = PROVIDER_NAMES.map((name) => PROVIDERS[name].example).join(', ');
  const hint = `Model ids look like: ${examples}.`;
  throw new InputError('unknown-model', `Unknown model "${input}".${suggestion}`, hint);
}

export type ProviderEndpoint = Pick<Connection, 'apiKey' | 'baseUrl' | 'headers' | 'proxy'>;

export const isHttpUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);

/** Reads only environment variables, so that no project file can redirect a key. Ollama may have several URLs. */
export function resolveEndpoints(provider: Provider, host: Host): [ProviderEndpoint, ...ProviderEndpoint[]] {
  const { keyVariables, headers, urlVariables, defaultUrl } = PROVIDERS[provider];
  const apiKey = readEnv(host, ...keyVariables);
  const input = readEnv(host, ...urlVariables) ?? defaultUrl;
  const [first, ...others] = provider === 'ollama' ? parseOllamaUrls(input) : [input];

  function createEndpoint(baseUrl: string | undefined): ProviderEndpoint {
    const source = urlVariables.join(' or ');
    if (baseUrl && !isHttpUrl(baseUrl))
      throw new InputError('bad-url', `${source} is not a URL.`, 'Example: http://localhost:8000/v1.');
    if (baseUrl && new URL(baseUrl).password)
      throw new InputError(
        'bad-url',
        `${source} contains a password.`,
        'Remove it: reports include the URL.',
      );
    return {
      // Other Ollama servers need no key, so they must not receive the one for Ollama's service.
      apiKey: provider !== 'ollama' || isOllamaCloudUrl(baseUrl) ? apiKey : undefined,
      baseUrl,
      headers: headers && readCustomHeaders(headers, host),
      proxy: readProxySettings(host),
    };
  }
  return [createEndpoint(first), ...others.map(createEndpoint)];
}

/** The first environment variable that `provider` requires and that is unset. */
export function findMissingVariable(provider: Provider, host: Host): string | undefined {
  const { keyVariables, keyOptional, urlVariables } = PROVIDERS[provider];
  if (!keyOptional && !readEnv(host, ...keyVariables)) return keyVariables[0];
  return provider === 'oai' && !readEnv(host, ...urlVariables) ? urlVariables[0] : undefined;
}

/** Whether `id` has a tag such as `:cloud` or `:120b-cloud`, which Ollama forwards to its hosted service. */
export function isOllamaCloudTag(id: string): boolean {
  const ref = tryParseModelId(id);
  return ref?.provider === 'ollama' && /:([^:/]*-)?cloud$/i.test(ref.name);
}
