import prettyBytes from 'pretty-bytes';
import type { OperationContext } from '../eval/data/context.ts';
import { formatErrorWithHint } from '../runtime/errors.ts';
import { type ModelRef, PROVIDERS, type Provider, parseModelId } from '../runtime/models/ids.ts';
import { getProviderStatuses, listOllamaChatModels, type ProviderStatus } from '../runtime/models/status.ts';
import { loadSettings } from '../runtime/settings.ts';
import { readConfig } from './config.ts';

export interface ModelChoice {
  id: string;
  /** Absent if `id` is invalid. */
  provider?: Provider;
  status: 'ready' | 'download' | 'unavailable';
  /** Where the model runs, or what it needs. */
  note: string;
}

const STATUS_ORDER = ['ready', 'download', 'unavailable'];
/** Matches the example ids that are patterns, such as `oai/MODEL`. */
const PLACEHOLDER_ID = /\/MODEL$/;

/** The known models and those in `ids`, the usable ones first. Sends no request to a hosted provider. */
export async function listModelChoices(
  { ids }: { ids: string[] },
  { host }: Pick<OperationContext, 'host'>,
): Promise<ModelChoice[]> {
  const statuses = await getProviderStatuses(host);
  const knownIds = statuses.flatMap(({ models }) => models).filter((id) => !PLACEHOLDER_ID.test(id));
  // An alias and its target are one choice.
  const canonicalIds = knownIds.map((id) => parseModelId(id).id);
  return [...new Set([...canonicalIds, ...ids])]
    .map((id): ModelChoice => {
      try {
        const ref = parseModelId(id);
        return { id, provider: ref.provider, ...getAvailability(ref, statuses) };
      } catch (error) {
        return { id, status: 'unavailable', note: formatErrorWithHint(error) };
      }
    })
    .sort((a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status));
}

function getAvailability(ref: ModelRef, statuses: ProviderStatus[]): Pick<ModelChoice, 'status' | 'note'> {
  const servers = statuses.filter(({ provider }) => provider === ref.provider);
  const { ready, note, catalogue } = servers.find((server) => server.ready) ?? (servers[0] as ProviderStatus);
  const isInstalled = servers.some(
    ({ models }) => models.includes(ref.id) || models.includes(`${ref.id}:latest`),
  );
  if (ref.provider === 'ollama' && ready)
    return isInstalled
      ? { status: 'ready', note: 'Installed in Ollama' }
      : { status: 'unavailable', note: `Not installed. Run \`ollama pull ${ref.name}\`.` };
  if (ref.provider === 'ollama') return { status: 'unavailable', note: `Ollama is ${note}` };
  if (ref.provider === 'local') {
    if (!ready) return { status: 'unavailable', note };
    const entry = catalogue?.find(({ repository }) => repository === ref.name);
    if (entry?.cached ?? isInstalled) return { status: 'ready', note: `${ref.name}, on this machine` };
    if (ref.name.endsWith('.gguf')) return { status: 'ready', note: 'A file on this machine' };
    const size = entry ? ` (${prettyBytes(entry.downloadBytes)})` : '';
    return { status: 'download', note: `Downloads ${ref.name}${size} on first use` };
  }
  if (ready)
    return {
      status: 'ready',
      note: PROVIDERS[ref.provider].keyOptional ? 'On your server' : 'Hosted, and billed to your key',
    };
  return { status: 'unavailable', note: `To use it, ${note} and restart \`skillgauge ui\`.` };
}

/** The configured models, else one that needs no key: Ollama's first, or the embedded default. */
export async function getDefaultModels(
  { isChat }: { isChat: boolean },
  { host }: Pick<OperationContext, 'host'>,
): Promise<string[]> {
  const configured = isChat ? loadSettings(host).model : readConfig(host).models;
  return [configured ?? (await listOllamaChatModels(host))[0] ?? 'local'].flat();
}
