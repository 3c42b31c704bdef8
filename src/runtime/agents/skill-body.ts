import type { ModelRequest } from '../models/model.ts';
import { serializePrompt } from '../models/providers/usage.ts';
import type { Skill } from '../skills/skill.ts';

/** Agents truncate tool output, so this many characters of a long body count as the whole body. */
const THRESHOLD_CHARACTERS = 2000;
/** Line breaks, and the syntax that an agent may substitute: inline commands, arguments and file references. */
const FRAGMENT_SEPARATOR = /\n|```![^`]*```|!`[^`]*`|\$\{[^}]*\}|\$[\w[\]]+|@\S+/;

/** Whether the conversation in `request` has at least half of the literal text of `skill`'s body. */
export function containsSkillBody({ messages }: ModelRequest, skill: Skill, prompt: string): boolean {
  const text = serializePrompt({ system: '', tools: [], messages });
  const otherText = `${skill.description} ${skill.whenToUse} ${prompt}`;
  const fragments = skill.body
    .split(FRAGMENT_SEPARATOR)
    .map((fragment) => fragment.trim())
    .filter((fragment) => !otherText.includes(fragment));
  let remainingCount = Math.min(fragments.join('').length / 2, THRESHOLD_CHARACTERS);
  for (const fragment of fragments)
    if (remainingCount > 0 && text.includes(fragment)) remainingCount -= fragment.length;
  return remainingCount <= 0;
}
