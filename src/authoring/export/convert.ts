import { InputError } from '../../runtime/errors.ts';
import { replaceArguments } from '../../runtime/skills/arguments.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { AGENTS, type AgentName, type AgentProgram, isClaudeModel } from '../agents.ts';
import { removeField, setField } from '../edit.ts';
import { ACTIVE_FIELDS, MAX_DESCRIPTION_LENGTH, normalizeFieldKey, toSpecName } from '../fields.ts';
import { repairSkill } from '../lint/fix.ts';

export interface ConvertedSkill {
  name: string;
  source: string;
  /** What the conversion changed or omitted. */
  notes: string[];
}

const CLAUDE_PLACEHOLDER = `\${CLAUDE_SKILL_DIR}`;
const SKILL_PATH_PATTERN = /(?:\{skill_dir\}|\$\{CLAUDE_SKILL_DIR\})(\/[\w.-]+\/?)?/g;

/** Converts a SKILL.md to the format that the agent `target` reads. */
export function convertSkill(original: Skill, target: AgentName): ConvertedSkill {
  const agent: AgentProgram = AGENTS[target];
  const skill = repairSkill(original, { rules: { 'unnumbered-steps': 'off' } });
  const name = toSpecName(skill.name);
  const description = mergeWhenToUse(skill);
  if (!name) throw new InputError('bad-name', `"${skill.name}" has no letter or digit.`, 'Rename the skill.');
  if (!description)
    throw new InputError('no-description', `${skill.file} has no description.`, 'Other agents require one.');
  if (agent.limits?.description && [...description].length > MAX_DESCRIPTION_LENGTH) {
    const message = `${agent.title} rejects a description longer than ${MAX_DESCRIPTION_LENGTH} characters, and with whenToUse appended this one has ${[...description].length}.`;
    throw new InputError('long-description', message, `Shorten it in ${skill.file}.`);
  }

  const frontmatter = skill.source
    .slice(0, skill.source.length - skill.body.length)
    .replace(/^.*?^(?=---)/ms, '');
  let source = setField(frontmatter + convertBody(skill, agent), 'description', description);
  source = setField(source, 'name', name);
  const notes = name === skill.name ? [] : [`It is named "${name}" there.`];
  const model =
    target === 'claude-code' && skill.models.map((id) => id.replace(/^anthropic\//, '')).find(isClaudeModel);
  for (const key of skill.fields.keys()) {
    if (normalizeFieldKey(key) === 'whentouse') source = removeField(source, key);
    else if (key === 'model' && model) source = setField(source, key, model);
    else if (key === 'model' || shouldOmitField(key, target)) {
      source = removeField(source, key);
      notes.push(`"${key}" is omitted, since it has no effect there.`);
    }
  }
  return { name, source, notes };
}

/** Fields such as `author` are harmless, except to the specification's validator. */
function shouldOmitField(key: string, target: AgentName): boolean {
  if (AGENTS[target].supportedFields.includes(key)) return false;
  return target === 'spec' || ACTIVE_FIELDS.has(normalizeFieldKey(key));
}

function mergeWhenToUse({ description, whenToUse }: Skill): string {
  if (description.includes(whenToUse)) return description;
  const condition = whenToUse
    .replace(/^(use (this skill |it )?)?when:?\s+/i, '')
    .replace(/^(The|A|An|User|Users|Someone)\b/, (word) => word.toLowerCase());
  const trigger =
    /^(use|ใช้เมื่อ)/i.test(condition) && !/^users?\b/i.test(condition) ? condition : `Use when ${condition}`;
  return description ? `${description}${/[.!?。]$/.test(description) ? '' : '.'} ${trigger}` : trigger;
}

/** An agent with no directory placeholder tells the model the skill's location, so paths become relative to it. */
function convertBody(skill: Skill, { placeholders }: AgentProgram): string {
  const { body } = skill;
  if (placeholders.includes(CLAUDE_PLACEHOLDER))
    return body.replaceAll('{skill_dir}', () => CLAUDE_PLACEHOLDER);
  const prefixes = new Set<string>();
  const text = replaceArguments(body, skill, (index) =>
    index === undefined ? "<the user's request>" : `<argument ${index + 1} of the user's request>`,
  ).replace(SKILL_PATH_PATTERN, (_, path?: string) => {
    prefixes.add(path?.slice(1).replace(/\.+$/, '') ?? '<skill-folder>');
    return path?.slice(1) ?? '<skill-folder>';
  });
  if (prefixes.size === 0) return text;
  const hasBarePlaceholder = prefixes.delete('<skill-folder>');
  const prefixList = [...prefixes].map((prefix) => `\`${prefix}\``).join(' or ');
  const preamble = [
    prefixList &&
      `A path that starts with ${prefixList} is in the folder that holds this file: put that folder's full path before it.`,
    hasBarePlaceholder && '`<skill-folder>` is the folder that holds this file.',
  ];
  return `\n${preamble.filter(Boolean).join(' ')}\n\n${text.replace(/^\n+/, '')}`;
}
