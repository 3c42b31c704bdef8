import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createBaseSuites } from '../eval/compare/base-suites.ts';
import type { Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { type Evaluation, type EvaluationOptions, evaluateSuites } from '../eval/evaluate.ts';
import { readChangeSet } from '../eval/plan/change-set.ts';
import { resolveSuites } from '../eval/plan/resolve.ts';
import { findLabelledRuns } from '../eval/store/labels.ts';
import { HEADER_FILE } from '../eval/store/layout.ts';
import { findRun, resolveReportsDirectory } from '../eval/store/list.ts';
import { InputError } from '../runtime/errors.ts';
import type { Host } from '../runtime/host.ts';
import { createCheckout } from '../runtime/revision/checkout.ts';
import {
  findCommit,
  findMergeBase,
  findRepository,
  getUnknownRefHint,
  type Repository,
} from '../runtime/revision/repository.ts';

export interface Revision {
  repository: Repository;
  ref: string;
  commit: string;
}

/**
 * The commit that `against` names, or undefined if it names a stored run. A run's directory or whole id comes first,
 * then a git ref, then `latest` or a part of an id.
 */
export function resolveRevision(
  against: string,
  reports: string | undefined,
  host: Host,
): Revision | undefined {
  const reportsDirectory = resolveReportsDirectory(host, reports);
  const isRun = [host.cwd, reportsDirectory].some((parent) =>
    existsSync(join(resolve(parent, against), HEADER_FILE)),
  );
  const isLabel = findLabelledRuns(against, reportsDirectory).length > 0;
  const repository = isRun || isLabel || against === 'latest' ? undefined : findRepository(host);
  if (!repository) return undefined;
  const commit = findCommit(repository, against);
  if (commit) return { repository, ref: against, commit };
  try {
    findRun(against, reportsDirectory, host.cwd);
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError) || error.code !== 'no-run') throw error;
    const message = `There is no run "${against}" in ${reportsDirectory}, and no such git ref.`;
    throw new InputError('no-run', message, `For a ref: ${getUnknownRefHint(repository, against)}`);
  }
}

/**
 * Runs the selected cases of `suites` on the skills of `revision`, and stores that run. Returns undefined if the
 * revision has none of the skills.
 */
export async function evaluateRevision(
  { repository, ref, commit }: Revision,
  suites: Suite[],
  options: EvaluationOptions,
  context: OperationContext,
): Promise<Evaluation | undefined> {
  const { selection, storage } = options;
  // Invalid input fails here, before the first trial.
  const { getSnapshot } = resolveSuites(
    suites,
    selection,
    { ...storage, fresh: true },
    { host: context.host },
  );
  const selectedSuites = suites.map((suite) => ({
    ...suite,
    cases: suite.cases.filter((testCase) => selection.isSelected?.(suite, testCase) ?? true),
  }));
  using checkout = createCheckout(repository, commit);
  const changeSet = readChangeSet(repository, commit);
  const baseSuites = createBaseSuites(selectedSuites, { checkout, changeSet }, getSnapshot);
  for (const path of checkout.omittedSubmodules)
    context.emitWarning(
      `The submodule ${path} lacks its commit of ${ref}, so its skills count as new. Run \`git fetch\` in it.`,
    );
  if (!baseSuites.some(({ cases }) => cases.some(({ kind }) => kind === (selection.only ?? kind))))
    return undefined;
  if (findMergeBase(repository, commit) !== commit)
    context.emitWarning(
      `${ref} has commits that HEAD lacks, and the comparison includes their changes. Merge it first.`,
    );
  context.emitEvent({
    type: 'status',
    message: `Evaluating ${ref} (${commit.slice(0, 7)}), then the working tree.`,
  });
  const baseSelection = { ...selection, commit, thresholds: {}, isSelected: () => true };
  return await evaluateSuites(baseSuites, { ...options, selection: baseSelection }, context);
}
