import { basename, dirname, join } from 'node:path';
import { type Block, CODE_MASK } from '../../eval/instructions/blocks.ts';
import type { SkillBody } from '../../eval/instructions/parse.ts';
import { loadSkill, SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { AGENTS, type AgentName, type AgentProgram, findDescriptionTag, isClaudeModel } from '../agents.ts';
import { ACTIVE_FIELDS, getFieldLine, isSpecName, normalizeFieldKey, toSpecName } from '../fields.ts';
import { lintListing } from './listing.ts';
import { lintPreprocessing } from './preprocessing.ts';
import type { Rule, RuleViolation } from './rules.ts';

const PLACEHOLDERS = ['{skill_dir}', `\${CLAUDE_SKILL_DIR}`, '$ARGUMENTS'];
const MISSING_FRONTMATTER_RULE = /^(unclosed-frontmatter|text-before-frontmatter)$/;
const INVALID_YAML_RULE = /^(invalid-yaml|unquoted-colon|duplicate-key)$/;
const CONFIG_DIRECTORY = /^(.*[\\/])?(\.(?:thclaws|claude|agents|codex|gemini|opencode|pi))[\\/]skills[\\/]/;
const EXPORT_ADVICE = 'Run `skillgauge export` for a compatible copy.';
const CLAUDE_ONLY_SYNTAX = [
  {
    findOffset: ({ text }: Block) => text.indexOf(`\${CLAUDE_PLUGIN_ROOT}`),
    reason: `does not substitute \${CLAUDE_PLUGIN_ROOT}`,
    fix: "Move the file into the skill's directory.",
  },
  {
    findOffset: ({ prose }: Block) => prose.search(new RegExp(`(?<!\\S)!${CODE_MASK}`)),
    reason: 'does not run !`command` when it loads the skill',
    fix: 'Write a step that tells the model to run the command.',
  },
];

type Incompatibility = [line: number, reason: string, fix: string];

export function lintAgentCompatibility(
  skill: Skill,
  body: SkillBody,
  name: AgentName,
  loaderViolations: RuleViolation[],
  siblings: readonly Skill[],
): RuleViolation[] {
  const agent: AgentProgram = AGENTS[name];
  const copy = findPreferredCopy(skill, agent);
  if (copy && copy.dir !== skill.dir) return [];
  // A symbolic link to `skill` gives it a path that the agent searches.
  const rejections = findRejections(copy ?? skill, agent, loaderViolations);
  const ignored = name === 'spec' ? [] : findIgnoredFeatures(skill, body, agent);
  if (name === 'spec') rejections.push(...findSpecRejections(skill));
  if (name === 'claude-code') ignored.push(...findClaudeLimitations(skill));
  else if (name !== 'spec') ignored.push(...findClaudeOnlySyntax(body));
  const toViolations = (rule: Rule, prefix: string, incompatibilities: Incompatibility[]): RuleViolation[] =>
    incompatibilities.map(([line, reason, fix]) => ({ rule, line, message: `${prefix} ${reason}.`, fix }));
  return [
    ...toViolations('agent-drops-skill', `${agent.title} does not accept this skill:`, rejections),
    ...toViolations('agent-ignores', agent.title, ignored),
    ...(rejections.length === 0 ? lintListing(skill, name, siblings) : []),
    ...(name === 'claude-code' ? [...lintPreprocessing(skill, body), ...lintUpload(skill)] : []),
  ];
}

/** A valid skill of the same name, in a sibling config directory that `agent` prefers to that of `skill`. */
function findPreferredCopy(skill: Skill, agent: AgentProgram): Skill | undefined {
  const [, root = '', ownDirectory] = CONFIG_DIRECTORY.exec(skill.file) ?? [];
  if (!ownDirectory) return undefined;
  const name = toSpecName(skill.name);
  for (const directory of agent.configDirectories) {
    if (directory === ownDirectory) break;
    const copy = loadSkill(join(root, directory, 'skills', name, SKILL_FILE), 'path').skill;
    if (copy && toSpecName(copy.name) === name && findRejections(copy, agent, []).length === 0) return copy;
  }
  return undefined;
}

function lintUpload({ description, fields }: Skill): RuleViolation[] {
  const tag = findDescriptionTag(description);
  if (!tag) return [];
  const line = getFieldLine(fields, 'description');
  const message = `Claude's skill upload rejects the tag ${tag} in the description.`;
  return [
    { rule: 'agent-drops-skill', severity: 'warning', line, message, fix: 'Remove its angle brackets.' },
  ];
}

function findRejections(
  skill: Skill,
  agent: AgentProgram,
  loaderViolations: RuleViolation[],
): Incompatibility[] {
  const { fields, file, source } = skill;
  const { requiredFields, configDirectories, limits, strictYaml, repairedField, uniqueFields } = agent;
  const rejections = requiredFields
    .filter((key) => !fields.get(key)?.value)
    .map((key): Incompatibility => [1, `it has no "${key}"`, `Add "${key}" to the frontmatter.`]);
  for (const key of ['name', 'description'] as const) {
    if (limits?.[key] && [...skill[key]].length > limits[key])
      rejections.push([
        getFieldLine(fields, key),
        `its ${key} is over ${limits[key]} characters`,
        'Shorten it.',
      ]);
  }
  for (const { rule, line, fix } of loaderViolations) {
    const lineText = source.split('\n')[line - 1] ?? '';
    const isOneLineField = fields.values().some((field) => field.line === line && field.endLine === line);
    const isTolerated =
      rule === 'duplicate-key'
        ? uniqueFields?.every((key) => !lineText.startsWith(`${key}:`))
        : isOneLineField && repairedField?.test(lineText);
    if (isTolerated) continue;
    // `[a]` is a valid YAML list; `[a] [b]` is a syntax error.
    const isInvalidList = rule === 'unquoted-brackets' && /\]\s*\S/.test(lineText);
    const isInvalidYaml = strictYaml && (isInvalidList || INVALID_YAML_RULE.test(rule));
    if (isInvalidYaml || (requiredFields.length > 0 && MISSING_FRONTMATTER_RULE.test(rule)))
      rejections.push([line, 'it cannot parse the frontmatter', fix]);
  }
  const directory = CONFIG_DIRECTORY.exec(file)?.[2];
  if (directory && configDirectories.length > 0 && !configDirectories.includes(directory))
    rejections.push([
      1,
      `it searches ${configDirectories[0]}/skills, not ${directory}/skills`,
      EXPORT_ADVICE,
    ]);
  return rejections;
}

function findSpecRejections({ name, file, fields }: Skill): Incompatibility[] {
  const rejections = [...fields]
    .filter(([key]) => !AGENTS.spec.supportedFields.includes(key))
    .map(
      ([key, { line }]): Incompatibility => [line, `"${key}" is not one of its six fields`, EXPORT_ADVICE],
    );
  if (!isSpecName(name) || name.normalize('NFKC') !== basename(dirname(file)).normalize('NFKC')) {
    const reason = 'the name must equal the directory name, in lower case with hyphens';
    rejections.push([getFieldLine(fields, 'name'), reason, EXPORT_ADVICE]);
  }
  return rejections;
}

/** The fields that `agent` ignores, and the placeholders that it does not substitute. */
function findIgnoredFeatures(skill: Skill, body: SkillBody, agent: AgentProgram): Incompatibility[] {
  const ignored: Incompatibility[] = [];
  for (const [key, { line }] of skill.fields) {
    if (!ACTIVE_FIELDS.has(normalizeFieldKey(key)) || agent.supportedFields.includes(key)) continue;
    const isTrigger = normalizeFieldKey(key) === 'whentouse';
    const fix = isTrigger
      ? `State it in the description. ${EXPORT_ADVICE}`
      : 'Make sure that the skill works without it.';
    ignored.push([line, `ignores "${key}"`, fix]);
  }
  for (const placeholder of PLACEHOLDERS) {
    const offset = skill.source.indexOf(placeholder, body.getLineOffset(skill.bodyLine));
    if (offset >= 0 && !agent.placeholders.includes(placeholder))
      ignored.push([body.getLineNumber(offset), `does not substitute ${placeholder}`, EXPORT_ADVICE]);
  }
  return ignored;
}

/** The first use of each construct that only Claude Code expands, and that `export` cannot convert. */
function findClaudeOnlySyntax({ blocks }: SkillBody): Incompatibility[] {
  return CLAUDE_ONLY_SYNTAX.flatMap(({ findOffset, reason, fix }): Incompatibility[] => {
    const block = blocks.find((candidate) => findOffset(candidate) >= 0);
    if (!block) return [];
    const lineCount = block.text.slice(0, findOffset(block)).split('\n').length;
    // The `text` of a fence starts on its second line.
    return [[block.line + lineCount - Number(block.type !== 'fence'), reason, fix]];
  });
}

function findClaudeLimitations({ fields, models }: Skill): Incompatibility[] {
  if (models.length <= 1 && models.every(isClaudeModel)) return [];
  return [[getFieldLine(fields, 'model'), 'accepts only one Claude model as "model"', EXPORT_ADVICE]];
}
