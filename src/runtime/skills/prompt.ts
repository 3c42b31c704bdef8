import { getArgument, replaceArguments } from './arguments.ts';
import { INLINE_COMMAND, SKILL_DIRECTORY } from './inline-commands.ts';
import type { Skill } from './skill.ts';

const ROLE_PROMPT = "You are an assistant that works in the user's project folder.";
const SKILL_USAGE_PROMPT =
  'For a task that a skill covers, call Skill before any other tool. Answer general questions yourself.';

/** The skills that a model may invoke. */
export function filterInvocableSkills(skills: Skill[]): Skill[] {
  return skills.filter((skill) => !skill.manualOnly);
}

/** Contains no path, date or other variable text, so that every request shares one cached prefix. */
export function buildSystemPrompt(skills: Skill[]): string {
  const entries = filterInvocableSkills(skills).map(({ name, description, whenToUse }) => {
    const text = [description, whenToUse && `Use when: ${whenToUse}`]
      .filter(Boolean)
      .join(/[.!?。]$/.test(description) ? ' ' : '. ');
    return `- ${name}: ${text.replace(/\s+/g, ' ')}`;
  });
  return entries.length === 0
    ? ROLE_PROMPT
    : [ROLE_PROMPT, '', '# Available skills', SKILL_USAGE_PROMPT, ...entries].join('\n');
}

/**
 * The text that a model receives when `skill` is loaded. `guestDirectory` is the skill's path in the sandbox, and
 * `commandOutputs` has the output of each of `listInlineCommands`.
 */
export function renderSkillBody(
  skill: Skill,
  guestDirectory: string,
  args: string,
  commandOutputs: string[] = [],
): string {
  // Substituting per segment keeps placeholders in `args`, `guestDirectory` and `commandOutputs` literal.
  const renderText = (text: string): string =>
    text
      .split(SKILL_DIRECTORY)
      .map((segment) => replaceArguments(segment, skill, (index) => getArgument(args, index)))
      .join(guestDirectory);
  // `split` returns each text segment followed by the pattern's two groups.
  const body = skill.body
    .trim()
    .split(INLINE_COMMAND)
    .filter((_, index) => index % 3 === 0)
    .map((text, index) => renderText(text) + (commandOutputs[index] ?? ''))
    .join('');
  const needsDirectoryNote =
    !body.includes(guestDirectory) &&
    /\b(scripts|references|assets|templates)\/|\]\((?!\w+:|#)|\w\.md\b/.test(body);
  return needsDirectoryNote ? `${body}\n\nThis skill's own files are in ${guestDirectory}.` : body;
}
