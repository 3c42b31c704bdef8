import { InputError } from '../../../runtime/errors.ts';
import { hashJson } from '../../../runtime/hash.ts';
import type { OperationContext } from '../../data/context.ts';
import type { ModelRecord } from '../../data/run.ts';
import { createRunDraft, type RunSetup } from '../../plan/draft.ts';
import { restorePackageVersions } from '../../plan/packages.ts';
import { planTrials } from '../../plan/plan.ts';
import { findModelPrice } from '../../plan/prices.ts';
import type { ResolvedSuites } from '../../plan/resolve.ts';
import { findReusableTrials } from '../../plan/reuse.ts';
import type { Selection } from '../../plan/select.ts';
import { readHeaders } from '../../store/read.ts';
import { listRunnerIds, type RunnerOptions, type RunnerPool } from './open.ts';

/**
 * The pool of an offline run, which has no runner. Digests, protocols and the sandbox come from the stored setup
 * that has the most planned trials. The newest wins a tie.
 */
export async function loadStoredRunners(
  resolved: ResolvedSuites,
  selection: Selection,
  options: RunnerOptions,
  { emitWarning }: OperationContext,
): Promise<RunnerPool> {
  const { plain = false } = options;
  const headers = Array.from(readHeaders(resolved.storedRuns, emitWarning), ({ header }) => header);
  const storedSetups = headers.map(({ models, sandbox, plain }) => ({ models, sandbox, plain }));
  restorePackageVersions(
    resolved.records.suites,
    headers.flatMap(({ suites }) => suites),
  );
  const versionsByModel = listRunnerIds(options).map((id) =>
    listModelVersions(id, storedSetups, options, resolved.reportsDirectory),
  );

  async function countTrials(setup: RunSetup): Promise<number> {
    const plan = planTrials(resolved, createRunDraft(resolved, selection, setup));
    return (await findReusableTrials(plan, resolved, emitWarning, { expire: false })).size;
  }

  async function selectBest(setups: RunSetup[]): Promise<RunSetup> {
    const counts = setups.length > 1 ? await Array.fromAsync(setups, countTrials) : [0];
    return setups[counts.indexOf(Math.max(...counts))] as RunSetup;
  }

  const candidates = await Array.fromAsync(
    new Set(storedSetups.map(({ sandbox }) => sandbox)),
    async (sandbox) => {
      let setup: RunSetup = {
        sandbox,
        plain,
        models: versionsByModel.map(([newest]) => newest as ModelRecord),
      };
      // Models are independent, so each one's version is chosen with the others fixed.
      for (const [index, versions] of versionsByModel.entries())
        setup = await selectBest(
          versions.map((version) => ({ ...setup, models: setup.models.with(index, version) })),
        );
      return setup;
    },
  );
  const setup = await selectBest(candidates);
  for (const model of setup.models) {
    const id = model.agent?.model ?? model.id;
    model.price = (await findModelPrice({ ...model, id }, options.prices)) ?? model.price;
    if (!model.agent?.version)
      model.agent = options.agents?.includes('builtin') ? { name: 'builtin', model: id } : undefined;
  }
  return { setup, runners: new Map(), [Symbol.asyncDispose]: async () => undefined };
}

/** Each distinct record of model `id` with the requested `protocol` and `plain`, the newest first. */
function listModelVersions(
  id: string,
  setups: RunSetup[],
  { plain = false, protocol }: RunnerOptions,
  reportsDirectory: string,
): ModelRecord[] {
  const records = setups
    .filter((setup) => setup.plain === plain)
    .flatMap(({ models }) => models)
    .filter((record) => record.id === id && record.protocol === (protocol ?? record.protocol));
  if (records.length > 0) return [...new Map(records.map((record) => [hashJson(record), record])).values()];
  const ids = [...new Set(setups.flatMap(({ models }) => models.map((model) => model.id)))];
  const others = ids.length > 0 ? ` The stored runs have ${ids.join(', ')}.` : '';
  throw createNotStoredError(
    id,
    reportsDirectory,
    ids.includes(id) ? ' It was run with another --plain or --protocol.' : others,
  );
}

export function createNotStoredError(subject: string, reportsDirectory: string, detail = ''): InputError {
  return new InputError(
    'not-stored',
    `Offline, and ${reportsDirectory} has no run of ${subject}.${detail}`,
    'Run the same command once without --offline, and keep the directory of that run.',
  );
}
