import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { Thresholds } from '../../eval/data/case.ts';
import { listOriginalSkills } from '../../eval/suite/original-skill.ts';
import { createSkillIndex } from '../../eval/suite/skill-index.ts';
import { createWriteError, InputError } from '../../runtime/errors.ts';
import type { Host } from '../../runtime/host.ts';
import { isInside } from '../../runtime/paths.ts';
import { findProjectRoot } from '../../runtime/project-root.ts';
import { SKILL_FILE, type Skill } from '../../runtime/skills/skill.ts';
import { formatInlineYaml } from '../edit.ts';
import { isSpecName, MAX_DESCRIPTION_LENGTH, MAX_NAME_LENGTH, toSpecName } from '../fields.ts';
import { createTemplateText } from './template-text.ts';
import { TEMPLATES, type TemplateName } from './templates.ts';

export interface ScaffoldOptions {
  name: string;
  template?: TemplateName;
  description?: string;
  when?: string;
  /** Requests that should load the skill. */
  examples?: string[];
  /** The parent of the skill's directory. */
  dir?: string;
}

const DEFAULT_THRESHOLDS = [
  ['fires', 'fires: 90%'],
  ['falseFires', 'false_fires: 10%'],
  ['follows', 'follows: 80%'],
] as const;

export function assertSkillName(name: string): void {
  if (isSpecName(name)) return;
  const example = [toSpecName(name), 'convert-recipe'].find(isSpecName);
  const hint = `Use up to ${MAX_NAME_LENGTH} lower-case letters, digits and single hyphens, such as "${example}".`;
  throw new InputError('bad-name', `Invalid skill name "${name}".`, hint);
}

/** Writes a skill and its suite. It writes nothing if either already exists, or if a write fails. */
export function scaffoldSkill(options: ScaffoldOptions, projectThresholds: Thresholds, host: Host) {
  const { name, description = '', dir } = options;
  if ([...description].length > MAX_DESCRIPTION_LENGTH) {
    const message = `The description is longer than ${MAX_DESCRIPTION_LENGTH} characters.`;
    throw new InputError('long-description', message, 'Shorten it.');
  }
  const detectedRoot = findProjectRoot(host);
  // A dotfiles repository does not make the home directory a project.
  const projectRoot = detectedRoot === host.home ? host.cwd : detectedRoot;
  const skillIndex = createSkillIndex(host);
  const parentDirectory = dir
    ? resolve(host.cwd, dir)
    : chooseSkillsDirectory(projectRoot, listOriginalSkills(projectRoot, skillIndex));
  const directory = join(parentDirectory, name);
  const suiteFile = join(projectRoot, 'evals', `${name}.yaml`);
  const newPaths = [directory, suiteFile, suiteFile.replace(/yaml$/, 'yml')];
  const existingPath =
    skillIndex.listProjectTree(projectRoot).find((skill) => [skill.name, basename(skill.dir)].includes(name))
      ?.file ?? newPaths.find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (existingPath)
    throw new InputError(
      'exists',
      `${existingPath} already exists.`,
      'Choose another name, or remove it first.',
    );
  const contents = renderFiles(options, directory, suiteFile, projectThresholds);
  writeAllOrNone(contents);
  return { directory, files: [...contents.keys()], projectRoot };
}

/** Siblings are a skill's competitors, so prefer `skills` if it has any skill, then the directory with the most. */
function chooseSkillsDirectory(root: string, skills: Skill[]): string {
  const skillsByParent = Map.groupBy(skills, ({ file }) => dirname(dirname(file)));
  const candidates = [...skillsByParent]
    .filter(
      ([parent]) =>
        isInside(parent, root) && !skills.some(({ dir }) => dir !== root && isInside(parent, dir)),
    )
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([parent]) => parent);
  return (
    candidates.find((parent) => parent === join(root, 'skills')) ??
    candidates[0] ??
    join(root, '.thclaws/skills')
  );
}

export function writeAllOrNone(contents: Map<string, string>): void {
  const createdPaths: string[] = [];
  for (const [file, text] of contents) {
    try {
      const createdDirectory = mkdirSync(dirname(file), { recursive: true });
      if (createdDirectory) createdPaths.push(createdDirectory);
      writeFileSync(file, '', { flag: 'wx', mode: file.endsWith('.sh') ? 0o755 : 0o644 });
      createdPaths.push(file);
      writeFileSync(file, text);
    } catch (error) {
      for (const path of createdPaths) rmSync(path, { recursive: true, force: true });
      throw createWriteError(file, error);
    }
  }
}

function renderFiles(
  options: ScaffoldOptions,
  directory: string,
  suiteFile: string,
  projectThresholds: Thresholds,
) {
  const { name, examples = [] } = options;
  const template = TEMPLATES[options.template ?? 'prompt'];
  const { description, whenToUse, should, shouldNot } = createTemplateText(name, options.description);
  const prompts = [...new Set([...examples.filter((prompt) => prompt.trim()), ...should])].map(
    formatInlineYaml,
  );
  const formatItems = (entries: string[]): string => entries.map((entry) => `    - ${entry}`).join('\n');
  // A suite's threshold would override the project's.
  const thresholds = DEFAULT_THRESHOLDS.flatMap(([metric, entry]) =>
    projectThresholds[metric] === undefined ? [entry] : [],
  );
  const skillSource = `\
---
name: ${formatInlineYaml(name)}
description: ${formatInlineYaml(description)}
whenToUse: ${formatInlineYaml(options.when?.trim() || whenToUse)}
---

${template.renderBody(name)}
`;
  const suiteSource = `\
skill: ${formatInlineYaml(relative(dirname(suiteFile), directory).replaceAll(sep, '/'))}
trigger:
  # Requests that should load the skill. Those made from its description are easy: add your users' own words.
  should:
${formatItems(prompts)}
  # Near misses: they share its words, and must not load it.
  should_not:
${formatItems(shouldNot.map(formatInlineYaml))}
# With the skill loaded, what must happen. Change these when you change its steps.
follow:
${template.renderFollowCases(name, prompts[0] as string)}
${thresholds.length > 0 ? `# A rate outside these makes eval exit 1.\nthresholds: { ${thresholds.join(', ')} }\n` : ''}`;
  const scripts = Object.entries(template.renderScripts(name)).map(([file, code]): [string, string] => [
    join(directory, 'scripts', file),
    `#!/bin/sh\n${code}\n`,
  ]);
  return new Map([[join(directory, SKILL_FILE), skillSource], ...scripts, [suiteFile, suiteSource]]);
}
