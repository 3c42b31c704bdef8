import { hashJson } from '../../runtime/hash.ts';
import type { FollowCase, TriggerCase } from '../data/case.ts';
import { mapFiles, toFixtureReference } from '../data/fixture-references.ts';

import type { Fixture } from './draft.ts';

type CaseContent = Pick<
  FollowCase,
  'prompt' | 'files' | 'setup' | 'stubs' | 'replies' | 'env' | 'tools' | 'http'
>;
type CaseLabel = Pick<FollowCase, 'name' | 'expect'>;

/** The hash of a follow case's inputs, without its name and checks. It also accepts a case from a stored run. */
export function getCaseContentId({
  prompt,
  files,
  setup,
  stubs,
  replies,
  env,
  tools,
  http,
}: CaseContent): string {
  return hashJson([
    prompt,
    mapFiles(files, toFixtureReference),
    setup,
    stubs,
    replies,
    ...(env ? [env] : []),
    ...(tools ? [{ tools }] : []),
    ...(http ? [{ http }] : []),
  ]);
}

/** A trigger case's inputs other than its prompt, in a form to hash. Empty if it has none. */
export function listTriggerInputs({
  environment,
  problem,
}: Pick<TriggerCase, 'environment' | 'problem'>): unknown[] {
  if (!environment && !problem) return [];
  return [{ ...environment, files: mapFiles(environment?.files ?? {}, toFixtureReference), problem }];
}

export function getTriggerCaseId(testCase: Omit<TriggerCase, 'id'>): string {
  return hashJson([testCase.prompt, testCase.shouldFire, ...listTriggerInputs(testCase)]);
}

/** Distinguishes cases that differ only in fixtures that failed to load. Stored ids depend on these key names. */
export function getUnloadedCaseId(contentId: string, fixtures: Fixture[]): string {
  const hashed = fixtures.map(({ paths, keepsDirectories }) => ({ paths, keepsFolders: keepsDirectories }));
  return hashJson([contentId, hashed]);
}

/**
 * Assigns the ids of one skill's follow cases. Cases with the same `contentId` are duplicates and share an id, unless
 * both their names and their checks differ: those get the suffixes `-2`, `-3` and so on, in order.
 */
export function createIdAssigner(): (contentId: string, testCase: CaseLabel) => string {
  const variantsByContentId = new Map<string, { name?: string; checksHash: string }[]>();
  return (contentId, { name, expect }) => {
    const checksHash = hashJson(expect);
    const variants = variantsByContentId.getOrInsert(contentId, []);
    const duplicateIndex = variants.findIndex(
      (variant) => variant.name === name || variant.checksHash === checksHash,
    );
    const index = duplicateIndex >= 0 ? duplicateIndex : variants.push({ name, checksHash }) - 1;
    return index === 0 ? contentId : `${contentId}-${index + 1}`;
  };
}
