import { createSuiteEdit, type Drafts, isNativeSuite } from '../authoring/cases/append.ts';
import { type EditResult, editFile } from '../authoring/edit.ts';
import { findSuitesIfAny } from '../authoring/suites.ts';
import { findSkill } from '../authoring/target.ts';
import type { OperationContext } from '../eval/data/context.ts';
import { listSiblingSkills } from '../eval/suite/link.ts';
import { createSkillIndex } from '../eval/suite/skill-index.ts';
import type { TurnRecord } from '../runtime/chat/chat.ts';
import { InputError } from '../runtime/errors.ts';
import { discoverSkillsWith } from '../runtime/skills/additional.ts';

export type SaveCaseInput = { target: string; prompt: string } & (
  | { kind: 'should' }
  /** `instead` is omitted unless it is among the suite's competitors. */
  | { kind: 'should_not'; instead?: string }
  /** `expect` is in the format of a suite file. */
  | { kind: 'follow'; expect: Record<string, unknown>[] }
);

export type SavedCase = EditResult & { skillFile: string };

/** Appends one case to the skill's YAML suite, or to a new one. The suite's comments are preserved. */
export async function saveCase(
  input: SaveCaseInput,
  { host }: Pick<OperationContext, 'host'>,
): Promise<SavedCase> {
  const { prompt } = input;
  if (!prompt.trim()) throw new InputError('no-prompt', 'The prompt is empty.');
  const skill = await findSkill(input.target, host);
  if (skill.scope === 'built-in')
    throw new InputError('bad-usage', `${skill.name} is built in, so no case can be added to it.`);
  const suites = await findSuitesIfAny([skill.file], host);
  for (const { file, cases } of suites) {
    const duplicate = cases.find(
      (testCase) =>
        testCase.prompt.trim() === prompt.trim() &&
        (testCase.kind === 'follow') === (input.kind === 'follow'),
    );
    if (duplicate)
      throw new InputError('duplicate-case', `${file}:${duplicate.line} already has this prompt.`);
  }
  const drafts: Drafts = { should: [], should_not: [], follow: [] };
  if (input.kind === 'follow') drafts.follow.push({ prompt, expect: input.expect });
  else if (input.kind === 'should') drafts.should.push(prompt);
  else {
    const competitors =
      suites.find(isNativeSuite)?.alongside ?? listSiblingSkills(skill, createSkillIndex(host));
    const instead = competitors.find(({ name }) => name === input.instead)?.name;
    drafts.should_not.push(instead ? { prompt, instead } : prompt);
  }
  return {
    ...editFile(createSuiteEdit(skill, suites, drafts), host, { write: true }),
    skillFile: skill.file,
  };
}

export interface SaveTurnInput {
  turn: TurnRecord;
  /** Defaults to the first skill that `turn` loaded. */
  skillName?: string;
  skillDirectories?: string[];
  /** Saves a `should_not` case. */
  not?: boolean;
  /** Either of these saves a follow case. */
  contains?: string;
  judge?: string;
}

/** Saves the prompt of a chat or playground turn as a case. */
export async function saveTurn(
  { turn, skillName, skillDirectories, not, contains, judge }: SaveTurnInput,
  context: Pick<OperationContext, 'host'>,
): Promise<SavedCase> {
  const { prompt, loadedSkills, isInvocation } = turn;
  const name = skillName ?? loadedSkills[0];
  if (!name) throw new InputError('bad-usage', 'The last turn loaded no skill.', 'Name one: /save SKILL.');
  // A name resolves to the original of an exported copy, but not to a skill of `skillDirectories`.
  const { skills } = await discoverSkillsWith(context.host, skillDirectories);
  const target = skills.find((skill) => skill.name === name && skill.scope === 'path')?.file ?? name;
  const expect = [...(contains ? [{ reply_contains: contains }] : []), ...(judge ? [{ judge }] : [])];
  if (expect.length > 0) return saveCase({ target, prompt, kind: 'follow', expect }, context);
  if (isInvocation)
    throw new InputError(
      'bad-usage',
      `The last turn invoked /${loadedSkills[0] ?? name}, so it is not a trigger case.`,
      'Save it as a follow case with --contains TEXT or --judge STATEMENT.',
    );
  if (!not) return saveCase({ target, prompt, kind: 'should' }, context);
  const instead = loadedSkills.find((loadedName) => loadedName !== name);
  return saveCase({ target, prompt, kind: 'should_not', instead }, context);
}
