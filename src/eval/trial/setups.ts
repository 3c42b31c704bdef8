import { hashJson } from '../../runtime/hash.ts';
import { type Case, getCaseEnvironment, type Suite } from '../data/case.ts';
import { mapFiles, toFixtureReference } from '../data/fixture-references.ts';
import type { ResolvedSuites } from '../plan/resolve.ts';
import { createSuiteError } from '../suite/document.ts';
import { explainError, SetupError } from './attribution.ts';
import type { TrialContext } from './context.ts';
import { createWorkspace } from './workspace.ts';

/** Runs each distinct `setup` once. Throws if it is faulty, and sets its case's `problem` if the harness cannot run it. */
export async function validateSetups(
  { suites, records }: ResolvedSuites,
  context: TrialContext,
): Promise<void> {
  const harnessErrors = new Map<string, Promise<string | undefined>>();
  for (const [index, { cases }] of records.suites.entries()) {
    const suite = suites[index] as Suite;
    for (const testCase of cases) {
      const { setup, files, stubs, env, http, packages } = getCaseEnvironment(testCase);
      if (!setup || testCase.problem) continue;
      const key = hashJson([
        suite.skill.dir,
        setup,
        mapFiles(files, toFixtureReference),
        stubs,
        env,
        http,
        packages,
      ]);
      testCase.problem = await harnessErrors.getOrInsertComputed(key, () =>
        runSetup(suite, testCase, context),
      );
    }
  }
}

async function runSetup(suite: Suite, testCase: Case, context: TrialContext): Promise<string | undefined> {
  using workspace = createWorkspace(
    getCaseEnvironment(testCase),
    [suite.skill, ...suite.alongside],
    suite.skill,
    context,
  );
  try {
    await workspace.getFilesystem();
    return undefined;
  } catch (error) {
    if (!(error instanceof SetupError && error.isAuthorError)) return explainError(error);
    // Another tool's setup may depend on that tool's environment.
    if (suite.imported) return `the case's ${error.message}`;
    throw createSuiteError(suite.file, testCase.line, `This case's ${error.message}`);
  }
}
