import { dirname, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { escapePath } from 'tinyglobby';
import { STARTER_TAG } from '../../eval/data/case.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { formatInlineYaml } from '../edit.ts';
import { createTemplateText } from '../scaffold/template-text.ts';
import { listQuotedRequests } from './quoted-requests.ts';

const MIN_CASES = 3;
const MAX_CASES = 5;
/** The words before the task in "Use this skill when the user asks to …". */
const USAGE_PREFIX =
  /^(this skill (should be used|is used)|use( this( skill)?)?) (when(ever)?|for|to) ((the |a )?users? (asks?|wants?|needs?) (to|for) )?|^this skill /i;

/** The text of `suiteFile`: trigger cases from the skill's own words. Each is tagged, so that reports qualify its rate. */
export function renderStarterSuite(skill: Skill, suiteFile: string, projectSkills: Skill[]): string {
  const quotedRequests = listQuotedRequests(skill).slice(0, MAX_CASES);
  const derivedRequests = listDerivedRequests(skill)
    .filter((prompt) => !quotedRequests.includes(prompt))
    .slice(0, Math.max(0, MIN_CASES - quotedRequests.length));
  const formatGroup = (comment: string, prompts: string[]): string[] =>
    prompts.length === 0
      ? []
      : [
          `    # ${comment}`,
          ...prompts.flatMap((prompt) => [
            `    - prompt: ${formatInlineYaml(prompt)}`,
            `      tags: [${STARTER_TAG}]`,
          ]),
        ];
  const competitorGlob = findCompetitorGlob(skill, projectSkills, dirname(dirname(suiteFile)));
  const skillPath = relative(dirname(suiteFile), dirname(skill.file)).replaceAll(sep, '/');
  return `\
# These requests come from the skill's own text. They detect another skill that takes them, but they do not show that
# the skill loads for your users' words. Add real requests and near misses, or draft them with \`skillgauge cases\`.
skill: ${formatInlineYaml(skillPath)}
${competitorGlob ? `alongside: ${formatInlineYaml([`../${competitorGlob}`])}\n` : ''}\
trigger:
  should:
${[...formatGroup('Quoted by the skill.', quotedRequests), ...formatGroup('Copied from its description.', derivedRequests)].join('\n')}
`;
}

/** The description's first sentence and its "Use when" sentences as requests, then rewordings of the first. */
function listDerivedRequests({ name, description, whenToUse }: Skill): string[] {
  const [firstSentence = '', ...otherSentences] = (description || whenToUse)
    .replace(/\s+/g, ' ')
    .split(/\. (?=\p{Lu})|。/u);
  const createRequests = (sentence: string): string[] =>
    createTemplateText(name, sentence.replace(USAGE_PREFIX, '')).should;
  const usageRequests = otherSentences
    .filter((sentence) => USAGE_PREFIX.test(sentence) && !/["“]|\bnot\b/i.test(sentence))
    .flatMap((sentence) => createRequests(sentence).slice(0, 1));
  const requests = createRequests(firstSentence);
  return [...new Set([...requests.slice(0, 1), ...usageRequests, ...requests])];
}

/** For a skill with no siblings: the narrowest glob, from `root`, that also matches another of `skills`. */
function findCompetitorGlob(skill: Skill, skills: Skill[], root: string): string | undefined {
  const getSegments = ({ file }: Skill): string[] => relative(root, dirname(file)).split(sep);
  const segments = getSegments(skill);
  const otherPaths = skills
    .filter(({ name }) => name !== skill.name)
    .map((other) => getSegments(other).join('/'));
  const globs = segments.map((_, count) =>
    segments
      .map((name, index) =>
        index >= segments.length - count - 1 && name !== 'skills' ? '*' : escapePath(name),
      )
      .join('/'),
  );
  const index = globs.findIndex((glob) => otherPaths.some((path) => picomatch.isMatch(path, glob)));
  return index > 0 ? globs[index] : undefined;
}
