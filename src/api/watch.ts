import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Compared, compareRuns } from '../eval/compare/compare.ts';
import type { Suite } from '../eval/data/case.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { mapFixtures, toFixtureReference } from '../eval/data/fixture-references.ts';
import { type EvaluationOptions, evaluateSuites } from '../eval/evaluate.ts';
import { getReviewsPath, readReviews } from '../eval/judge/review-file.ts';
import { createBudget } from '../eval/plan/budget.ts';
import { resolveSuites } from '../eval/plan/resolve.ts';
import { resolveReportsDirectory } from '../eval/store/list.ts';
import { hashJson } from '../runtime/hash.ts';
import { CONFIG_NAMES } from '../runtime/project-root.ts';
import { createTemporaryDirectory } from '../runtime/temporary-directory.ts';
import { readConfig } from './config.ts';
import type { EvalInput } from './evaluate.ts';
import { resolveOptions } from './options.ts';
import { concludeRun, type RunResult } from './result.ts';
import { selectSuites } from './selection.ts';

/** Evaluates the same targets as they are edited. Its runs share one budget, and only the last remains stored. */
export interface WatchSession extends Disposable {
  reportsDirectory: string;
  /**
   * Returns undefined if no input of a result has changed. `watchPaths` is awaited before the run, with the paths
   * that the result depends on. `changes` compares the run with the previous one.
   */
  evaluate(
    watchPaths: (paths: string[]) => Promise<void>,
  ): Promise<(RunResult & { changes?: Compared }) | undefined>;
}

export function createWatchSession(input: EvalInput, context: OperationContext): WatchSession {
  const { host, emitEvent } = context;
  const budget = createBudget(input.maxCost);
  // Superseded runs move here, so that undoing an edit calls no model.
  const temporaryDirectory = createTemporaryDirectory();
  let last: { result: RunResult; inputHash: string } | undefined;

  return {
    reportsDirectory: resolveReportsDirectory(host, input.reports),
    async evaluate(watchPaths) {
      const config = readConfig(host);
      const options = resolveOptions(
        { ...input, fresh: input.fresh && !last, reuseFrom: [temporaryDirectory] },
        host,
        config,
      );
      const { suites, selection, diagnostics } = await selectSuites(
        { ...input, requireSuites: false },
        options.selection,
        config,
        context,
      );
      options.selection = selection;
      await watchPaths(
        [
          ...(config.file ? [config.file] : CONFIG_NAMES),
          getReviewsPath(host),
          ...suites.flatMap(listSourcePaths),
        ].map((path) => resolve(host.cwd, path)),
      );
      options.scheduler.budget = budget;
      const inputHash = hashInputs(suites, options, context);
      if (inputHash === last?.inputHash) return undefined;
      emitEvent({ type: 'diagnostics', diagnostics });
      const result = await concludeRun(await evaluateSuites(suites, options, context), { config }, context);
      const previous = last?.result;
      last = { result, inputHash };
      if (previous && !result.stopped && existsSync(previous.folder)) {
        const destination = mkdtempSync(join(temporaryDirectory, `${basename(previous.folder)}-`));
        cpSync(previous.folder, destination, { recursive: true });
        rmSync(previous.folder, { recursive: true });
      }
      return { ...result, changes: previous && compareRuns({ run: previous.run }, { run: result.run }) };
    },
    [Symbol.dispose]: () => rmSync(temporaryDirectory, { recursive: true, force: true }),
  };
}

/** A suite is watched by its directory, which contains its fixtures. */
function listSourcePaths({ file, skill, alongside }: Suite): string[] {
  return [dirname(file), ...[skill, ...alongside].map(({ dir }) => dir)];
}

function hashInputs(
  suites: Suite[],
  { selection, storage, runner }: EvaluationOptions,
  context: OperationContext,
): string {
  const resolved = resolveSuites(suites, selection, storage, context);
  const competitors = suites.flatMap(({ alongside }) =>
    alongside.map((skill) => [skill.source, resolved.getSnapshot(skill).hash]),
  );
  const records = mapFixtures(resolved.records.suites, toFixtureReference);
  return hashJson([
    resolved.records.skills,
    records,
    competitors,
    runner.models,
    runner.agents,
    runner.judge,
    runner.prices,
    readReviews(context.host),
  ]);
}
