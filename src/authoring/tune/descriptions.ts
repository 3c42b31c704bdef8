import type { Metric } from '../../eval/data/case.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { truncateLine } from '../../runtime/text.ts';
import { MAX_DESCRIPTION_LENGTH } from '../fields.ts';
import type { Writer } from '../writer.ts';
import {
  type Candidate,
  COPIES_PROMPT,
  listFailures,
  replaceDescription,
  type TrainingData,
} from './candidates.ts';
import { findProhibitions } from './prohibitions.ts';
import { copiesPrompt, findKeywords } from './prompts.ts';

/** The training prompts that fail on at least one model. */
interface FailedPrompts {
  falseNegatives: string[];
  falsePositives: string[];
}

interface Strategy {
  name: string;
  /** The strategy is skipped if this list is empty. */
  requires?: keyof FailedPrompts;
  /** One instruction with one answer, since a small model follows no more. */
  instruction: string;
  /** Combines the current description with the generated text. */
  createDescription(current: string, draft: string): string;
}

const KEYWORD_SENTENCE = / Use it for requests that mention: ([^.]*)\./;
const RESTRICTION = 'Use it only to carry out that task, never for a question about the topic.';
const TOKENS_PER_DRAFT = 100;
/** The limits on a generator's prompt. Prefill is slow on a local model. */
const PROMPT_LIMITS = {
  local: { bodyLength: 300, promptCount: 4, promptLength: 160 },
  hosted: { bodyLength: 2000, promptCount: 8, promptLength: 400 },
};

const endSentence = (text: string): string => text.replace(/(?<![.!?。])$/, '.');
const appendSentence = (text: string, sentence: string): string =>
  text.includes(sentence) ? text : `${text && endSentence(text)} ${endSentence(sentence)}`.trim();

const STRATEGIES: Strategy[] = [
  {
    name: 'a rewrite',
    instruction: 'Write a new description of at most 40 words: what the skill does, and when to use it.',
    createDescription: (_, draft) => draft,
  },
  {
    name: 'when to use it',
    requires: 'falseNegatives',
    instruction: 'Write one short sentence that starts with "Use when" and covers the missed requests.',
    createDescription: appendSentence,
  },
  {
    name: 'its topics',
    requires: 'falseNegatives',
    instruction: 'Name five topics of the missed requests, one or two words each, separated by commas.',
    createDescription: (current, draft) => `For requests about ${endSentence(draft)} ${current}`,
  },
  {
    name: 'when not to use it',
    requires: 'falsePositives',
    instruction: 'Write one short sentence that starts with "Not for" and covers the unrelated requests.',
    createDescription: appendSentence,
  },
];

/** The most description candidates in one round. */
export const MAX_DESCRIPTION_COUNTS = { rules: 5, writer: STRATEGIES.length };

export async function generateDescriptionCandidates(data: TrainingData): Promise<Candidate[]> {
  const { skill, original, results, testPrompts, writer } = data;
  const listFailedPrompts = (metric: Metric) => [
    ...new Set(listFailures(results, metric).map((failure) => failure.case)),
  ];
  const failed = {
    falseNegatives: listFailedPrompts('fires'),
    falsePositives: listFailedPrompts('falseFires'),
  };
  const findRejectionReason = (text: string): string | undefined =>
    endSentence(text) === endSentence(skill.description)
      ? 'it is the current description'
      : findDescriptionError(text, original, testPrompts);
  const drafts = listRuleDescriptions(data, failed).filter(([, text]) => !findRejectionReason(text));
  for (const { name, requires, instruction, createDescription } of STRATEGIES) {
    if (!writer || (requires && failed[requires].length === 0)) continue;
    const toDescription = (draft: string): string =>
      createDescription(skill.description, draft).replace(/\s+/g, ' ').trim();
    const texts = await writer.generateDrafts({
      // The instruction is last, so that all strategies share one cached prefix.
      task: `${formatFacts(skill, failed, writer)}\n\n${instruction} Use general words. Do not copy a request.`,
      count: 1,
      tokensPerDraft: TOKENS_PER_DRAFT,
      findRejectionReason: (draft) => findRejectionReason(toDescription(draft)),
    });
    for (const text of texts) drafts.push([`${name}, by ${writer.report.id}`, toDescription(text)]);
  }
  return drafts.map(([origin, text]) => ({ origin, skill: replaceDescription(skill, text) }));
}

/** Why `text` may not replace the description of `original`, if it may not. */
export function findDescriptionError(
  text: string,
  original: Skill,
  testPrompts: string[],
): string | undefined {
  if (text.length > MAX_DESCRIPTION_LENGTH) return `it is longer than ${MAX_DESCRIPTION_LENGTH} characters`;
  return copiesPrompt(text, original.description, testPrompts) ? COPIES_PROMPT : undefined;
}

/** The descriptions that need no generator, each with its origin. */
function listRuleDescriptions(
  { skill: { name, description }, trainingCases }: TrainingData,
  { falseNegatives, falsePositives }: FailedPrompts,
): [origin: string, text: string][] {
  const negativePrompts = trainingCases.flatMap((testCase) =>
    testCase.kind === 'trigger' && !testCase.shouldFire ? [testCase.prompt] : [],
  );
  const addKeywords = (text: string): string => {
    const keywords = findKeywords(falseNegatives, [text, ...negativePrompts]);
    if (keywords.length === 0) return text;
    const list = [KEYWORD_SENTENCE.exec(text)?.[1] ?? [], keywords].flat().join(', ');
    return appendSentence(text.replace(KEYWORD_SENTENCE, ''), `Use it for requests that mention: ${list}.`);
  };
  const addRestriction = (text: string): string =>
    falsePositives.length > 0 ? appendSentence(text, RESTRICTION) : text;
  const directive = `Always use it for a task that involves ${name.replace(/[-_]+/g, ' ')}.`;
  const [firstSentence = ''] = description.split(/(?<=[.!?]) (?=\p{Lu})|(?<=。)/u);
  const summary = findProhibitions(description).reduce(appendSentence, firstSentence);
  return Object.entries({
    'keywords of missed requests': addKeywords(description),
    'a limit against false fires': addRestriction(description),
    'keywords and a limit': addRestriction(addKeywords(description)),
    'an order to use it': falseNegatives.length > 0 ? appendSentence(description, directive) : description,
    'the first sentence and keywords': addKeywords(summary),
  });
}

function formatFacts(skill: Skill, failed: FailedPrompts, { isLocal }: Writer): string {
  const { bodyLength, promptCount, promptLength } = PROMPT_LIMITS[isLocal ? 'local' : 'hosted'];
  const formatList = (heading: string, prompts: string[]): string[] => {
    const items = prompts.slice(0, promptCount).map((prompt) => truncateLine(prompt, promptLength));
    return items.length > 0 ? [heading, ...items.map((item) => `- ${JSON.stringify(item)}`)] : [];
  };
  return [
    'An assistant selects a skill by its description.',
    `Skill: ${JSON.stringify(skill.name)}`,
    `Its instructions: ${JSON.stringify(truncateLine(skill.body, bodyLength))}`,
    `Its description: ${JSON.stringify(skill.description)}`,
    ...formatList('Missed requests, which need this skill:', failed.falseNegatives),
    ...formatList('Unrelated requests, which must not select it:', failed.falsePositives),
  ].join('\n');
}
