import { memoize } from '../../runtime/memoize.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { getFieldLine, MAX_DESCRIPTION_LENGTH } from '../fields.ts';
import type { RuleViolation } from './rules.ts';

const TRIGGER_PHRASE = new RegExp(
  [
    '\\b(when|whenever|trigger\\w*|if (the user|you|asked)|(use|used|invoke|activate|load)( this| it)?( skill)? (for|to|if|on|in|at|as|before|after|during|while|only|proactively)|(useful|ideal|best) for)\\b',
    'เมื่อ|ใช้(สำหรับ|ตอน|กับ|เวลา)|ถ้า|หาก',
    '時に|ときに|場合|際に|に使用|で使用|使用(します|する)|キーワード|当用户|时使用|用于|适用|때',
    '\\b(cuando|quando|quand|lorsque|wenn|wanneer)\\b|когда',
  ].join('|'),
  'i',
);
const STOP_WORDS = new Set(
  'a an and any are as ask asks at be by for from in is it of on or skill that the this to use user when with'.split(
    ' ',
  ),
);
const UNSPACED_SCRIPT = /[\p{Script=Thai}\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
/** The Jaccard index of their terms at which two descriptions are reported as similar. */
const MIN_SIMILARITY = 0.7;

/** Whether `text` states when to use the skill, and not only what it does. */
export const hasTriggerPhrase = (text: string): boolean => TRIGGER_PHRASE.test(text);

export function lintDescription(skill: Skill, siblings: readonly Skill[]): RuleViolation[] {
  const { description, whenToUse, manualOnly, fields } = skill;
  const violations: RuleViolation[] = [];
  const line = getFieldLine(fields, 'description');
  const length = [...description].length;
  if (length > MAX_DESCRIPTION_LENGTH) {
    const message = `The description has ${length} characters, and the Agent Skills specification allows ${MAX_DESCRIPTION_LENGTH}.`;
    violations.push({ rule: 'description-too-long', line, message, fix: 'Move the details into the body.' });
  }
  if (manualOnly) return violations;
  if (description && !whenToUse && !hasTriggerPhrase(description)) {
    const message = 'The description does not say when to use the skill, and a model chooses by it alone.';
    const fix = 'Add "Use when the user asks to …", in the words that users would use, or a whenToUse field.';
    violations.push({ rule: 'no-trigger', line, message, fix });
  }
  const similarSkill = findMostSimilar(skill, siblings);
  if (similarSkill) {
    const message = `The description is similar to that of "${similarSkill.name}", so a model may load either.`;
    const fix = 'State in each description how the skill differs from the other, or merge the two skills.';
    violations.push({ rule: 'similar-description', line, message, fix });
  }
  return violations;
}

/** The words of the description, or its character bigrams in a script that has no spaces. */
const getTerms = memoize((skill: Skill): Set<string> => {
  const words = `${skill.description} ${skill.whenToUse}`.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const splitTerms = (word: string): string[] =>
    UNSPACED_SCRIPT.test(word)
      ? Array.from({ length: word.length - 1 }, (_, index) => word.slice(index, index + 2))
      : [word.replace(/s$/, '')];
  return new Set(words.filter((word) => !STOP_WORDS.has(word)).flatMap(splitTerms));
}, new WeakMap());

/** Maps each term to the indices of the `skills` that contain it. */
const getInvertedIndex = memoize((skills: readonly Skill[]) => {
  const postings = new Map<string, number[]>();
  for (const [index, skill] of skills.entries())
    for (const term of getTerms(skill)) postings.getOrInsert(term, []).push(index);
  return postings;
}, new WeakMap());

function findMostSimilar(skill: Skill, siblings: readonly Skill[]): Skill | undefined {
  const terms = getTerms(skill);
  // Prefix filtering: a similar description lacks at most `maxMissing` of `terms`, so it has one of the rarest `maxMissing + 1`.
  const maxMissing = Math.floor((1 - MIN_SIMILARITY) * terms.size);
  const postings = [...terms].map((term) => getInvertedIndex(siblings).get(term) ?? []);
  const indices = new Set(
    postings
      .sort((a, b) => a.length - b.length)
      .slice(0, maxMissing + 1)
      .flat(),
  );
  let best: { sibling?: Skill; similarity: number } = { similarity: MIN_SIMILARITY };
  for (const index of [...indices].sort((a, b) => a - b)) {
    const sibling = siblings[index] as Skill;
    if (sibling.name === skill.name || sibling.dir === skill.dir || sibling.manualOnly) continue;
    const sharedCount = terms.intersection(getTerms(sibling)).size;
    const similarity = sharedCount / (terms.size + getTerms(sibling).size - sharedCount);
    if (similarity >= best.similarity) best = { sibling, similarity };
  }
  return best.sibling;
}
