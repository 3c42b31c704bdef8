import { memoize } from '../../runtime/memoize.ts';
import { filterInvocableSkills } from '../../runtime/skills/prompt.ts';
import type { Skill } from '../../runtime/skills/skill.ts';
import { AGENTS, type AgentName, type AgentProgram } from '../agents.ts';
import { getFieldLine } from '../fields.ts';
import type { RuleViolation } from './rules.ts';

const CLAUDE_MAX_ENTRY_LENGTH = 1536;
/** The listing budget that its bundled skills leave, with its default model. Older models have far less. */
const CLAUDE_LISTING_BUDGET = 23_000;

const getClaudeEntryLength = ({ description, whenToUse }: Skill): number =>
  [description, whenToUse].filter(Boolean).join(' - ').length;

/** Copies of a skill for different agents count once. */
const getClaudeListingLength = memoize((skills: readonly Skill[]) => {
  const skillsByName = new Map(filterInvocableSkills([...skills]).map((skill) => [skill.name, skill]));
  return skillsByName
    .values()
    .map(
      (skill) =>
        `- ${skill.name}: \n`.length + Math.min(getClaudeEntryLength(skill), CLAUDE_MAX_ENTRY_LENGTH),
    )
    .reduce((sum, length) => sum + length, 0);
}, new WeakMap());

/** Reports why the agent `name` would not show its model the whole description of `skill`. */
export function lintListing(skill: Skill, name: AgentName, siblings: readonly Skill[]): RuleViolation[] {
  const agent: AgentProgram = AGENTS[name];
  const createViolation = (reason: string, fix: string, key = 'description'): RuleViolation => ({
    rule: 'agent-ignores',
    line: getFieldLine(skill.fields, key),
    message: `${agent.title} ${reason}.`,
    fix,
  });
  if (agent.listsNameOnly) {
    const reason = `shows its model only the name "${skill.name}", not the description`;
    return [
      { ...createViolation(reason, 'Make sure that the name states the task.', 'name'), severity: 'info' },
    ];
  }
  if (name !== 'claude-code' || skill.manualOnly) return [];
  const violations: RuleViolation[] = [];
  if (getClaudeEntryLength(skill) > CLAUDE_MAX_ENTRY_LENGTH)
    violations.push(
      createViolation(`truncates the description to ${CLAUDE_MAX_ENTRY_LENGTH} characters`, 'Shorten it.'),
    );
  const listingLength = getClaudeListingLength(siblings);
  if (listingLength > CLAUDE_LISTING_BUDGET) {
    const reason = `may omit the description: these skills list ${listingLength} characters, and its budget is about ${CLAUDE_LISTING_BUDGET}`;
    const fix = 'Run `skillgauge agents` to see which descriptions it omits, and shorten the longest.';
    violations.push({ ...createViolation(reason, fix), severity: 'info' });
  }
  return violations;
}
