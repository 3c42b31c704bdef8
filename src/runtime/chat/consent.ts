import type { Host } from '../host.ts';
import { type ModelRef, tryParseModelId } from '../models/ids.ts';
import type { Model } from '../models/model.ts';
import { loadUserSettings } from '../settings.ts';
import type { Decision } from './approval.ts';

/** Providers whose models may run on the user's hardware. Only the opened model's `info.local` decides. */
const SELF_HOSTABLE_PROVIDERS = ['local', 'ollama', 'oai'];

/** Asks the user whether the conversation may be sent to the hosted model `modelId`. */
export type ApproveHosted = (modelId: string) => boolean | Promise<boolean>;

export interface ConsentOptions {
  host: Host;
  open(id: string): Promise<Model>;
  approveHosted?: ApproveHosted;
}

/** Asks for one turn at a time, unless the user allows that model for the whole chat. */
export function createHostedConsent(getDecision: (modelId: string) => Promise<Decision>): ApproveHosted {
  const allowedModels = new Set<string>();
  return async (modelId) => {
    if (allowedModels.has(modelId)) return true;
    const decision = await getDecision(modelId);
    if (decision === 'always') allowedModels.add(modelId);
    return decision !== 'deny';
  };
}

export function isSelfHostable(modelId: string): boolean {
  return SELF_HOSTABLE_PROVIDERS.includes(tryParseModelId(modelId)?.provider ?? '');
}

/** A custom model counts as local, since its `complete` function may call a local model. */
export function isLocalModel({ info }: Model): boolean {
  return info.local || info.provider === 'custom';
}

/**
 * Opens a model that is to receive a local conversation. Returns `undefined` if it is hosted and the user does
 * not consent. A provider that is always hosted is not contacted before consent.
 */
export async function openWithConsent(
  { id }: ModelRef,
  { host, open, approveHosted }: ConsentOptions,
): Promise<Model | undefined> {
  const model = isSelfHostable(id) ? await open(id) : undefined;
  if (model?.info.local) return model;
  const allowed = loadUserSettings(host).allowHostedModels || (await approveHosted?.(id)) === true;
  return allowed ? (model ?? open(id)) : undefined;
}
