import type { TriggerCase } from '../../data/case.ts';
import { ForeignFileError } from '../document.ts';
import {
  createCaseLabels,
  type DraftCase,
  type ImportedCase,
  type SkillSelector,
  type SuiteDraft,
} from '../draft.ts';
import type { SkillIndex } from '../skill-index.ts';
import { resolveExpectedWords, resolveRoutes } from './routes.ts';
import {
  createSkillLookup,
  getTargetName,
  normalizeName,
  type SkillLookup,
  type Target,
} from './skill-lookup.ts';

// Distributes the cases of another tool's file among the skills that they test.

const NO_CHECKS_REASON = 'the case has no assertions and no expected output';

/** Returns one draft per skill and case file. Throws a `ForeignFileError` if every case is left out. */
export async function assignCases(
  draft: SuiteDraft,
  skillIndex: SkillIndex,
): Promise<[Target, SuiteDraft][]> {
  const lookup = await createSkillLookup(draft, skillIndex);
  const { importedCases = [], ...settings } = draft;
  const routedCases = await resolveRoutes(
    await resolveExpectedWords(importedCases, skillIndex),
    draft,
    lookup,
  );
  const warnings = (draft.warnings ?? []).map((warning) => ({ file: draft.file, ...warning }));
  const drafts = new Map<Target, Map<string, SuiteDraft>>();
  for (const testCase of routedCases) {
    const { file = draft.file, line } = testCase;
    const emitWarning = (message: string): number => warnings.push({ file, line, message });
    for (const [target, converted] of await convertCase(testCase, lookup, emitWarning)) {
      const createDraft = () => ({ ...settings, file, rootFile: draft.file, cases: [], warnings });
      drafts.getOrInsert(target, new Map()).getOrInsertComputed(file, createDraft).cases.push(converted);
    }
  }
  if (drafts.size > 0)
    return [...drafts].flatMap(([target, byFile]) =>
      [...byFile.values()].map((part): [Target, SuiteDraft] => [
        target,
        { ...part, isIncidental: target !== lookup.owner && part.cases.every(isNegativeCase) },
      ]),
    );
  const reason = warnings[draft.warnings?.length ?? 0] ?? warnings[0];
  if (!reason) return [[lookup.owner, settings]];
  const { file, line, message } = reason;
  throw new ForeignFileError(`${file}:${line}: ${message}`);
}

const isNegativeCase = (testCase: DraftCase): boolean => testCase.kind === 'trigger' && !testCase.shouldFire;

type Trigger = Pick<TriggerCase, 'shouldFire' | 'instead' | 'alternatives'>;
type WarningListener = (message: string) => void;

const getLabel = (selector: SkillSelector): string =>
  typeof selector === 'string' ? selector : selector.label;

async function requireTargets(
  selector: SkillSelector,
  lookup: SkillLookup,
  emitWarning: WarningListener,
): Promise<Target[]> {
  const targets = await lookup.listTargets(selector);
  if (targets.length === 0)
    emitWarning(`"${getLabel(selector)}" matches no skill in ${lookup.root}, so it is not measured.`);
  return targets;
}

const listPositives = (triggers: Map<Target, Trigger>): Target[] =>
  [...triggers].filter(([, { shouldFire }]) => shouldFire).map(([target]) => target);

async function collectTriggers(
  { shouldFire, instead, acceptable, required = [], forbidden = [] }: ImportedCase,
  subjects: Target[],
  lookup: SkillLookup,
  emitWarning: WarningListener,
): Promise<Map<Target, Trigger>> {
  const triggers = new Map<Target, Trigger>();
  const resolveName = async (name: string) =>
    getTargetName(await lookup.findTarget(name)) ?? normalizeName(name);
  const trigger = shouldFire
    ? { shouldFire, alternatives: await Promise.all((acceptable ?? []).map(resolveName)) }
    : { shouldFire: false, instead: instead && (await resolveName(instead)) };
  for (const target of shouldFire === undefined ? [] : subjects) triggers.set(target, trigger);
  for (const selector of required) {
    const [target, ...others] = await requireTargets(selector, lookup, emitWarning);
    const label = getLabel(selector);
    const alternatives = others.flatMap((other) => getTargetName(other) ?? []);
    if (others.length > 0 && target !== lookup.owner && !label.includes(getTargetName(target) ?? ''))
      emitWarning(`This case accepts ${label}, so its trigger rate belongs to no skill and is not measured.`);
    else if (target) triggers.set(target, { shouldFire: true, alternatives });
  }
  const negative = { shouldFire: false, instead: getTargetName(listPositives(triggers)[0]) };
  for (const selector of forbidden)
    for (const target of await requireTargets(selector, lookup, emitWarning))
      triggers.getOrInsert(target, negative);
  return triggers;
}

/** The checks become a follow case of a skill that should fire or, if there is none, of the case's subject. */
async function convertCase(
  testCase: ImportedCase,
  lookup: SkillLookup,
  emitWarning: WarningListener,
): Promise<[Target, DraftCase][]> {
  const { subject, shouldFire, required = [], forbidden = [], checks } = testCase;
  const subjects = subject ? await requireTargets(subject, lookup, emitWarning) : [lookup.owner];
  const triggers = await collectTriggers(testCase, subjects, lookup, emitWarning);
  const positives = listPositives(triggers);
  const cases = [...triggers].map(([target, trigger]): [Target, DraftCase] => [
    target,
    createTriggerCase(testCase, trigger),
  ]);
  const isLabelled = shouldFire !== undefined || required.length + forbidden.length > 0;
  if (isLabelled && checks.length === 0) return cases;
  const unlabelledSubjects = subjects.filter((target) => !triggers.has(target) && (target || !isLabelled));
  const followTargets = positives.length > 0 || required.length > 0 ? positives : unlabelledSubjects;
  const followTarget = followTargets.includes(subjects[0]) ? subjects[0] : followTargets[0];
  if (followTargets.length > 0) return [...cases, [followTarget, createFollowCase(testCase)]];
  if (cases.length > 0)
    emitWarning('The skill should not trigger in this case, so its other checks are not run.');
  return cases;
}

function createTriggerCase(
  { line, prompt, inputs, ...labels }: ImportedCase,
  { alternatives = [], ...trigger }: Trigger,
): DraftCase {
  const { files = {}, fixtures, stubs = {}, setup, env, problem } = inputs;
  return {
    kind: 'trigger',
    ...{ line, prompt, ...trigger, ...createCaseLabels(labels), fixtures, problem },
    ...(alternatives.length > 0 && { alternatives }),
    environment: { files, stubs, setup, env },
  };
}

function createFollowCase({ line, prompt, checks, inputs, ...labels }: ImportedCase): DraftCase {
  const { files = {}, stubs = {}, replies = [] } = inputs;
  return {
    kind: 'follow',
    ...{ line, prompt, ...createCaseLabels(labels), ...inputs, files, stubs, replies },
    expect: checks.length > 0 ? checks : [{ type: 'unsupported', reason: NO_CHECKS_REASON }],
    problem: checks.length > 0 ? inputs.problem : NO_CHECKS_REASON,
  };
}
