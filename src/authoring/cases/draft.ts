import { dirname } from 'node:path';
import type { Suite } from '../../eval/data/case.ts';
import type { OperationContext } from '../../eval/data/context.ts';
import { scanSkills } from '../../runtime/skills/scan.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { truncateLine } from '../../runtime/text.ts';
import type { Writer } from '../writer.ts';
import { type Drafts, isNativeSuite } from './append.ts';
import { draftFollowCases, type FollowDrafts } from './follow.ts';

const MAX_COMPETITORS = 3;
const TOKENS_PER_PROMPT = 50;

/** Drafts `count` positive and `count` negative trigger cases, and the follow cases that `suites` lack. */
export async function draftCases(
  writer: Writer,
  { skill, suites, count }: { skill: Skill; suites: Suite[]; count: number },
  context: OperationContext,
): Promise<{ drafts: Drafts } & Omit<FollowDrafts, 'follow'>> {
  const cases = suites.flatMap((suite) => suite.cases);
  const followCases = cases.filter((testCase) => testCase.kind === 'follow');
  const getPromptKey = (prompt: string): string => splitWords(prompt).join(' ');
  const promptKeys = new Set(
    cases.flatMap(({ kind, prompt }) => (kind === 'trigger' ? getPromptKey(prompt) : [])),
  );
  const findRejectionReason = (prompt: string): string | undefined => {
    if (promptKeys.has(getPromptKey(prompt))) return 'it is a duplicate';
    promptKeys.add(getPromptKey(prompt));
    return undefined;
  };
  const siblings =
    suites.find(isNativeSuite)?.alongside ??
    scanSkills(dirname(skill.dir), 'path', new Set([skill.dir]), 1).skills;
  const competitors = sortBySimilarity(siblings, skill).slice(0, Math.min(MAX_COMPETITORS, count / 2));
  let stepNumber = 0;
  const reportStep = (subject: string): void =>
    context.emitEvent({
      type: 'activity',
      message: `Drafting ${++stepNumber}/${competitors.length + 3}: ${subject}`,
    });
  const draftTriggerPrompts = (task: string, count: number): Promise<string[]> => {
    reportStep(stepNumber === 0 ? 'positive prompts' : 'negative prompts');
    return writer.generateDrafts({ task, count, tokensPerDraft: TOKENS_PER_PROMPT, findRejectionReason });
  };

  const should = await draftTriggerPrompts(formatTask(skill, count), count);
  const drafts: Drafts = { should, should_not: [], follow: [] };
  const summary = JSON.stringify(summarizeSkill(skill));
  for (const competitor of competitors) {
    const task = `${formatTask(competitor, 1)} Borrow a word or two from this other task, but do not ask for it: ${summary}`;
    for (const prompt of await draftTriggerPrompts(task, 1))
      drafts.should_not.push({ prompt, instead: competitor.name });
  }
  const questionCount = count - competitors.length;
  const questionTask = `Here is a task: ${summary}\n\nWrite ${questionCount} different general-knowledge questions about the same topic, such as "What is …?" or "Why do …?". None may ask anyone to do the task.`;
  drafts.should_not.push(...(await draftTriggerPrompts(questionTask, questionCount)));

  reportStep('follow cases');
  const defaultPrompt = should[0] ?? `Use the ${skill.name} skill.`;
  const { follow, ...notes } = await draftFollowCases(
    writer,
    { skill, cases: followCases, defaultPrompt },
    context,
  );
  return { drafts: { ...drafts, follow }, ...notes };
}

function formatTask(skill: Skill, promptCount: number): string {
  return `An assistant can do this task: ${JSON.stringify(summarizeSkill(skill))}\n\nWrite ${promptCount} different short messages in which a user tells the assistant to do it, such as "Please …" or "Can you …". Vary the wording, and do not use the word "skill".`;
}

function summarizeSkill({ description, whenToUse, body }: Skill): string {
  return truncateLine([description, whenToUse].filter(Boolean).join('. ') || body, 600);
}

function splitWords(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}\d]+/gu) ?? [];
}

/** Sorts by the number of words shared with `skill`, descending. Manual-only skills are omitted. */
function sortBySimilarity(siblings: Skill[], skill: Skill): Skill[] {
  const skillWords = new Set(splitWords(summarizeSkill(skill)).filter((word) => word.length > 3));
  const countSharedWords = (sibling: Skill): number =>
    skillWords.intersection(new Set(splitWords(summarizeSkill(sibling)))).size;
  return siblings
    .filter(({ manualOnly }) => !manualOnly)
    .sort((a, b) => countSharedWords(b) - countSharedWords(a));
}
