import { InputError } from '../errors.ts';
import { findWeightsFile } from '../models/embedded/weights.ts';
import { findMissingVariable, type ModelRef, tryParseModelId } from '../models/ids.ts';
import type { Model } from '../models/model.ts';
import { ModelError } from '../models/model-error.ts';
import type { Session } from '../session.ts';
import { type ConsentOptions, isLocalModel, openWithConsent } from './consent.ts';

export interface SwitchOptions extends ConsentOptions {
  notify(notice: string): void;
}

/** Applies skills' model recommendations to a session, for one turn. */
export interface ModelSwitch {
  /** Switches to the first usable model in `ids`. Ids without a provider, such as `inherit`, are skipped. */
  recommend(ids: string[]): Promise<void>;
  revert(): void;
}

export function createModelSwitch(session: Session, options: SwitchOptions): ModelSwitch {
  const { host, open, notify } = options;
  const defaultModel = session.model;
  const failedIds = new Set<string>();
  const declinedIds = new Set<string>();

  async function openCandidate(ref: ModelRef): Promise<Model | undefined> {
    if (!isLocalModel(defaultModel)) return open(ref.id);
    const model = await openWithConsent(ref, options);
    if (model) return model;
    declinedIds.add(ref.id);
    notify(`[skipped ${ref.id}: it is hosted, and this conversation is local]`);
    return undefined;
  }

  async function tryOpenCandidate(ref: ModelRef): Promise<Model | undefined> {
    const { id, provider, name } = ref;
    if (id === defaultModel.info.id) return defaultModel;
    if (failedIds.has(id) || declinedIds.has(id) || findMissingVariable(provider, host)) return undefined;
    try {
      // A skill's recommendation never starts a download.
      if (provider !== 'local' || findWeightsFile(name, host)) return await openCandidate(ref);
      notify(`[skipped ${id}: it is not downloaded]`);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      notify(`[skipped ${id}: ${error.message}]`);
    }
    return undefined;
  }

  async function openFirstUsable(candidates: ModelRef[]): Promise<Model | undefined> {
    for (const [index, candidate] of candidates.entries()) {
      const model = await tryOpenCandidate(candidate);
      if (model)
        return model === defaultModel ? defaultModel : wrapWithFallback(model, candidates.slice(index + 1));
    }
    return undefined;
  }

  /** On a `ModelError`, the next usable model receives the failed request and the rest of the turn. */
  function wrapWithFallback(model: Model, fallbacks: ModelRef[]): Model {
    const complete: Model['complete'] = (request) =>
      model.complete(request).catch(async (error) => {
        if (!(error instanceof ModelError) || request.signal?.aborted) throw error;
        failedIds.add(model.info.id);
        session.model = (await openFirstUsable(fallbacks)) ?? defaultModel;
        notify(`[model → ${session.model.info.id} (${model.info.id} failed: ${error.message})]`);
        return session.model.complete(request);
      });
    return { ...model, complete };
  }

  return {
    async recommend(ids) {
      const candidates = ids
        .flatMap((id) => tryParseModelId(id) ?? [])
        .filter(({ id }) => !failedIds.has(id));
      const [first] = candidates;
      if (!first) return;
      const model = await openFirstUsable(candidates);
      if (!model && candidates.some(({ id }) => declinedIds.has(id))) return;
      if (!model) {
        const reason = findMissingVariable(first.provider, host)
          ? "you don't have a key for that provider"
          : 'it is unavailable';
        return notify(`[skill recommends ${first.id}; ${reason} — using current model]`);
      }
      if (model.info.id !== session.model.info.id)
        notify(`[model → ${model.info.id} (skill recommendation, reverts at end of turn)]`);
      session.model = model;
    },
    revert() {
      if (session.model !== defaultModel) notify(`[model → ${defaultModel.info.id} (skill ended)]`);
      session.model = defaultModel;
    },
  };
}
