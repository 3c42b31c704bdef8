import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import * as z from 'zod';
import { isInside } from '../../../runtime/paths.ts';
import { readText } from '../../../runtime/text-file.ts';
import { createSubdocument, createSuiteError, type ParsedDocument, validateDocument } from '../document.ts';
import type { CaseInputs, ImportedCase, SuiteDraft, SuiteWarning } from '../draft.ts';
import { repeatsSchema } from '../native.ts';
import {
  booleanSchema,
  createListSchema,
  createOptionalSchema,
  filePathSchema,
  nonEmptyTextSchema,
  tagsSchema,
  textListSchema,
  textSchema,
} from '../values.ts';
import { readCaseFiles } from './case-files.ts';
import { convertVariables, describeUnsupportedFields, listUnusedFields } from './fields.ts';
import { convertGraders, graderSchema } from './waza-graders.ts';
import { convertCommandMocks, convertMcpMocks } from './waza-mocks.ts';

// Reads waza's eval.yaml, and the task files that it lists.

const recordSchema = createOptionalSchema(z.record(z.string(), z.unknown()));
const specSchema = z.looseObject({
  skill: createOptionalSchema(nonEmptyTextSchema),
  config: createOptionalSchema(z.looseObject({ trials_per_task: repeatsSchema.optional() })),
  graders: createListSchema(graderSchema).default([]),
  tasks: textListSchema.default([]),
  hooks: recordSchema,
  inputs: recordSchema,
});
const inputsSchema = z.looseObject({
  prompt: createOptionalSchema(nonEmptyTextSchema),
  prompt_file: filePathSchema.optional(),
  follow_up_prompts: textListSchema.optional(),
  files: createListSchema(z.object({ path: filePathSchema, content: textSchema.nullish() })).default([]),
  environment: createOptionalSchema(z.record(z.string(), textSchema)),
});
const taskSchema = z.looseObject({
  id: createOptionalSchema(textSchema),
  name: createOptionalSchema(textSchema),
  enabled: booleanSchema.default(true),
  tags: tagsSchema.optional(),
  context_dir: textSchema.default('fixtures'),
  inputs: inputsSchema,
  expected: createOptionalSchema(z.looseObject({ should_trigger: createOptionalSchema(booleanSchema) })),
  graders: createListSchema(graderSchema).default([]),
});

type Spec = z.infer<typeof specSchema>;
type Task = z.infer<typeof taskSchema>;

const OTHER_KEY =
  /^(name|description|version|schemaVersion|scenario|timeout_seconds|(command|mcp)_mocks|instruction_files)$/;
const UNSUPPORTED_INPUTS = ['repos', 'workdir', 'responder'];

export function isWazaSuite({ tasks, tasks_from, ...root }: Record<string, unknown>): boolean {
  const hasGlobs = [tasks].flat().some((glob) => typeof glob === 'string' && /\*|\.(ya?ml|json)$/.test(glob));
  return (
    (hasGlobs || typeof tasks_from === 'string') && ['name', 'skill', 'config'].some((key) => key in root)
  );
}

export function readWazaSuite(document: ParsedDocument): SuiteDraft {
  const { file, getLine } = document;
  const spec = validateDocument(specSchema, document);
  if (spec.tasks_from) throw createSuiteError(file, getLine(['tasks_from']), 'tasks_from is not supported.');
  const list = { path: ['tasks'], globs: spec.tasks, cwd: dirname(file) };
  const draft = readCaseFiles(document, list, (task, warnings) => readTask(task, spec, warnings));
  const unusedFields = listUnusedFields(document, (key) => key in specSchema.shape || OTHER_KEY.test(key));
  return {
    ...draft,
    skill: spec.skill ? { ref: spec.skill, line: getLine(['skill']) } : undefined,
    repeats: spec.config?.trials_per_task,
    warnings: [...unusedFields, ...draft.warnings],
  };
}

function readTask(document: ParsedDocument, spec: Spec, warnings: SuiteWarning[]): ImportedCase | undefined {
  const { file } = document;
  const task = validateDocument(taskSchema, document);
  if (!task.enabled) {
    warnings.push({ file, line: document.getLine(['enabled']), message: 'This task is disabled.' });
    return undefined;
  }
  const line = document.getLine(['inputs', 'prompt']);
  const prompt = readPrompt(task, document);
  const inputs = convertInputs(task, spec, prompt);
  const { omissions, ...grading } = convertGraders(
    [...spec.graders, ...task.graders],
    task.expected ?? {},
    inputs.tools ?? [],
  );
  warnings.push(
    ...listUnusedFields(document, (key) => key in taskSchema.shape || OTHER_KEY.test(key)),
    ...listUnusedFields(
      createSubdocument(document, ['inputs'], task.inputs),
      (key) => key in inputsSchema.shape || UNSUPPORTED_INPUTS.includes(key),
    ),
    ...omissions.map((omission) => ({ file, line, message: `Not checked: ${omission}.` })),
  );
  const labels = { name: task.name ?? task.id, tags: task.tags };
  return { file, line, prompt, ...labels, shouldFire: task.expected?.should_trigger, ...grading, inputs };
}

function readPrompt({ inputs: { prompt, prompt_file } }: Task, { file, getLine }: ParsedDocument): string {
  if (prompt) return prompt.trim();
  const path = join(dirname(file), prompt_file ?? '');
  if (prompt_file && existsSync(path) && isInside(realpathSync(path), realpathSync(dirname(file))))
    return readText(path).trim();
  const message = prompt_file ? `${prompt_file} is not in the task's directory.` : 'It has no prompt.';
  throw createSuiteError(file, getLine(['inputs']), message);
}

function convertInputs(task: Task, spec: Spec, prompt: string): CaseInputs {
  const { files, environment, follow_up_prompts: replies } = task.inputs;
  const parts = [
    convertVariables(environment),
    convertCommandMocks(task.command_mocks ?? spec.command_mocks),
    convertMcpMocks(task.mcp_mocks ?? spec.mcp_mocks),
  ];
  const unsupportedField = describeUnsupportedFields({
    ...Object.fromEntries(UNSUPPORTED_INPUTS.map((key) => [key, task.inputs[key]])),
    instruction_files: task.instruction_files ?? spec.config?.instruction_files,
    mcp_servers: spec.config?.mcp_servers,
    'a before_run or before_task hook': spec.hooks?.before_run ?? spec.hooks?.before_task,
    'a template in the prompt': /\{\{ *\.\w/.exec(prompt)?.[0],
  });
  return {
    ...Object.assign({}, ...parts),
    files: Object.fromEntries(
      files.flatMap(({ path, content }) => (content == null ? [] : [[path, { text: content }]])),
    ),
    fixtures: files
      .filter(({ content }) => content == null)
      .map(({ path }) => ({ paths: [posix.join(task.context_dir, path)], destination: path })),
    replies,
    problem: unsupportedField ?? parts.find(({ problem }) => problem)?.problem,
  };
}
