import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { DeadlineError } from '../../../runtime/deadline.ts';
import { memoize } from '../../../runtime/memoize.ts';
import { isInside } from '../../../runtime/paths.ts';
import type { Skill } from '../../../runtime/skills/skill.ts';
import { readText } from '../../../runtime/text-file.ts';
import type { MockTool } from '../../../runtime/tools/mock.ts';
import { testPattern } from '../../checks/text.ts';
import type { Check } from '../../data/case.ts';
import { createSuiteError, validateDocument } from '../document.ts';
import type { CaseInputs, ImportedCase, SkillPattern, SuiteDraft } from '../draft.ts';
import { regexSchema } from '../expect.ts';
import { maxStepsSchema, repeatsSchema } from '../native.ts';
import { parseYaml } from '../syntax.ts';
import {
  booleanSchema,
  countSchema,
  nonEmptyTextSchema,
  tagsSchema,
  textListSchema,
  textSchema,
} from '../values.ts';
import { createCalledCheck, createJudgeCheck, createTextCheck, createUnsupportedCheck } from './checks.ts';
import { confineFile } from './confinement.ts';
import { ANY_SKILL, convertVariables, describeUnsupportedFields } from './fields.ts';
import { readMarkdown } from './markdown.ts';
import { listMockDirectories, readMocks, readPluginName } from './mocks.ts';

// Reads the case directories of `claude plugin eval`: prompt.md, case.yaml or both, and graders/*.md.

const targetSchema = z.union([z.string(), z.object({ path: nonEmptyTextSchema })]).default('last_message');

const graderSchema = z.object({
  type: nonEmptyTextSchema,
  name: textSchema.optional(),
  pattern: nonEmptyTextSchema.optional(),
  flags: textSchema.optional(),
  match: textSchema.default('contains'),
  target: targetSchema,
  focus: targetSchema,
  tool: nonEmptyTextSchema.optional(),
  input_match: regexSchema.optional(),
  min: countSchema.optional(),
  max: countSchema.optional(),
  path: nonEmptyTextSchema.optional(),
  exists: booleanSchema.default(true),
  criteria: nonEmptyTextSchema.optional(),
});

type Grader = z.infer<typeof graderSchema> & { body?: string };

const executionSchema = z
  .object({
    prompt: textSchema,
    max_turns: maxStepsSchema,
    append_system_prompt: textSchema,
    env: z.record(z.string(), textSchema),
  })
  .partial();
const commonSchema = z.object({ name: textSchema, tags: tagsSchema, runs: repeatsSchema }).partial();
const promptSchema = commonSchema.extend(executionSchema.shape);
const caseSchema = commonSchema.extend({
  execution: executionSchema.optional(),
  context: z
    .object({
      scaffold_script: nonEmptyTextSchema,
      history_file: nonEmptyTextSchema,
      add_dirs: textListSchema,
    })
    .partial()
    .optional(),
  graders: z.array(graderSchema).default([]),
});

/** If `file` is the prompt.md or case.yaml of a case directory, the file that identifies that case. */
export function findPluginCaseFile(file: string): string | undefined {
  if (!/^(prompt\.md|case\.yaml)$/.test(basename(file))) return undefined;
  const files = ['prompt.md', 'case.yaml'].map((name) => join(dirname(file), name)).filter(existsSync);
  const isCase =
    existsSync(join(dirname(file), 'graders')) ||
    files.some((path) => /(^|")(graders|schema_version|max_turns|allowed_tools)"? *:/m.test(readText(path)));
  return isCase ? files[0] : undefined;
}

export function readPluginCase(file: string): SuiteDraft {
  const directory = dirname(file);
  const realDirectory = realpathSync(directory);
  const yaml = join(directory, 'case.yaml');
  const yamlCase = existsSync(yaml)
    ? validateDocument(caseSchema, parseYaml(yaml, readText(confineFile(yaml, realDirectory))))
    : { graders: [] };
  const markdown = file === yaml ? undefined : readMarkdown(confineFile(file, realDirectory), promptSchema);
  const spec = { ...yamlCase, ...yamlCase.execution, ...markdown };
  const prompt = markdown?.body || spec.prompt?.trim();
  const graders = [...yamlCase.graders, ...readGraders(join(directory, 'graders'), realDirectory)];
  if (!prompt) throw createSuiteError(file, 1, 'This case has no prompt.');
  if (graders.length === 0)
    throw createSuiteError(file, 1, 'This case has no graders.', 'Add one in graders/.');

  const { skill: skillGraders = [], other: otherGraders = [] } = Object.groupBy(graders, ({ type, tool }) =>
    type === 'tool_used' && tool === 'Skill' ? 'skill' : 'other',
  );
  const createPatterns = (selected: Grader[]): SkillPattern[] =>
    selected.map(({ input_match }) => (input_match ? createSkillPattern(input_match, file) : ANY_SKILL));
  const mocks = readMocks(
    directory,
    graders.flatMap(({ tool }) => tool ?? []),
  );
  const checks = otherGraders.map((grader) => convertGrader(grader, mocks.tools));
  const { history_file, scaffold_script, add_dirs = [] } = spec.context ?? {};
  const scaffold = readScaffold(directory, scaffold_script);
  const variables = convertVariables(spec.env);
  const unsupportedField = describeUnsupportedFields({
    history_file,
    append_system_prompt: spec.append_system_prompt,
  });
  const testCase: ImportedCase = {
    ...{ line: 1, prompt, name: spec.name ?? basename(directory), tags: spec.tags },
    required: createPatterns(skillGraders.filter(({ min, max }) => min !== 0 && max !== 0)),
    forbidden: createPatterns(skillGraders.filter(({ max }) => max === 0)),
    checks: checks.length > 0 ? [...checks, ...mocks.checks] : [],
    inputs: {
      ...variables,
      setup: scaffold.setup,
      fixtures: [
        ...add_dirs.map((path) => ({ paths: [path], keepsDirectories: true })),
        ...(scaffold.fixtures ?? []),
      ],
      ...(mocks.tools.length > 0 && { tools: mocks.tools }),
      problem: unsupportedField ?? variables.problem ?? scaffold.problem,
    },
  };
  const hasCallCount = skillGraders.some(({ min = 1, max }) => min > 1 || max);
  const messages = [
    ...(hasCallCount ? ['The number of Skill calls is not checked, only whether the skill loads.'] : []),
    ...(checks.length > 0 ? mocks.warnings : []),
  ];
  return {
    ...{ file, imported: true, thresholds: {}, repeats: spec.runs, maxSteps: spec.max_turns },
    sourcePaths: [directory, ...listMockDirectories(directory)],
    cases: [],
    importedCases: [testCase],
    warnings: messages.map((message) => ({ line: 1, message })),
  };
}

/** `pattern` matches the Skill tool's JSON input, in which a skill name may have a `plugin:` prefix. */
function createSkillPattern(pattern: string, file: string): SkillPattern {
  const getPluginName = memoize(readPluginName);
  // Without a manifest, any prefix in the pattern may be the plugin's name.
  const prefixes = [...pattern.matchAll(/([\w-]+):/g)].map(([, name]) => name);
  const matches = ({ name, dir }: Skill): boolean => {
    const pluginName = getPluginName(existsSync(join(dir, '.claude-plugin')) ? dir : dirname(dir));
    const plugins = pluginName ? [pluginName] : [basename(dirname(dirname(dir))), ...prefixes];
    const skills = [...new Set([name, basename(dir)])].flatMap((skill) => [
      skill,
      ...plugins.map((plugin) => `${plugin}:${skill}`),
    ]);
    try {
      return skills.some((skill) => testPattern(pattern, JSON.stringify({ skill })));
    } catch (error) {
      if (!(error instanceof DeadlineError)) throw error;
      throw createSuiteError(file, 1, `In input_match, ${error.message}.`);
    }
  };
  return { label: pattern, matches };
}

/** Markdown files without frontmatter are documentation, and are skipped. */
function readGraders(directory: string, caseDirectory: string): Grader[] {
  return (existsSync(directory) ? readdirSync(directory).sort() : [])
    .map((name) => join(directory, name))
    .filter((file) => file.endsWith('.md') && readText(file).startsWith('---'))
    .map((file) => ({
      name: basename(file, '.md'),
      ...readMarkdown(confineFile(file, caseDirectory), graderSchema),
    }));
}

function convertGrader(grader: Grader, mockTools: MockTool[]): Check {
  const { type, target, focus, match, tool, path, flags, input_match, max } = grader;
  const { body, pattern = body, criteria = body, min = max === 0 ? 0 : 1 } = grader;
  if (type === 'llm' && criteria && focus !== 'mock_calls')
    return createJudgeCheck(typeof focus === 'string' ? criteria : `In the file ${focus.path}: ${criteria}`);
  if (type === 'file_exists' && path) return { type: 'wrote', path, negate: !grader.exists, atEnd: true };
  if (type === 'tool_used' && tool)
    return createCalledCheck(tool, input_match ? [['*', input_match]] : [], min, max, mockTools);
  const name = `${grader.name ?? ''} (${type})`.trim();
  if (type !== 'regex' || !pattern) return createUnsupportedCheck(name);
  if (typeof target === 'string' && target !== 'last_message')
    return createUnsupportedCheck(`${name} on ${target}`);
  if (!/^((not_)?contains|count:0)$/.test(match)) return createUnsupportedCheck(`${name} with ${match}`);
  const file = typeof target === 'string' ? undefined : target.path;
  return createTextCheck('matches', pattern, { flags, negate: match !== 'contains', path: file });
}

/** The entries of a case's directory that contain its prompt or its answers. */
const CASE_ENTRY = /^(prompt\.md|case\.yaml|graders|mocks)$/;
const SCAFFOLD_DIRECTORY = '.scaffold';

/** The script becomes the case's setup. One that reads its own directory runs in a temporary copy of it. */
function readScaffold(directory: string, script: string | undefined): CaseInputs {
  if (!script) return {};
  const path = resolve(directory, script);
  if (!existsSync(path) || !isInside(realpathSync(path), realpathSync(directory)))
    return { problem: `the script ${script} is not in the case's directory` };
  const setup = readText(path);
  if (!/BASH_SOURCE|dirname\W+0|\$\{0%/.test(setup)) return { setup };
  if (/\/\.\.(?![.\w])/.test(setup))
    return { problem: `the script ${script} reads outside the case's directory` };
  const names = readdirSync(directory).filter((name) => !CASE_ENTRY.test(name));
  const quotedPath = `'${relative(directory, path).replaceAll(sep, '/').replaceAll("'", "'\\''")}'`;
  return {
    fixtures: names.sort().map((name) => ({ paths: [name], destination: `${SCAFFOLD_DIRECTORY}/${name}` })),
    setup: `copy=$(mktemp -d) && mv ${SCAFFOLD_DIRECTORY} "$copy/case" && bash "$copy/case/"${quotedPath} && rm -rf "$copy"`,
  };
}
